"""Tests everything that a line needs, without moving anything."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from typing import Any

from marble_line import graph
from marble_line.assembly import devices_of, model_of
from marble_line.devices.factory import open_device
from marble_line.devices.protocols import Camera, Device, DeviceError, Sensors
from marble_line.devices.settings import ROS_BACKENDS, Devices
from marble_line.errors import MarbleLineError
from marble_line.line import routing
from marble_line.schema import suggest
from marble_line.settings import Settings

OK, PROBLEM, SIMULATED, UNUSED = "ok", "problem", "simulated", "not used"

#: How long ROS discovery, opening a camera or booting a gantry's controller may take.
PATIENCE = 5.0


def findings(settings: Settings, namespace: str) -> Iterator[tuple[str, str, str]]:
    """Each part, its status, and what was seen or is to be done."""
    misfits = settings.misfits()
    yield from [("layout", PROBLEM, misfit) for misfit in misfits] or [("layout", OK, "")]
    yield _try("model", partial(_model, settings))
    for kind, device in settings.devices:
        if kind not in devices_of(settings):
            yield kind, UNUSED, ""
        elif device.backend == "sim":
            yield kind, SIMULATED, ""
        else:
            yield _try(kind, partial(_device, kind, settings.devices, namespace))


def _try(part: str, test: Callable[[], str]) -> tuple[str, str, str]:
    try:
        return part, OK, test()
    except MarbleLineError as error:
        return part, PROBLEM, str(error)


def _model(settings: Settings) -> str:
    model = model_of(settings)
    return "; ".join([f"grades {', '.join(model.grades)}", *_idle_rules(settings, model.grades)])


def _idle_rules(settings: Settings, grades: tuple[str, ...]) -> Iterator[str]:
    """Not a failure, since a rule may be meant for another stone's model."""
    for named in routing.unknown_grades(settings, grades):
        yield f"the routing rule for '{named}' fits none, {suggest(named, grades)}"


def _device(kind: str, devices: Devices, namespace: str) -> str:
    over_ros = getattr(devices, kind).backend in ROS_BACKENDS
    opened = (
        _over_ros(kind, devices, namespace) if over_ros else closing(open_device(kind, devices))
    )
    with opened as device:
        deadline = time.monotonic() + (PATIENCE if over_ros or kind in ("camera", "robot") else 0)
        while True:
            try:
                device.check()
                return _READINGS[kind](device) if kind in _READINGS else ""
            except DeviceError:
                if time.monotonic() >= deadline:
                    raise
                time.sleep(0.1)


@contextmanager
def _over_ros(kind: str, devices: Devices, namespace: str) -> Iterator[Device]:
    graph.require_ros()
    from marble_line.ros.backends import open_ros_device
    from marble_line.ros.backends.standalone import on_its_own_node
    from marble_line.ros.runtime import ros

    equip = partial(open_ros_device, kind, devices)
    with ros(graph.in_namespace(namespace)), on_its_own_node("check", equip) as device:
        yield device


def _sensors(sensors: Sensors) -> str:
    reading = sensors.read()
    if reading.emergency_stop:
        raise DeviceError("the emergency stop is pressed; release it, or check its wiring")
    first, second = ("blocked" if blocked else "clear" for blocked in reading.blocked)
    encoder = "no encoder" if reading.position is None else "the encoder answers"
    return f"first eye {first}, second eye {second}, {encoder}"


def _camera(camera: Camera) -> str:
    frame = camera.capture()
    height, width, _ = frame.pixels.shape
    seen = f"{width} x {height} pixels, exposed {frame.delay * 1000:.0f} ms after the trigger"
    return f"{seen}, with a lens from camera_info" if frame.lens else seen


_READINGS: dict[str, Callable[[Any], str]] = {"sensors": _sensors, "camera": _camera}
