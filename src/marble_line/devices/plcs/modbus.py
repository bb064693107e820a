"""A PLC that leads the line, over Modbus TCP."""

from marble_line.devices.fieldbus.maps import SORTING
from marble_line.devices.fieldbus.modbus_server import ModbusWordServer
from marble_line.devices.settings import PlcSettings


def open_link(settings: PlcSettings) -> ModbusWordServer:
    """Make the server that the PLC connects to."""
    return ModbusWordServer(settings.server, SORTING)


DRIVER = open_link
