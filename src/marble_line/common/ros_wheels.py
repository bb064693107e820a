"""Keeps the ROS 2 wheels apart from a stock ROS 2 that the user's shell has set up."""

import os
import sys
from importlib.util import find_spec
from pathlib import Path

#: Set by the wheels, once they have restarted Python with their libraries on the path.
IN_USE = "_ROS_WHEELS_BOOTSTRAP_COMPLETE"
_SEARCH_PATHS = ("PYTHONPATH", "LD_LIBRARY_PATH", "AMENT_PREFIX_PATH")


def restart_without_another_ros() -> None:
    """Restart Python with a clean environment if a stock ROS 2 is on its path.

    That one's rclpy would be imported in place of the wheels', and the two together crash.
    """
    if IN_USE not in os.environ or "PYTHONPATH" not in os.environ:
        return
    rclpy = find_spec("rclpy")
    if rclpy and not Path(rclpy.origin or "").is_relative_to(sys.prefix):
        theirs = (IN_USE, "RMW_IMPLEMENTATION", *_SEARCH_PATHS)
        ours = {name: value for name, value in os.environ.items() if name not in theirs}
        os.execve(sys.executable, sys.orig_argv, ours)
