"""A robot that takes its orders through a PLC, over OPC UA."""

from marble_line.devices.fieldbus.maps import PLACING
from marble_line.devices.fieldbus.opcua_server import OpcUaWordServer
from marble_line.devices.fieldbus.robot import PlcRobot
from marble_line.devices.settings import RobotSettings


def open_robot(settings: RobotSettings) -> PlcRobot:
    """Make the robot's driver, with the server that its PLC connects to."""
    return PlcRobot(OpcUaWordServer(settings.server, PLACING))


DRIVER = open_robot
