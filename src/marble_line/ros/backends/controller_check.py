"""Checks that a ros2_control joint trajectory controller will follow what it is sent.

One that is inactive, or that has other joints, subscribes to its topic and ignores it. Only
standard interfaces are used, since `control_msgs` is not among the ROS 2 wheels.
"""

import time
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from rcl_interfaces.srv import GetParameters
from rclpy.node import Node

from marble_line.devices.protocols import DeviceError
from marble_line.devices.settings import RobotSettings
from marble_line.ros.services import call_service

#: Seconds. The controller manager reports each controller's state once a second.
STALE = 5.0
_PARAMETERS = ("joints", "state_interfaces", "interpolation_method")


class ControllerCheck:
    """Reads the controller's state from `/diagnostics`, and its joints from its parameters."""

    def __init__(self, settings: RobotSettings, joints: list[str], node: Node) -> None:
        self._node, self._joints, self._timeout = node, joints, settings.timeout
        self._name = node.resolve_topic_name(settings.topic(settings.controller))
        self._state = ("", float("-inf"))  # and when it was heard
        self._configured = False
        self._parameters: Any = node.create_client(GetParameters, f"{self._name}/get_parameters")
        self._subscription = node.create_subscription(
            DiagnosticArray, "/diagnostics", self._on_diagnostics, 50
        )

    def require_usable(self) -> None:
        """Raise `DeviceError` unless the controller is active, and is set up for our moves."""
        state, heard = self._state
        if time.monotonic() - heard > STALE:
            state = "not listed in the controller manager's /diagnostics"
        if state != "active":
            self._configured = False
            raise DeviceError(f"the controller {self._name} is {state}; load and activate it")
        if not self._configured:
            self._require_parameters()
            self._configured = True

    def close(self) -> None:
        """End the subscription and the client."""
        self._node.destroy_subscription(self._subscription)
        self._node.destroy_client(self._parameters)

    def _on_diagnostics(self, report: DiagnosticArray) -> None:
        name = self._name.rpartition("/")[2]
        for status in report.status:
            if status.name.endswith("Controllers Activity"):
                for entry in status.values:
                    if entry.key in (name, f"{name}.state"):  # as Humble and as later ones have it
                        self._state = (entry.value, time.monotonic())

    def _require_parameters(self) -> None:
        request = GetParameters.Request(names=_PARAMETERS)
        ready = self._parameters.service_is_ready()
        response = call_service(self._parameters, request, self._timeout) if ready else None
        if response is None or len(response.values) != len(_PARAMETERS):
            raise DeviceError(f"{self._name} does not answer as a joint trajectory controller")
        joints, states, interpolation = response.values
        if sorted(joints.string_array_value) != sorted(self._joints):
            raise DeviceError(
                f"{self._name} has the joints {', '.join(joints.string_array_value)}, not "
                f"{', '.join(self._joints)}; set robot.joints and robot.turns to match"
            )
        # Without these it moves in a jump, or at one speed from the first instant.
        if "velocity" not in states.string_array_value or interpolation.string_value != "splines":
            raise DeviceError(
                f"{self._name} would not keep to robot.acceleration; give it velocity among its "
                "state_interfaces, and splines as its interpolation_method"
            )
