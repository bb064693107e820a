"""The one definition of the ROS graph. Launch files and the composed commands both follow it."""

import re
from importlib.util import find_spec

from marble_line.bringup.assembly import stations_of
from marble_line.bringup.settings import Settings
from marble_line.common.errors import UsageError
from marble_line.wire.fields import PACKAGE


def ros_is_installed() -> bool:
    """Whether rclpy and our generated interfaces can be imported."""
    return bool(find_spec("rclpy") and find_spec(PACKAGE))


def nodes_of(settings: Settings, simulated: bool) -> list[str]:
    """The names of a line's nodes, in the order in which they shut down."""
    support = {
        "view": True,
        "console": settings.console.enabled,
        "plant": settings.plant.is_wanted,
        "recorder": bool(settings.recorder.bag),
        "world": simulated,
    }
    return stations_of(settings) + [name for name, wanted in support.items() if wanted]


def in_namespace(namespace: str) -> list[str]:
    """The ROS arguments that put every node of a process in this namespace."""
    if namespace and not re.fullmatch(r"/?[A-Za-z]\w*(/[A-Za-z]\w*)*", namespace, re.ASCII):
        raise UsageError(f"'{namespace}' is no ROS namespace; use letters, digits and underscores")
    return ["--ros-args", "-r", f"__ns:=/{namespace.lstrip('/')}"] if namespace else []


def require_ros() -> None:
    """Raise `UsageError` unless ROS 2 is installed."""
    if not ros_is_installed():
        raise UsageError("this needs ROS 2, which is not installed here; see the README")
