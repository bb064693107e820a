"""Finds and opens the driver that the settings name for each kind of device.

One of ours is a file in its kind's folder that sets `DRIVER`. Another package declares an entry
point in `marble_line.<folder>`, or in `marble_line.ros.<folder>` if it needs a ROS node.
"""

from typing import Any

from marble_line.common.errors import UsageError
from marble_line.common.plugins import Plugins
from marble_line.devices.protocols import Device

#: The folder of drivers for each section of `devices` in the settings.
_FOLDERS = {
    "sensors": "sensors",
    "drive": "drives",
    "camera": "cameras",
    "printer": "printers",
    "scanner": "barcode_readers",
    "robot": "robots",
    "gates": "gates",
    "desk_printer": "printers",
    "plc": "plcs",
}
#: Drivers that are built as `driver(settings)`.
DIRECT = {
    kind: Plugins(f"marble_line.{folder}", f"devices/{folder}", "DRIVER")
    for kind, folder in _FOLDERS.items()
}
#: Drivers that speak ROS, and are built as `driver(settings, node)`.
OVER_ROS = {
    kind: Plugins(f"marble_line.ros.{folder}", f"ros/backends/{folder}", "DRIVER")
    for kind, folder in _FOLDERS.items()
}
#: What to install for each vendor library.
_PACKAGES = {
    "pymodbus": "'pymodbus>=3.17,<4' pyserial",
    "serial": "pyserial",
    "pypylon": "pypylon",
    "asyncua": "'asyncua>=3,<4'",
}


def driver_names(kind: str) -> list[str]:
    """Every installed driver for one kind of device, such as `drive`."""
    return DIRECT[kind].names() + OVER_ROS[kind].names()


def is_shipped(kind: str, backend: str) -> bool:
    """Whether a driver is one of ours. This is quicker than looking through other packages."""
    return backend in DIRECT[kind].shipped + OVER_ROS[kind].shipped


def speaks_ros(kind: str, backend: str) -> bool:
    """Whether this driver needs a ROS node."""
    return backend not in DIRECT[kind].shipped and backend in OVER_ROS[kind]


def open_device(settings: Any, node: object = None) -> Device:
    """Build the driver for one section of `devices`. It connects when it is first used.

    `node` is the rclpy node for a driver that speaks ROS.
    """
    kind, backend = settings.kind, settings.backend
    try:
        if speaks_ros(kind, backend):
            return OVER_ROS[kind].load(backend)(settings, node)
        return DIRECT[kind].load(backend)(settings)
    except ModuleNotFoundError as error:
        library = str(error.name).partition(".")[0]
        raise UsageError(
            f"devices.{kind} needs {library}, which is not installed"
            + (f"; run: pip install {_PACKAGES[library]}" if library in _PACKAGES else "")
        ) from error
