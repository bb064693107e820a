"""The way that a gantry takes from one place to another, over whatever stands between them."""

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from marble_line.devices.protocols import Obstacle, Spot

#: Room under and beside whatever the gantry carries, in metres.
CLEARANCE = 0.03

#: How far sideways a load may go while it first rises, in metres.
TAKE_OFF = 0.04
#: The most by which a corner is moved outwards, so that it can be rounded widely, in metres.
WIDEST_SWING = 0.08

#: How far along the way, seen from above, and the height of the suction face there, in metres.
Point = tuple[float, float]


class Corner(NamedTuple):
    """A corner of a way, and the metres by which it may be cut beyond the usual."""

    spot: Spot
    spare: float = 0.0


def path_at_height(start: Spot, end: Spot, height: float) -> list[Corner]:
    """The way that goes straight up to a height, across, and straight down."""
    spots = start, replace(start, z=max(start.z, height)), replace(end, z=max(end.z, height)), end
    return [Corner(spot) for spot in spots]


def path_over(
    start: Spot,
    end: Spot,
    load: tuple[float, float, float],
    obstacles: Iterable[Obstacle],
    ceiling: float,
) -> list[Corner]:
    """A quick way that is straight seen from above, clears the obstacles, and arrives vertically.

    `load` is the length, width and thickness of what hangs below the suction face. The way rises
    above `ceiling` only if an obstacle makes it.
    """
    reach, distance = (
        _reach(load, start.yaw, end.yaw),
        math.dist((start.x, start.y), (end.x, end.y)),
    )
    profile: list[Point] = [(0.0, start.z), (distance, end.z)]
    for obstacle in obstacles:
        height = obstacle.top + load[2] + CLEARANCE
        first = min(TAKE_OFF, distance) if obstacle.top < start.z + CLEARANCE else 0.0
        shares = _crossing(start, end, obstacle, reach)
        profile += [(max(share * distance, first), height) for share in shares]
    hull = _upper_hull(profile)
    swung = [_swing_out(*three, ceiling) for three in zip(hull, hull[1:], hull[2:], strict=False)]
    points = [(hull[0], 0.0), *swung, (hull[-1], 0.0)]
    between = [Corner(_along(start, end, x / distance, z), swing) for (x, z), swing in points]
    return [Corner(start), *between, Corner(end)]


def _swing_out(before: Point, corner: Point, after: Point, ceiling: float) -> tuple[Point, float]:
    """A corner that is moved outwards, and by how far. Rounding it then passes the old corner."""
    sides = [np.subtract(corner, other) for other in (before, after)]
    lengths = [float(np.linalg.norm(side)) for side in sides]
    outwards = sides[0] / lengths[0] + sides[1] / lengths[1]
    bend = float(np.linalg.norm(outwards)) / 2  # the sine of half the turn
    x, z = outwards / (2 * bend)
    sideways = (after[0] - corner[0] if x > 0 else corner[0] - before[0]) / 2
    limits = (
        bend * min(lengths) / 3,
        sideways / (abs(x) + 1e-9),
        (ceiling - corner[1]) / (z + 1e-9),
    )
    swing = max(0.0, min(WIDEST_SWING, *limits))
    return (corner[0] + swing * x, corner[1] + swing * z), swing


def _reach(load: tuple[float, float, float], *yaws: float) -> tuple[float, float]:
    """The most that a load reaches along x and along y, as it turns from one yaw to the other."""
    length, width, _ = load
    turns = [yaws[0] + (yaws[1] - yaws[0]) * step / 8 for step in range(9)]
    sides = [(abs(math.cos(yaw)), abs(math.sin(yaw))) for yaw in turns]
    return (
        max(length * cos + width * sin for cos, sin in sides) / 2 + CLEARANCE,
        max(length * sin + width * cos for cos, sin in sides) / 2 + CLEARANCE,
    )


def _crossing(
    start: Spot, end: Spot, obstacle: Obstacle, reach: tuple[float, float]
) -> tuple[float, ...]:
    """The shares of the way between which the load is over an obstacle, if it ever is."""
    first, last = 0.0, 1.0
    for begins, ends, centre, half in (
        (start.x, end.x, obstacle.x, obstacle.length / 2 + reach[0]),
        (start.y, end.y, obstacle.y, obstacle.width / 2 + reach[1]),
    ):
        if abs(ends - begins) > 1e-9:
            enters, leaves = sorted(
                (centre + side - begins) / (ends - begins) for side in (-half, half)
            )
            first, last = max(first, enters), min(last, leaves)
        elif abs(begins - centre) > half:
            return ()
    return (first, last) if first <= last else ()


def _upper_hull(points: list[Point]) -> list[Point]:
    """The line that a string takes when it is pulled tight over the points."""
    hull: list[Point] = []
    for x, z in dict(sorted(points)).items():  # which keeps the highest point at each place
        while len(hull) > 1 and _is_below(hull[-1], hull[-2], (x, z)):
            hull.pop()
        hull.append((x, z))
    return hull


def _is_below(point: Point, left: Point, right: Point) -> bool:
    share = (point[0] - left[0]) / (right[0] - left[0])
    return point[1] <= left[1] + share * (right[1] - left[1]) + 1e-4


def _along(start: Spot, end: Spot, share: float, height: float) -> Spot:
    def between(first: float, last: float) -> float:
        return first + (last - first) * share

    return Spot(
        between(start.x, end.x), between(start.y, end.y), height, between(start.yaw, end.yaw)
    )
