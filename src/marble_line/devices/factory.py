"""Opens the driver that the settings name."""

from importlib import import_module

from marble_line.devices.protocols import Device
from marble_line.devices.settings import Devices
from marble_line.errors import UsageError

#: The module and class of each back end. A module is imported only if it is used.
_DRIVERS = {
    "modbus": ("modbus_io", "ModbusSensors"),
    "toshiba": ("toshiba", "ToshibaDrive"),
    "abb": ("abb", "AbbDrive"),
    "analogue": ("analogue", "AnalogueDrive"),
    "opencv": ("opencv", "OpenCvCamera"),
    "basler": ("basler", "BaslerCamera"),
    "zpl": ("zpl", "ZplPrinter"),
    "line": ("line_scanner", "LineScanner"),
    "gcode": ("gcode", "GcodeGantry"),
}

#: What to install for each vendor library.
_PACKAGES = {"pymodbus": "'pymodbus>=3.10,<4' pyserial", "serial": "pyserial", "pypylon": "pypylon"}


def open_device(kind: str, devices: Devices) -> Device:
    """The driver of one section of `devices`, such as `drive`. Nothing is connected yet."""
    settings = getattr(devices, kind)
    module, driver = _DRIVERS[settings.backend]
    try:
        return getattr(import_module(f"{__package__}.{module}"), driver)(settings)
    except ModuleNotFoundError as error:
        library = str(error.name).partition(".")[0]
        if library not in _PACKAGES:
            raise
        raise UsageError(
            f"devices.{kind} needs {library}, which is not installed; "
            f"run: pip install {_PACKAGES[library]}"
        ) from error
