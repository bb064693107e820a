"""Tests everything that a line needs, without moving anything."""

import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing
from functools import partial
from typing import Any

from marble_line.bringup.assembly import devices_of, load_line_model
from marble_line.bringup.catalogue import ProductFiles
from marble_line.bringup.settings import Settings
from marble_line.common.errors import MarbleLineError
from marble_line.devices.drivers import open_device
from marble_line.devices.protocols import Camera, Device, DeviceError, Sensors
from marble_line.devices.settings import DriverSettings
from marble_line.line.controller import routing
from marble_line.line.jobs import Product

OK, PROBLEM, SIMULATED, UNUSED = "ok", "problem", "simulated", "not used"

#: How long ROS discovery, opening a camera or booting a gantry's controller may take.
CONNECT_TIMEOUT = 5.0


#: Opens a driver that speaks ROS on a node of its own, for as long as the context lasts.
OpenOverRos = Callable[[DriverSettings], AbstractContextManager[Device]]


def check_line(settings: Settings, open_over_ros: OpenOverRos) -> Iterator[tuple[str, str, str]]:
    """Test each part of the line.

    Yield its name, its status, and what was seen or is to be done.
    """
    problems = settings.configuration_problems()
    yield from [("layout", PROBLEM, problem) for problem in problems] or [("layout", OK, "")]
    yield _try("model", partial(_model, settings))
    catalogue = ProductFiles(settings)
    for name in catalogue.names()[1:]:
        yield _try("product", partial(_product, settings, catalogue, name))
    for kind, device in settings.devices:
        if kind not in devices_of(settings):
            yield kind, UNUSED, ""
        elif device.backend == "sim":
            yield kind, SIMULATED, ""
        else:
            yield _try(kind, partial(_device, device, open_over_ros))


def _try(part: str, test: Callable[[], str]) -> tuple[str, str, str]:
    try:
        return part, OK, test()
    except MarbleLineError as error:
        return part, PROBLEM, str(error)


def _model(settings: Settings) -> str:
    model = load_line_model(settings)
    return "; ".join([f"grades {', '.join(model.grades)}", *_idle_rules(settings, model.grades)])


def _product(settings: Settings, catalogue: ProductFiles, name: str) -> str:
    return f"{name}: {_model(settings.changed(catalogue.find(name)[1].as_settings()))}"


def _idle_rules(settings: Settings, grades: tuple[str, ...]) -> Iterator[str]:
    """Name the rules that fit no grade. That is no failure: they may be meant for another stone."""
    for named, meant in routing.unknown_grades(Product.of_settings(settings), grades).items():
        fix = f"did you mean '{meant}'?" if meant else f"choose from {', '.join(grades)}"
        yield f"the routing rule for '{named}' fits none, {fix}"


def _device(settings: DriverSettings, open_over_ros: OpenOverRos) -> str:
    kind, over_ros = settings.kind, settings.speaks_ros
    with open_over_ros(settings) if over_ros else closing(open_device(settings)) as device:
        deadline = time.monotonic() + (
            CONNECT_TIMEOUT if over_ros or kind in ("camera", "robot") else 0
        )
        while True:
            try:
                device.check()
                return _READINGS[kind](device) if kind in _READINGS else ""
            except DeviceError:
                if time.monotonic() >= deadline:
                    raise
                time.sleep(0.1)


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
