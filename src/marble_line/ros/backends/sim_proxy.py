"""Simulated devices under ROS: each call is carried to the `world` node and back."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any, get_type_hints

from marble_line_ros.srv import SimCall
from pydantic import TypeAdapter

from marble_line.devices import protocols
from marble_line.devices.protocols import DeviceError, Frame
from marble_line.line.outlets import split_number
from marble_line.ros import images
from marble_line.ros.node import LineNode
from marble_line.ros.services import call_service
from marble_line.ros.topics import sim_call

_PROTOCOLS = {
    "sensors": protocols.Sensors,
    "drive": protocols.Drive,
    "camera": protocols.Camera,
    "printer": protocols.Printer,
    "scanner": protocols.Scanner,
    "robot": protocols.BeltFollowingRobot,
    "gates": protocols.Gates,
    "desk_printer": protocols.Printer,
}
TIMEOUT = 30.0


@cache
def _codecs(device: str, method: str) -> tuple[TypeAdapter[Any], TypeAdapter[Any]]:
    """For the arguments and the result. A frame's pixels travel beside its JSON."""
    hints = get_type_hints(getattr(_PROTOCOLS[split_number(device)[0]], method))
    result = hints.pop("return")
    arguments: Any = tuple.__class_getitem__(tuple(hints.values()))
    return TypeAdapter(arguments), TypeAdapter(tuple[float, float] if result is Frame else result)


class SimProxy:
    """Stands for any one of the world's devices."""

    def __init__(self, node: LineNode, world: str, device: str) -> None:
        self._node = node
        self._device = device
        self.client: Any = node.create_client(SimCall, sim_call(world, device))

    def __getattr__(self, method: str) -> Callable[..., Any]:
        return partial(self._call, method)

    def close(self) -> None:
        """Do nothing, since the world owns the device."""
        pass

    def _call(self, method: str, *values: Any) -> Any:
        arguments, result = _codecs(self._device, method)
        encoded = arguments.dump_json(values).decode()
        request = SimCall.Request(device=self._device, method=method, arguments=encoded)
        reply = call_service(self.client, request, TIMEOUT, self._node.shutting_down)
        if reply is None:
            raise DeviceError("the simulated world does not answer")
        if reply.error:
            raise DeviceError(reply.error)
        value = result.validate_json(reply.result)
        return Frame(images.to_rgb(reply.image), *value) if reply.image.height else value


def serve(devices: dict[str, Any], request: Any, reply: Any) -> Any:
    """Carry out a proxy's call on one of the world's devices, and fill in the reply."""
    arguments, result = _codecs(request.device, request.method)
    try:
        method = getattr(devices[request.device], request.method)
        value = method(*arguments.validate_json(request.arguments))
    except DeviceError as error:
        reply.error = str(error)
        return reply
    if isinstance(value, Frame):
        reply.image = images.to_message(value.pixels)
        value = (value.delay, value.metres_per_pixel)
    reply.result = result.dump_json(value).decode()
    return reply
