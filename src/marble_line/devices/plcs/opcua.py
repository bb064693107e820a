"""A PLC that leads the line, over OPC UA."""

from marble_line.devices.fieldbus.maps import SORTING
from marble_line.devices.fieldbus.opcua_server import OpcUaWordServer
from marble_line.devices.settings import PlcSettings


def open_link(settings: PlcSettings) -> OpcUaWordServer:
    """Make the server that the PLC connects to."""
    return OpcUaWordServer(settings.server, SORTING)


DRIVER = open_link
