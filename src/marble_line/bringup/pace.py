"""How many slabs a minute a layout can do at best, and which of its parts sets that limit."""

import math
from statistics import fmean
from typing import NamedTuple

from marble_line.bringup.settings import Settings
from marble_line.common.errors import UsageError
from marble_line.devices.gantry_planner import GantryPlanner
from marble_line.devices.protocols import Obstacle, Placement, Spot
from marble_line.devices.settings import RobotSettings
from marble_line.line.outlet_settings import RobotOutletSettings
from marble_line.line.outlets import bays_of, numbered, review_gate, robots_of

#: A gantry's cycle is worked out for a product of so many grades, each in every format.
GRADES = 3
#: Seconds that a gantry spends on its vacuum in each cycle, and that a label takes to read.
VACUUM_TIME = 0.3
SCAN_TIME = 0.2


class Limit(NamedTuple):
    """The most slabs a minute that one part of the line allows."""

    pace: float
    part: str


def limits(settings: Settings) -> list[Limit]:
    """The limits of the belt and the robots, the tightest first."""
    belt, robots = settings.belt, robots_of(settings)
    pitch = fmean(size.length for size in settings.slabs.formats) + settings.tracking.min_gap
    found = [Limit(60 * belt.speed / pitch, f"the belt at {belt.speed:g} m/s")]
    if robots and len(settings.gates) <= 1:  # or lanes take a share that only the stone decides
        devices = settings.each_device()
        cycles = [
            _cycle(robot, devices[numbered("robot", number)], settings)
            for number, robot in enumerate(robots, 1)
        ]
        whose = "the robot" if len(robots) == 1 else f"the {len(robots)} robots"
        text = f"{whose}, at {fmean(cycles):.1f} s a slab"
        found.append(Limit(sum(60 / cycle for cycle in cycles), text))
        if not any(robot.follows_belt for robot in robots) and len(robots) == 1:
            seconds = pitch / belt.speed + belt.speed / belt.braking + SCAN_TIME + VACUUM_TIME
            found.append(Limit(60 / seconds, "the belt, which stops for every pick"))
    return sorted(found)


def ideal_pace(settings: Settings) -> float:
    """The most slabs a minute that the layout allows."""
    return limits(settings)[0].pace


def require_lead_times(settings: Settings) -> None:
    """Raise `UsageError` if a gantry that follows the belt needs more time than it is given."""
    devices = settings.each_device()
    for number, robot in enumerate(settings.robots):
        device = devices[numbered("robot", number + 1)]
        if robot.follows_belt and device.is_planned_here:
            for name, seconds in _longest_leads(robot, device, settings).items():
                if 0 < getattr(robot, name) < (least := math.ceil(10 * seconds) / 10):
                    raise UsageError(f"robots.{number}.{name} must be at least {least:g} s")


def _longest_leads(
    robot: RobotOutletSettings, device: RobotSettings, settings: Settings
) -> dict[str, float]:
    """The most seconds that a gantry needs to reach a pick, from a pallet and from waiting."""
    planner, pallets = GantryPlanner(device), settings.pallets
    job = _job(robot, settings, robot.last_pick)

    def seconds_from(start: Spot) -> float:
        run_up = settings.belt.speed / device.acceleration
        return run_up + planner.motion(planner.path(start, job.pick, job)).duration

    corners = [
        Spot(x + math.copysign(pallets.length / 4, x - job.pick.x), y, pallets.deck)
        for x, y in (pallets.bays[bay - 1] for bay in bays_of(robot, settings))
    ]
    waiting = planner.waiting_place(_job(robot, settings, robot.middle))
    return {
        "lead_time": max(map(seconds_from, corners)),
        "waiting_lead_time": seconds_from(waiting),
    }


def _job(robot: RobotOutletSettings, settings: Settings, x: float) -> Placement:
    belt, slabs, size = settings.belt, settings.slabs, settings.slabs.formats[0]
    top = belt.height + slabs.thickness
    loaded = Obstacle(belt.length / 2, 0.0, belt.length, belt.width, top)
    return Placement(
        "", size.length, size.width, slabs.thickness, 0.0, Spot(x, 0.0, top), obstacles=(loaded,)
    )


def _cycle(robot: RobotOutletSettings, device: RobotSettings, settings: Settings) -> float:
    """The mean seconds of a placement, on half-built stacks in the nearest bays."""
    if not device.is_planned_here:
        return device.cycle_time
    planner, pallets = GantryPlanner(device), settings.pallets
    job = _job(robot, settings, robot.middle)
    bays = bays_of(robot, settings)[0 if review_gate(settings) else 1 :]
    centres = sorted(
        (pallets.bays[bay - 1] for bay in bays), key=lambda at: math.dist(at, (job.pick.x, 0))
    )
    height = pallets.deck + min(pallets.max_height, settings.belt.height - pallets.deck) / 2
    trips = [
        planner.motion(planner.path(job.pick, Spot(x, y, height), job, loaded=True)).duration
        for x, y in centres[: GRADES * len(settings.slabs.formats)]
    ]
    following = device.dwell + settings.belt.speed / device.acceleration
    return 2 * fmean(trips) + VACUUM_TIME + following * robot.follows_belt
