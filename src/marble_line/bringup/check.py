"""Tests everything that a line needs, without moving anything."""

import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, suppress
from functools import partial
from typing import Any

from marble_line.bringup import pace
from marble_line.bringup.assembly import devices_of, load_line_model
from marble_line.bringup.catalogue import ProductFiles
from marble_line.bringup.settings import Settings
from marble_line.common.errors import MarbleLineError, UsageError
from marble_line.devices.drivers import open_device
from marble_line.devices.fieldbus.maps import PLACING, SORTING, describe
from marble_line.devices.protocols import Camera, Device, DeviceError, Plc, Sensors, look
from marble_line.devices.settings import DeviceSettings, DriverSettings, RobotSettings
from marble_line.line.controller import routing
from marble_line.line.jobs import Product
from marble_line.line.outlet_checks import time_for_grade
from marble_line.line.outlets import keeps_moving
from marble_line.line.stations.plc import NOT_HEARD
from marble_line.vision.camera.calibration import load_calibration

OK, PROBLEM, SIMULATED, UNUSED = "ok", "problem", "simulated", "not used"
MAP = "map"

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
    used = devices_of(settings)
    for name, device in sorted(settings.each_device().items(), key=_in_the_files_order):
        if name not in used:
            yield name, UNUSED, ""
        elif device.backend == "sim":
            yield name, SIMULATED, ""
        else:
            yield from ((name, MAP, line) for line in _word_map(device))
            yield _try(name, partial(_device, device, open_over_ros))
    if not problems and settings.handles_slabs:
        yield _try("pace", partial(_pace, settings))


def _word_map(device: DriverSettings) -> Iterator[str]:
    """A line for each value that a PLC exchanges with this device's server."""
    if device.kind == "plc" or (isinstance(device, RobotSettings) and device.is_behind_plc):
        handshake = SORTING if device.kind == "plc" else PLACING
        for place, field in describe(handshake, device.backend):
            yield f"{place:<22} {field.kind:<5} {field.name:<13} {field.meaning}"


def _in_the_files_order(device: tuple[str, DriverSettings]) -> int:
    return list(DeviceSettings.model_fields).index(device[1].kind)


def _pace(settings: Settings) -> str:
    """Name what limits the pace. Raises `UsageError` if a grade would be too late."""
    found, grading = pace.limits(settings), 0.0
    with suppress(MarbleLineError):  # the model's own row says why it cannot be loaded
        grading = _grading_time(settings)
        found.append(pace.Limit(60 / grading, f"grading, at {grading:.2f} s a slab here"))
    available = time_for_grade(settings, settings.has_labeler)
    if keeps_moving(settings) and grading > available:
        raise UsageError(
            f"a grade cannot arrive in time: it takes {grading:.2f} s here, and has "
            f"{available:.2f} s; lower belt.speed, or move what follows the camera along"
        )
    pace.require_lead_times(settings)
    first, *others = sorted(found)
    rest = "".join(f"; then {each.pace:.0f}, by {each.part}" for each in others)
    return f"at most {first.pace:.1f} slabs a minute, limited by {first.part}{rest}"


def _grading_time(settings: Settings) -> float:
    """The seconds that this computer takes to grade and inspect a picture of the largest format."""
    from marble_line.bringup.grader import ModelGrader

    grader, file = ModelGrader(load_line_model(settings)), settings.camera.calibration
    scale = getattr(load_calibration(file) if file else None, "metres_per_pixel", 0.0)
    scale = scale or settings.camera.metres_per_pixel
    size = max(settings.slabs.formats, key=lambda each: each.length * each.width)
    return grader.time_for(round(size.width / scale), round(size.length / scale), scale)


def _try(part: str, test: Callable[[], str]) -> tuple[str, str, str]:
    try:
        return part, OK, test()
    except MarbleLineError as error:
        return part, PROBLEM, str(error)


def _model(settings: Settings) -> str:
    model = load_line_model(settings)
    ruled = {rule.grade.casefold() for rule in settings.routing if rule.pallet}
    for grade in model.grades if settings.plc_leads and "" not in ruled else ():
        if not (settings.plc.lane_of(grade) or grade.casefold() in ruled):
            raise UsageError(f"plc.lanes has no lane for the grade {grade}")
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
    first, second, *others = ("blocked" if blocked else "clear" for blocked in reading.blocked)
    more = "".join(f"eye {number} {state}, " for number, state in enumerate(others, 3))
    encoder = "no encoder" if reading.position is None else "the encoder answers"
    return f"first eye {first}, second eye {second}, {more}{encoder}"


def _camera(camera: Camera) -> str:
    frame = look(camera)
    height, width, _ = frame.pixels.shape
    seen = f"{width} x {height} pixels, exposed {frame.delay * 1000:.0f} ms after the trigger"
    return f"{seen}, with a lens from camera_info" if frame.lens else seen


def _plc(link: Plc) -> str:
    """Wait for two heartbeats. Ours says that we are not ready, so the PLC sorts nothing."""
    deadline, heard = time.monotonic() + CONNECT_TIMEOUT, {0}
    while len(heard) < 3:
        if time.monotonic() > deadline:
            raise DeviceError(NOT_HEARD)
        heard.add(SORTING.incoming.unpack(link.read())["heartbeat"])
        time.sleep(0.05)
    return "the PLC's heartbeat is heard"


_READINGS: dict[str, Callable[[Any], str]] = {"sensors": _sensors, "camera": _camera, "plc": _plc}
