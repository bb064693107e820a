<?xml version="1.0"?>
<package format="3">
  <name>marble_line_ros</name>
  <version>0.2.0</version>
  <description>Photographs, grades, labels and stacks marble slabs on a conveyor.</description>
  <maintainer email="maintainers@marble-line.example">marble-line maintainers</maintainer>
  <license>Apache-2.0</license>

  <buildtool_depend>ament_cmake</buildtool_depend>
  <buildtool_depend>ament_cmake_python</buildtool_depend>
  <buildtool_depend>rosidl_default_generators</buildtool_depend>

  <depend>action_msgs</depend>
  <depend>geometry_msgs</depend>
  <depend>sensor_msgs</depend>
  <depend>std_msgs</depend>

  <exec_depend condition="$MARBLE_LINE_INTERFACES_ONLY != 1">cv_bridge</exec_depend>
  <exec_depend condition="$MARBLE_LINE_INTERFACES_ONLY != 1">diagnostic_msgs</exec_depend>
  <exec_depend condition="$MARBLE_LINE_INTERFACES_ONLY != 1">launch</exec_depend>
  <exec_depend condition="$MARBLE_LINE_INTERFACES_ONLY != 1">launch_ros</exec_depend>
  <exec_depend condition="$MARBLE_LINE_INTERFACES_ONLY != 1">rcl_interfaces</exec_depend>
  <exec_depend condition="$MARBLE_LINE_INTERFACES_ONLY != 1">rclpy</exec_depend>
  <exec_depend condition="$MARBLE_LINE_INTERFACES_ONLY != 1">rmw_fastrtps_cpp</exec_depend>
  <exec_depend condition="$MARBLE_LINE_INTERFACES_ONLY != 1">robot_state_publisher</exec_depend>
  <exec_depend condition="$MARBLE_LINE_INTERFACES_ONLY != 1">ros2launch</exec_depend>
  <exec_depend condition="$MARBLE_LINE_INTERFACES_ONLY != 1">rosgraph_msgs</exec_depend>
  <exec_depend>rosidl_default_runtime</exec_depend>
  <exec_depend condition="$MARBLE_LINE_INTERFACES_ONLY != 1">rqt_gui</exec_depend>
  <exec_depend condition="$MARBLE_LINE_INTERFACES_ONLY != 1">rqt_image_view</exec_depend>
  <exec_depend condition="$MARBLE_LINE_INTERFACES_ONLY != 1">rqt_plot</exec_depend>
  <exec_depend condition="$MARBLE_LINE_INTERFACES_ONLY != 1">rqt_runtime_monitor</exec_depend>
  <exec_depend condition="$MARBLE_LINE_INTERFACES_ONLY != 1">rqt_service_caller</exec_depend>
  <exec_depend condition="$MARBLE_LINE_INTERFACES_ONLY != 1">rviz2</exec_depend>
  <exec_depend condition="$MARBLE_LINE_INTERFACES_ONLY != 1">std_srvs</exec_depend>
  <exec_depend condition="$MARBLE_LINE_INTERFACES_ONLY != 1">tf2_msgs</exec_depend>
  <exec_depend condition="$MARBLE_LINE_INTERFACES_ONLY != 1">trajectory_msgs</exec_depend>
  <exec_depend condition="$MARBLE_LINE_INTERFACES_ONLY != 1">visualization_msgs</exec_depend>

  <!-- The other Python dependencies are too old in Ubuntu, or absent: see the README. -->
  <exec_depend condition="$MARBLE_LINE_INTERFACES_ONLY != 1">python3-filelock</exec_depend>
  <exec_depend condition="$MARBLE_LINE_INTERFACES_ONLY != 1">python3-jinja2</exec_depend>
  <exec_depend condition="$MARBLE_LINE_INTERFACES_ONLY != 1">python3-matplotlib</exec_depend>
  <exec_depend condition="$MARBLE_LINE_INTERFACES_ONLY != 1">python3-numpy</exec_depend>
  <exec_depend condition="$MARBLE_LINE_INTERFACES_ONLY != 1">python3-opencv</exec_depend>
  <exec_depend condition="$MARBLE_LINE_INTERFACES_ONLY != 1">python3-openpyxl</exec_depend>
  <exec_depend condition="$MARBLE_LINE_INTERFACES_ONLY != 1">python3-pil</exec_depend>
  <exec_depend condition="$MARBLE_LINE_INTERFACES_ONLY != 1">python3-scipy</exec_depend>
  <exec_depend condition="$MARBLE_LINE_INTERFACES_ONLY != 1">python3-serial</exec_depend>
  <exec_depend condition="$MARBLE_LINE_INTERFACES_ONLY != 1">python3-skimage</exec_depend>
  <exec_depend condition="$MARBLE_LINE_INTERFACES_ONLY != 1">python3-venv</exec_depend>

  <test_depend condition="$MARBLE_LINE_INTERFACES_ONLY != 1">ament_cmake_pytest</test_depend>
  <test_depend condition="$MARBLE_LINE_INTERFACES_ONLY != 1">launch_pytest</test_depend>
  <test_depend condition="$MARBLE_LINE_INTERFACES_ONLY != 1">python3-hypothesis</test_depend>
  <test_depend condition="$MARBLE_LINE_INTERFACES_ONLY != 1">python3-pytest</test_depend>
  <test_depend condition="$MARBLE_LINE_INTERFACES_ONLY != 1">python3-pytest-timeout</test_depend>

  <member_of_group>rosidl_interface_packages</member_of_group>

  <export>
    <build_type>ament_cmake</build_type>
  </export>
</package>
