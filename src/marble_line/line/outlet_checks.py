"""Checks that the robots and gates can work where the settings put them."""

import math
from collections.abc import Iterator
from itertools import pairwise

from marble_line.line.layout import LABEL_WINDOW, LIFT_TIME, deadlines, stopping_distance
from marble_line.line.outlet_settings import GateSettings, RobotOutletSettings
from marble_line.line.outlets import bays_of, keeps_moving, review_gate
from marble_line.line.settings import REVIEW, LineSettings

#: Seconds of belt travel that a robot needs before its first pick, to come up to the belt's speed.
RUN_UP = 0.3


def problems(settings: LineSettings, has_labeler: bool, has_scanner: bool) -> list[str]:
    """Each thing wrong with the outlets that the settings list, with its fix."""
    if not (settings.handles_slabs and settings.lists_outlets):
        return []
    found = [*_in_time(settings, has_labeler, has_scanner), *_order(settings), *_bays(settings)]
    for number, robot in enumerate(settings.robots):
        found += [f"robots.{number}: {each}" for each in _robot(robot, settings)]
    for number, gate in enumerate(settings.gates):
        found += [f"gates.{number}: {each}" for each in _gate(gate, settings)]
    return found


def time_for_grade(settings: LineSettings, has_labeler: bool) -> float:
    """The seconds from a slab's picture until its grade is too late, if the belt keeps moving."""
    return (deadlines(settings, has_labeler).grade - settings.layout.camera) / settings.belt.speed


def _up(metres: float) -> str:
    return f"{math.ceil(100 * metres - 1e-6) / 100:.2f} m"


def _in_time(settings: LineSettings, has_labeler: bool, has_scanner: bool) -> Iterator[str]:
    layout, needed = settings.layout, settings.classifier.latency
    if has_scanner and not layout.scanner:
        yield "with robots or gates listed, labels are read on the way; set layout.scanner"
    confirmed = layout.second_eye + settings.slabs.longest / 2 + settings.tracking.debounce
    last = layout.scanner if has_scanner else layout.labeler if has_labeler else confirmed
    short = last + LABEL_WINDOW + settings.tracking.tolerance - deadlines(settings, False).ready
    if short > 1e-9:
        yield f"the first outlet is too near the stations; move it {_up(short)} along"
    if keeps_moving(settings) and (available := time_for_grade(settings, has_labeler)) < needed:
        station = "labeler" if has_labeler else "first outlet"
        yield (
            f"a grade cannot arrive in time: it has {max(available, 0):.2f} s before the "
            f"{station}, and classifier.latency is {needed:g} s; move the {station} "
            f"{_up((needed - available) * settings.belt.speed)} along, or lower belt.speed"
        )


def _order(settings: LineSettings) -> Iterator[str]:
    """Each outlet has a stretch of the belt to itself, and the last is followed by the end eye."""
    longest, tracking, gates = settings.slabs.longest, settings.tracking, settings.gates
    robots = [
        (f"robots.{n}", each.pick - longest / 2, each.eye) for n, each in enumerate(settings.robots)
    ]
    lanes = [
        (f"gates.{n}", each.at, each.at + longest + tracking.min_gap + tracking.debounce)
        for n, each in enumerate(gates)
    ]
    ordered = sorted(robots + lanes, key=lambda outlet: outlet[1])
    for stretches in (robots, lanes, ordered):
        for (before, _, end), (after, start, _) in pairwise(stretches):
            if start < end - 1e-9:
                yield f"{after} must come after {before}; move it {_up(end - start)} along"
                return
    for number, (first, second) in enumerate(pairwise(settings.robots), 1):
        if second.space[0] < first.space[1]:
            yield f"robots.{number - 1} and robots.{number} could meet; keep their spaces apart"
    end, end_eye = ordered[-1][2], settings.layout.end_eye
    if (gates or end_eye) and end_eye <= end:
        yield f"layout.end_eye must come after the last outlet, at {_up(end + 0.01)} or more"
    if max(end, end_eye) > settings.belt.length:
        yield f"belt.length must be at least {_up(max(end, end_eye))}, to reach every photo-eye"
    review = [gate for gate in gates if gate.destination.casefold() == REVIEW]
    if gates and (
        review != [gates[-1]] or review[0] != review_gate(settings) or ordered[-1] in robots
    ):
        yield f"the last outlet, and no other, must be a gate whose destination is {REVIEW}"
    elif gates and len(ordered) == 1:
        yield "the line has only a review lane; list a robot or another gate"


def _bays(settings: LineSettings) -> Iterator[str]:
    count = len(settings.pallets.bays)
    served = [gate.bay for gate in settings.gates]
    served += [bay for robot in settings.robots for bay in bays_of(robot, settings)]
    for bay in sorted({*served, *range(1, count + 1)}):
        if bay > count:
            yield f"a gate leads to bay {bay}, and pallets.bays lists only {count}"
        elif bay not in served:
            yield f"bay {bay} is in no robot's space, and no gate leads to it; remove it"
        elif served.count(bay) > 1:
            yield f"two outlets serve bay {bay}; give each its own"


def _robot(robot: RobotOutletSettings, settings: LineSettings) -> Iterator[str]:
    speed, pallets = settings.belt.speed * robot.follows_belt, settings.pallets
    corner = max(math.hypot(size.length, size.width) for size in settings.slabs.formats) / 2
    bays = [pallets.bays[bay - 1][0] for bay in bays_of(robot, settings)]
    if len(bays) < (least := 1 if review_gate(settings) else 2):
        yield f"its space holds {len(bays)} of pallets.bays, and it needs {least} or more"
    lifted = robot.last_pick + speed * LIFT_TIME
    side = max(pallets.length / 2, corner)
    low = min([robot.pick - speed * RUN_UP - corner, *(x - side for x in bays)])
    high = max([lifted + corner, *(x + side for x in bays)])
    if low < robot.space[0] - 1e-9 or high > robot.space[1] + 1e-9:
        yield (
            f"with a slab it reaches from {low:.2f} to {high:.2f} m, which is beyond its space; "
            "widen that, or move its picks and bays"
        )
    if robot.eye < (clear := lifted + settings.slabs.longest / 2 + settings.tracking.tolerance):
        yield f"its eye would see the slabs that it picks; move it to {_up(clear)} or more"
    if robot.follows_belt and (run_on := stopping_distance(settings)) > settings.tracking.min_gap:
        yield (
            f"if it stops with a slab just lifted, the belt runs on {run_on:.2f} m, which is more "
            "than tracking.min_gap; raise that or belt.braking, or lower belt.speed"
        )


def _gate(gate: GateSettings, settings: LineSettings) -> Iterator[str]:
    """It must not move while the slab before or the slab after is at it."""
    tracking = settings.tracking
    room = tracking.min_gap - 2 * tracking.tolerance
    room += settings.slabs.shortest / 2 if gate.kind == "pusher" else 0.0
    if (travel := settings.belt.speed * (gate.delay + tracking.poll)) > room + 1e-9:
        yield (
            f"it would strike the next slab as it moves; raise tracking.min_gap by "
            f"{_up(travel - room)}, or lower belt.speed"
        )
