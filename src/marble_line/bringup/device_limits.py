"""Checks that the devices, as they are set, can do what the line will ask of them."""

from collections.abc import Iterator, Mapping
from typing import Any

from marble_line.devices.gantry_path import CLEARANCE
from marble_line.devices.settings import GateDeviceSettings, RobotSettings, SensorSettings
from marble_line.line.layout import CAMERA_WINDOW
from marble_line.line.outlet_settings import RobotOutletSettings
from marble_line.line.outlets import eye_count, keeps_moving, numbered, robots_of
from marble_line.line.patterns import layer
from marble_line.line.settings import LineSettings

#: The least room between a waiting gripper and the slabs that pass under it, in metres.
UNDER_GRIPPER = 0.01


def problems(line: LineSettings, devices: Mapping[str, Any]) -> list[str]:
    """Describe each conflict between the line's settings and its devices, with the fix."""
    if line.plc_leads:
        return []
    found = [*_watching(line, devices), *_eyes(line, devices["sensors"])]
    return found + list(_acting(line, devices)) if line.handles_slabs else found


def _watching(line: LineSettings, devices: Mapping[str, Any]) -> Iterator[str]:
    camera = devices["camera"]
    if camera.is_free_running and camera.latency * line.belt.speed > CAMERA_WINDOW:
        yield (
            f"a slab moves more than {CAMERA_WINDOW:g} m within devices.camera.latency; "
            "use a quicker camera, or lower belt.speed"
        )


def _eyes(line: LineSettings, sensors: SensorSettings) -> Iterator[str]:
    key = {"modbus": "eye_inputs", "ros": "eye_topics"}.get(sensors.backend)
    if key and len(getattr(sensors, key)) != (count := eye_count(line)):
        yield (
            f"devices.sensors.{key} must list {count} photo-eyes: the first, the second, each "
            "robot's, any at the end of the belt, and each lane's"
        )
    if key and keeps_moving(line) and not sensors.metres_per_count:
        yield "gates and moving picks need an encoder; set devices.sensors.metres_per_count"


def _acting(line: LineSettings, devices: Mapping[str, Any]) -> Iterator[str]:
    drive, robots = devices["drive"], list(enumerate(robots_of(line), 1))
    outlets = [devices[numbered("robot", number)] for number, _ in robots]
    outlets += [devices["gates"]] * bool(line.gates)
    mixed = devices["sensors"].has_driver != devices["camera"].has_driver
    if mixed and any(outlet.has_driver for outlet in outlets):
        yield (
            f"a real {'robot' if robots else 'gate'} would sort slabs by pictures of other slabs; "
            "make devices.sensors and devices.camera both real, or both sim"
        )
    if drive.has_driver and line.belt.speed > drive.full_speed:
        yield f"belt.speed is above devices.drive.full_speed, {drive.full_speed:g} m/s; lower it"
    if drive.backend == "none" and robots:
        yield "a robot needs a belt that the line can stop; name a drive, or list only gates"
    for number, outlet in robots:
        whose = f"robots.{number - 1}: " * line.lists_outlets
        yield from (whose + each for each in _robot(line, outlet, outlets[number - 1]))
    if line.gates:
        yield from _gates(line, devices["gates"])


def _gates(line: LineSettings, gates: GateDeviceSettings) -> Iterator[str]:
    key = {"modbus": "outputs", "ros": "topics"}.get(gates.backend)
    if key and len(getattr(gates, key)) != len(line.gates):
        yield f"devices.gates.{key} must list one for each of the {len(line.gates)} gates"


def _robot(line: LineSettings, outlet: RobotOutletSettings, robot: RobotSettings) -> Iterator[str]:
    pallets, we_plan = line.pallets, robot.is_planned_here
    least = line.slabs.thickness + UNDER_GRIPPER
    if we_plan and robot.lift == "least" and robot.waiting_height < least - 1e-9:
        yield (
            "the slabs would hit the waiting gripper; "
            f"set devices.robot.waiting_height to {least:.3f} m or more"
        )
    if outlet.follows_belt and robot.backend == "gcode":
        yield "GRBL does not keep to a motion's timing, so follows_belt must be false"
    if outlet.follows_belt and robot.is_behind_plc:
        yield "the PLC's handshake has no moving picks, so follows_belt must be false"
    if outlet.follows_belt and we_plan and line.belt.speed >= robot.speed:
        yield "the gantry is slower than the belt; lower belt.speed, or set follows_belt to false"
    if not robot.is_gantry:
        return
    tallest = max(line.belt.height + line.slabs.thickness, pallets.deck + pallets.max_height)
    if robot.travel_height < (lowest := tallest + line.slabs.thickness + CLEARANCE):
        yield (
            "a carried slab would hit the belt or a stack; "
            f"set devices.robot.travel_height to {lowest:.2f} m or more"
        )
    turned = [size for size in line.slabs.formats if any(yaw for *_, yaw in layer(size, pallets))]
    if turned and not robot.turns:
        yield (
            f"{turned[0].name} slabs are stacked crosswise, but the gantry cannot turn them; "
            "set pallets.turn to false, or devices.robot.turns to true if it has a fourth axis"
        )
