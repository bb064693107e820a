"""What follows from the settings of the outlets: their names, their bays and their photo-eyes."""

import math

from marble_line.line.outlet_settings import GateSettings, RobotOutletSettings
from marble_line.line.settings import REVIEW, LineSettings

PALLETIZER, GATES = "palletizer", "gates"


def numbered(name: str, number: int) -> str:
    """The name of a robot's station or device: `palletizer`, then `palletizer_2`, and so on."""
    return name if number == 1 else f"{name}_{number}"


def split_number(name: str) -> tuple[str, int]:
    """The reverse of `numbered`."""
    stem, _, number = name.rpartition("_")
    return (stem, int(number)) if number.isdecimal() else (name, 1)


def robots_of(settings: LineSettings) -> tuple[RobotOutletSettings, ...]:
    """The line's robots. The only one of a line that lists no outlets has no eye and no bounds."""
    if settings.lists_outlets:
        return settings.robots
    only = {"pick": settings.layout.pick, "eye": 0.0, "space": (-math.inf, math.inf)}
    return (RobotOutletSettings.model_construct(None, **only),)


def bays_of(robot: RobotOutletSettings, settings: LineSettings) -> list[int]:
    """The numbers of the bays in a robot's space, but for those at the ends of lanes."""
    lanes, (low, high) = {gate.bay for gate in settings.gates}, robot.space
    bays = enumerate(settings.pallets.bays, 1)
    return [bay for bay, (x, _) in bays if low <= x <= high and bay not in lanes]


def review_gate(settings: LineSettings) -> GateSettings | None:
    """The gate of the review lane, if the line has one."""
    return next((gate for gate in settings.gates if gate.destination == REVIEW), None)


def keeps_moving(settings: LineSettings) -> bool:
    """Whether the belt runs on when a grade or a label is late, and sends that slab to review."""
    return bool(settings.gates) or any(robot.follows_belt for robot in settings.robots)


def belt_eyes(settings: LineSettings) -> list[float]:
    """Where each photo-eye on the belt stands, in the order in which the sensors report them.

    The eye of each lane follows these, in the order of the gates.
    """
    layout = settings.layout
    eyes = [layout.first_eye, layout.second_eye, *(robot.eye for robot in settings.robots)]
    return eyes + [layout.end_eye] * bool(layout.end_eye)


def eye_count(settings: LineSettings) -> int:
    """How many photo-eyes the line has, on the belt and in its lanes."""
    return len(belt_eyes(settings)) + len(settings.gates)
