# Builds under colcon on stock ROS 2, and under pip (scikit-build-core) on the ROS 2 wheels.
cmake_minimum_required(VERSION 3.20)
project(marble_line_ros LANGUAGES NONE)

if(SKBUILD)
  install(DIRECTORY config msg DESTINATION "${SKBUILD_PLATLIB_DIR}/marble_line")
  find_package(Python3 REQUIRED COMPONENTS Interpreter)
  execute_process(
    COMMAND "${Python3_EXECUTABLE}" -c
      "import ament_package, pathlib; print(pathlib.Path(ament_package.__file__).parents[4])"
    OUTPUT_VARIABLE ros_prefix OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  if(NOT ros_prefix)
    message(STATUS "No ROS 2 wheels for this platform: leaving out the interfaces and nodes")
    return()
  endif()
  list(APPEND CMAKE_PREFIX_PATH "${ros_prefix}")
  set(ENV{AMENT_PREFIX_PATH} "${ros_prefix}")
endif()

enable_language(C CXX)
find_package(ament_cmake REQUIRED)
find_package(rosidl_default_generators REQUIRED)
set(embedded action_msgs geometry_msgs sensor_msgs std_msgs)
foreach(package IN LISTS embedded)
  find_package(${package} REQUIRED)
endforeach()

# The wheels' imported targets name include folders of the machine that built them.
function(drop_missing_includes)
  get_property(targets DIRECTORY PROPERTY IMPORTED_TARGETS)
  list(FILTER targets INCLUDE REGEX "__rosidl_generator_py$")
  foreach(target IN LISTS targets)
    set_property(TARGET ${target} PROPERTY INTERFACE_INCLUDE_DIRECTORIES "")
  endforeach()
endfunction()
cmake_language(DEFER CALL drop_missing_includes)

file(GLOB messages RELATIVE "${PROJECT_SOURCE_DIR}" CONFIGURE_DEPENDS msg/*.msg)
file(GLOB calls RELATIVE "${PROJECT_SOURCE_DIR}/msg" CONFIGURE_DEPENDS msg/srv/*.srv msg/action/*.action)
list(TRANSFORM calls PREPEND "${PROJECT_SOURCE_DIR}/msg:")
rosidl_generate_interfaces(${PROJECT_NAME} ${messages} ${calls} DEPENDENCIES ${embedded})

# A robot's PC needs only the interfaces. package.xml drops the other dependencies likewise.
if("$ENV{MARBLE_LINE_INTERFACES_ONLY}" STREQUAL "1")
  ament_export_dependencies(rosidl_default_runtime)
  ament_package()
  return()
endif()

# One executable per node, and the command line, for `ros2 run` and the launch files.
if(SKBUILD)
  set(python "\$(dirname \"\$0\")/../../bin/python")
else()
  set(python "${Python3_EXECUTABLE}")
  install(DIRECTORY src/marble_line DESTINATION "${PYTHON_INSTALL_DIR}" PATTERN __pycache__ EXCLUDE)
  install(DIRECTORY config msg DESTINATION "${PYTHON_INSTALL_DIR}/marble_line")
endif()
function(install_python_command name destination arguments)
  set(script "${PROJECT_BINARY_DIR}/commands/${name}")
  file(WRITE "${script}" "#!/bin/sh\nexec \"${python}\" -m ${arguments} \"\$@\"\n")
  # `colcon build --symlink-install` links to this very file.
  file(CHMOD "${script}" PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
  install(PROGRAMS "${script}" DESTINATION "${destination}")
endfunction()
foreach(node presence_sensor camera classifier conveyor labeler scanner palletizer
             gates plc desk_printer world view recorder player console plant)
  install_python_command(${node} lib/${PROJECT_NAME} "marble_line.ros ${node}")
endforeach()
install_python_command(rqt lib/${PROJECT_NAME} marble_line.ros.visualization.rqt)
if(NOT SKBUILD)
  install_python_command(marble-line bin marble_line)

  # `ros2 launch` runs our launch files under the system's Python, whichever venv is active.
  execute_process(
    COMMAND "${python}" -c "import sys; sys.exit(sys.prefix != sys.base_prefix)"
    RESULT_VARIABLE in_venv)
  if(in_venv)
    set(hook "${PROJECT_BINARY_DIR}/venv.dsv")
    file(WRITE "${hook}" "append-non-duplicate;PYTHONPATH;${Python3_SITELIB}\n")
    ament_environment_hooks("${hook}")
  endif()
endif()

install(DIRECTORY launch config DESTINATION share/${PROJECT_NAME} PATTERN __pycache__ EXCLUDE)
if(BUILD_TESTING AND NOT SKBUILD)
  find_package(ament_cmake_pytest REQUIRED)
  # `colcon test` runs each folder of tests, and so the launch tests too.
  file(GLOB_RECURSE tests RELATIVE "${PROJECT_SOURCE_DIR}/test" CONFIGURE_DEPENDS test/test_*.py)
  list(TRANSFORM tests REPLACE "/.*" "")
  list(REMOVE_DUPLICATES tests)
  foreach(path IN LISTS tests)
    get_filename_component(name ${path} NAME_WE)
    ament_add_pytest_test(${name} test/${path} TIMEOUT 3600 WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
  endforeach()
endif()

ament_export_dependencies(rosidl_default_runtime)
ament_package()
