"""Each way of installing runs the main job outside the checkout: `make installs`.

They install the last commit and need the package registry, so `make test` leaves them out.
"""

import json
import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest
from support.shifts import assert_sound
from support.stone_jobs import tone_job, write_job
from uv import find_uv_bin

ROOT = Path(__file__).parents[2]
UV = find_uv_bin()

#: The oldest release of each library that we allow, among those with a wheel.
OLDEST = "--resolution lowest-direct --only-binary :all: -r requirements.txt pytest==7.4.4"
TESTING = (
    "httpx hypothesis mcap-ros2-support pillow-heif pymodbus pyserial pytest-timeout pytest-xdist"
)
COLCON = "colcon-bash colcon-library-path colcon-recursive-crawl colcon-ros setuptools"
JAZZY = (
    "'ros-jazzy-rclpy[fastrtps]' cv-bridge ros-jazzy-{action,diagnostic,sensor}-msgs "
    "ros-jazzy-{trajectory,visualization}-msgs ros-jazzy-{ament-package,ament-cmake,rmw,std-srvs} "
    "ros-jazzy-ament-cmake-{gmock,gtest,include-directories,pytest,ros} "
    "ros-jazzy-{fastrtps,python}-cmake-module ros-jazzy-rosidl-{core,default}-generators"
)

pytestmark = pytest.mark.timeout(3600)


def shell(script, folder):
    """With nothing of this environment's Python or ROS. Gives the standard output."""
    ours = r"VIRTUAL_ENV|PYTHONPATH|LD_LIBRARY_PATH|AMENT_PREFIX_PATH|_ROS_WHEELS.*"
    environment = {name: each for name, each in os.environ.items() if not re.fullmatch(ours, name)}
    done = subprocess.run(
        ["bash", "-ec", script], cwd=folder, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, f"{script}\n{done.stdout[-8000:]}\n{done.stderr[-4000:]}"
    return done.stdout


def venv(folder, python):
    """Makes one, and gives the line that activates it."""
    shell(f"{UV} venv --python {python} .venv", folder)
    return f". {folder}/.venv/bin/activate\n"


def assert_does_the_main_job(setup, folder):
    def marble_line(arguments):
        return shell(f"{setup} marble-line {arguments}", folder)

    write_job(folder / "photos", tone_job(6))
    marble_line("train photos -o stone.marble --recipe structure")
    graded = json.loads(marble_line("grade stone.marble photos/light/0000.png --json"))
    assert graded["grade"] == "light"
    assert json.loads(marble_line("inspect photos/light/0000.png --json"))["cracks"] == []
    shift = "sim --scenario jam --slabs 8 --model stone.marble --record bag --out shift --json"
    assert_sound(json.loads(marble_line(shift)))
    assert json.loads(marble_line("replay bag --json"))["changed"] == 0
    marble_line("report --record shift/record --html report.html")

    find = "import rclpy, marble_line_ros.msg, marble_line; print(marble_line.__path__[0])"
    package = Path(shell(f"{setup} python -c {shlex.quote(find)}", folder).strip())
    assert ROOT not in package.parents
    files = shell("git ls-tree -r --name-only HEAD src/marble_line config msg", ROOT).splitlines()
    installed = [package / name.removeprefix("src/marble_line/") for name in files]
    assert [path for path in installed if not path.exists()] == []


def test_a_built_wheel_on_the_oldest_python(tmp_path, ros_domain):
    setup = venv(tmp_path, "3.10")
    shell(f"{setup} git clone {ROOT} source && {UV} build source -o dist -p .venv", tmp_path)
    shell(f"{setup} {UV} pip install dist/*.whl && rm -rf source", tmp_path)
    assert_does_the_main_job(setup, tmp_path)


def test_a_git_url_on_the_newest_python_with_ros(tmp_path, ros_domain):
    setup = venv(tmp_path, "3.13")
    shell(f"{setup} {UV} pip install git+{ROOT.as_uri()}", tmp_path)
    assert_does_the_main_job(setup, tmp_path)


@pytest.fixture(scope="module")
def jazzy(tmp_path_factory):
    """A colcon workspace on Jazzy's wheels, and the lines that set it up."""
    folder = tmp_path_factory.mktemp("workspace")
    setup = venv(folder, "3.12") + "export {AMENT,CMAKE}_PREFIX_PATH=$VIRTUAL_ENV\n"
    build = f"""
        git clone {ROOT} src/marble-line
        python src/marble-line/tools/requirements.py > requirements.txt
        {UV} pip install {OLDEST}
        {UV} pip freeze > oldest.txt
        {UV} pip install -c oldest.txt {TESTING} {COLCON} {JAZZY}
        python -m colcon build
    """
    shell(setup + build, folder)
    return folder, f"{setup}. {folder}/install/setup.bash\n"


def test_colcon(jazzy, tmp_path, ros_domain):
    assert_does_the_main_job(jazzy[1], tmp_path)


def test_colcon_with_symlinks(jazzy, tmp_path, ros_domain):
    setup = jazzy[1].splitlines(keepends=True)[:-1]
    build = f"python -m colcon build --symlink-install --base-paths {jazzy[0]}/src"
    shell("".join([*setup, build]), tmp_path)
    assert_does_the_main_job("".join([*setup, f". {tmp_path}/install/setup.bash\n"]), tmp_path)


def test_the_systems_python_can_load_what_launch_files_need(jazzy, tmp_path):
    """Stock `ros2` names that Python in its first line, whichever venv is active."""
    outside = (jazzy[0] / ".venv/bin/python").resolve()
    check = "import sys, marble_line.sim.prepare; print(sys.prefix == sys.base_prefix)"
    assert shell(f"{jazzy[1]} {outside} -c {shlex.quote(check)}", tmp_path) == "True\n"


def test_every_test_passes_on_jazzy_with_the_oldest_libraries(jazzy):
    folder, setup = jazzy
    report = shell(f"{setup} python -m pytest -q -n auto", folder / "src/marble-line")
    print(report)
    assert "ROS 2 is not installed" not in report


def test_colcon_test_runs_the_tests_and_knows_the_launch_tests(jazzy):
    folder, setup = jazzy
    listed = shell(f"{setup} ctest -N --test-dir build/marble_line_ros", folder)
    assert {"launch", "line", "ros", "vision"} <= set(re.findall(r"Test +#\d+: (\w+)", listed))
    shell(f"{setup} python -m colcon test --ctest-args -R '^line$'", folder)
    assert re.search(
        r"[1-9]\d+ tests, 0 errors, 0 failures", shell(f"{setup} colcon test-result", folder)
    )


def test_a_robots_computer_builds_the_interfaces_without_our_libraries(tmp_path):
    setup = venv(tmp_path, "3.12") + "export {AMENT,CMAKE}_PREFIX_PATH=$VIRTUAL_ENV\n"
    script = f"""
        git clone {ROOT} src/marble-line
        {UV} pip install {COLCON} {JAZZY}
        MARBLE_LINE_INTERFACES_ONLY=1 python -m colcon build
        . install/setup.bash
        python -c "from marble_line_ros.action import PlaceSlab; print(PlaceSlab.Result.PLACED)"
        python -c "from importlib.util import find_spec as f; print(f('marble_line'), f('numba'))"
    """
    assert shell(setup + script, tmp_path).splitlines()[-1] == "None None"
