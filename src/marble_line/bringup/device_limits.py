"""Checks that the devices, as they are set, can do what the line will ask of them."""

from collections.abc import Iterator

from marble_line.devices.gantry_path import CLEARANCE
from marble_line.devices.settings import DeviceSettings
from marble_line.line.layout import CAMERA_WINDOW
from marble_line.line.patterns import layer
from marble_line.line.settings import LineSettings

#: The least room between a waiting gripper and the slabs that pass under it, in metres.
UNDER_GRIPPER = 0.01


def problems(line: LineSettings, devices: DeviceSettings) -> list[str]:
    """Describe each conflict between the line's settings and its devices, with the fix."""
    found = list(_watching(line, devices))
    return found if line.line.mode == "shadow" else found + list(_acting(line, devices))


def _watching(line: LineSettings, devices: DeviceSettings) -> Iterator[str]:
    camera = devices.camera
    if camera.is_free_running and camera.latency * line.belt.speed > CAMERA_WINDOW:
        yield (
            f"a slab moves more than {CAMERA_WINDOW:g} m within devices.camera.latency; "
            "use a quicker camera, or lower belt.speed"
        )


def _acting(line: LineSettings, devices: DeviceSettings) -> Iterator[str]:
    drive, robot, pallets = devices.drive, devices.robot, line.pallets
    if robot.has_driver and devices.sensors.has_driver != devices.camera.has_driver:
        yield (
            "a real robot would sort slabs by pictures of other slabs; "
            "make devices.sensors and devices.camera both real, or both sim"
        )
    if drive.has_driver and line.belt.speed > drive.full_speed:
        yield f"belt.speed is above devices.drive.full_speed, {drive.full_speed:g} m/s; lower it"
    waits_low = robot.lift == "least" and (robot.is_gantry or robot.backend == "sim")
    if waits_low and robot.waiting_height < (least := line.slabs.thickness + UNDER_GRIPPER) - 1e-9:
        yield (
            "the slabs would hit the waiting gripper; "
            f"set devices.robot.waiting_height to {least:.3f} m or more"
        )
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
