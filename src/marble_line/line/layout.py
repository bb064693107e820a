"""Checks that the stations are far enough apart for the belt's speed and the slabs' sizes."""

import math
from typing import NamedTuple

from marble_line.line.outlet_settings import GateSettings
from marble_line.line.outlets import keeps_moving, robots_of
from marble_line.line.patterns import capacity
from marble_line.line.settings import REACTION, REVIEW, LineSettings

#: How far from a slab's centre its picture may be taken, and its label stuck.
CAMERA_WINDOW = 0.06
LABEL_WINDOW = 0.09

#: Seconds that a robot which follows the belt may take from its grip until the slab is clear.
LIFT_TIME = 0.6
GATE_MARGIN = 0.03  # m


def stopping_distance(settings: LineSettings) -> float:
    """The metres that the belt runs on after a stop is commanded at full speed."""
    belt = settings.belt
    return belt.speed * REACTION + belt.speed**2 / (2 * belt.braking)


def gate_notice(gate: GateSettings, speed: float) -> float:
    """How many metres before it must be open a gate is told of its slab, at a belt speed."""
    return speed * (gate.delay + REACTION) + GATE_MARGIN


class Deadlines(NamedTuple):
    """Where a slab's centre is when it has to be graded, and when it has to be ready to leave."""

    grade: float
    ready: float


def deadlines(settings: LineSettings, has_labeler: bool) -> Deadlines:
    """The places that apply on a belt which does not wait for its stations."""
    speed, half = settings.belt.speed, settings.slabs.longest / 2
    ready = min(
        [robot.pick for robot in robots_of(settings)]
        + [
            gate.at - gate_notice(gate, speed) - half * (gate.kind == "diverter")
            for gate in settings.gates
        ]
    )
    return Deadlines(settings.layout.labeler - speed * REACTION if has_labeler else ready, ready)


def problems(settings: LineSettings) -> list[str]:
    """Each thing wrong with the layout, with its fix."""
    if settings.plc_leads:
        review, lanes = settings.plc.lane_of(REVIEW), list(settings.plc.lanes.values())
        apart = lanes.count(review) == 1 < len(lanes)
        return [] if apart else [f"plc.lanes must give each grade a lane, and {REVIEW} its own"]
    layout, belt, tracking = settings.layout, settings.belt, settings.tracking
    half = settings.slabs.longest / 2
    measured = half + tracking.debounce  # past an eye, before a slab's length is known
    least = {"camera": layout.first_eye + measured + belt.speed * REACTION}
    if settings.line.mode == "automatic":
        # The second eye vouches for the picture only if the slab reaches it afterwards.
        least["second_eye"] = layout.camera + half
        notice = belt.speed * REACTION if keeps_moving(settings) else stopping_distance(settings)
        least["labeler"] = layout.second_eye + measured + notice
        if layout.scanner:
            least["scanner"] = layout.labeler + 2 * LABEL_WINDOW + 2 * belt.speed * REACTION
        if not settings.lists_outlets:
            least["pick"] = max(layout.labeler, layout.scanner) + LABEL_WINDOW + tracking.tolerance
    found = [
        f"layout.{name} must be at least {math.ceil(100 * minimum - 1e-6) / 100:.2f} m "
        f"for {2 * half:g} m slabs at "
        f"{belt.speed:g} m/s; move it, or lower belt.speed"
        for name, minimum in least.items()
        if getattr(layout, name) < minimum - 1e-9
    ]
    if belt.speed * tracking.poll > tracking.tolerance / 2:
        found.append(
            f"at {belt.speed:g} m/s the belt moves more than half of tracking.tolerance "
            "between readings; lower tracking.poll or belt.speed"
        )
    if settings.line.mode == "shadow":
        return found
    if layout.pick + half > belt.length and not settings.lists_outlets:
        found.append(
            f"at layout.pick a slab overhangs the belt; make it {belt.length - half:.2f} m or less"
        )
    return found + [
        f"no {size.name} slab fits on a pallet; check the size and limits under pallets"
        for size in settings.slabs.formats
        if not capacity(size, settings.slabs, settings.pallets)
    ]
