import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from marble_line.common import ros_wheels

pytestmark = pytest.mark.skipif(
    ros_wheels.IN_USE not in os.environ, reason="ROS 2 is not the wheels"
)

PROGRAM = """
import os, sys
from marble_line.cli.main import main
sys.argv[1:] = ["--help"]
try:
    main()
finally:
    print(os.environ.get("PYTHONPATH", "dropped"))
"""


@pytest.mark.parametrize("holds_ros", [True, False])
def test_a_search_path_is_dropped_only_if_it_leads_to_another_rclpy(tmp_path, holds_ros):
    if holds_ros:
        (tmp_path / "rclpy").symlink_to(Path(find_spec("rclpy").origin).parent)
    path = os.pathsep.join([str(tmp_path), *filter(None, [os.environ.get("PYTHONPATH")])])
    ours = Path(ros_wheels.__file__).parents[2]
    command = [sys.executable, "-c", PROGRAM]
    printed = subprocess.check_output(command, env=os.environ | {"PYTHONPATH": path}, cwd=ours)
    assert printed.decode().splitlines()[-1] == ("dropped" if holds_ros else path)
