"""A gantry's motion along straight lines with rounded corners, and how to stop during it.

This is the textbook's "linear segments with parabolic blends". The acceleration is constant
between any two knots, so a cubic spline through the knots, which is what a joint trajectory
controller makes of them, is exactly this motion.
"""

import math
from bisect import bisect_right, insort
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

Axes = tuple[float, ...]  # x, y and z in metres, and perhaps yaw in radians
Vector = NDArray[np.float64]

#: The limits apply to a turn as they do to a point this far from its axis, in metres.
TURN_RADIUS = 0.25
#: How far inside a corner its blend may pass, in metres.
CORNER_CUT = 0.01
#: How much of a vertical line a blend may take, in metres.
VERTICAL_BLEND = 0.02
#: How much of the distance that it takes to reach top speed a first or last blend may take.
END_BLEND = 0.5

# The position that a stop starts from is known only to some millimetres, so it needs margins.
BRAKING_MARGIN = 1.5  # a stop takes this many times as long as the acceleration limit requires
QUICKEST_STOP = 0.25  # s
_BRAKING_STEP = 0.03  # s

_OUTLINE_ERROR = 0.0005  # m

_SCALES = np.array([1.0, 1.0, 1.0, TURN_RADIUS])


@dataclass(frozen=True)
class Knot:
    """Where the axes are and how fast they move, so many seconds into a motion."""

    time: float
    axes: Axes
    velocity: Axes


@dataclass(frozen=True)
class Motion:
    """A motion that ends at rest. Its first knot is its start."""

    knots: tuple[Knot, ...]

    @classmethod
    def through(
        cls, corners: Sequence[tuple[Axes, float]], speed: float, acceleration: float
    ) -> "Motion":
        """The quickest motion from rest to rest along these corners, within the limits.

        Each corner comes with the metres by which it may be cut beyond `CORNER_CUT`.
        """
        scales = _SCALES[: len(corners[0][0])]
        points = np.array([axes for axes, _ in corners]) * scales
        distinct = [True, *(np.linalg.norm(np.diff(points, axis=0), axis=1) > 1e-6)]
        points, cuts = (
            points[distinct],
            CORNER_CUT + np.array([spare for _, spare in corners])[distinct],
        )
        lengths = np.linalg.norm(np.diff(points, axis=0), axis=1)
        directions = np.diff(points, axis=0) / lengths[:, None]
        reaches = _blend_reaches(directions, lengths, cuts, speed**2 / (2 * acceleration))
        straights = np.maximum(lengths - reaches[:-1, 1] - reaches[1:, 0], 0.0)
        speeds = _corner_speeds(directions, reaches, straights, speed, acceleration)

        time, knots = 0.0, [(0.0, points[0], np.zeros_like(points[0]))]
        for at, direction in enumerate(directions):
            start = points[at] + reaches[at, 1] * direction
            ends = speeds[at, 1], speeds[at + 1, 0]
            if at:
                time += 2 * reaches[at, 1] / ends[0]
                knots.append((time, start, ends[0] * direction))
            for seconds, done, reached in _trapezoid(straights[at], *ends, speed, acceleration):
                time += seconds
                knots.append((time, start + done * direction, reached * direction))
        return cls(tuple(Knot(float(t), _axes(p / scales), _axes(v / scales)) for t, p, v in knots))

    @classmethod
    def ramp(
        cls, start: Axes, speeds: tuple[float, float], rise: float, acceleration: float
    ) -> "Motion":
        """The quickest change from one speed along x to another, while z changes by `rise`.

        It is a part of a motion, and need not begin or end at rest.
        """
        change = speeds[1] - speeds[0]
        root = math.hypot(change**2, 8 * acceleration * rise)
        seconds = math.sqrt((change**2 + root) / 2) / acceleration
        x, y, z, *yaw = start

        def knot(share: float, climb: float) -> Knot:
            time, speed = share * seconds, speeds[0] + share * change
            axes = (x + (speeds[0] + speed) / 2 * time, y, z + share * rise, *yaw)
            return Knot(time, axes, (speed, 0.0, climb, 0.0)[: len(start)])

        return cls((knot(0.0, 0.0), knot(0.5, 2 * rise / seconds), knot(1.0, 0.0)))

    def then(self, other: "Motion") -> "Motion":
        """This motion, followed by one that begins as it ends."""
        later = (replace(knot, time=knot.time + self.duration) for knot in other.knots[1:])
        return Motion((*self.knots, *later))

    def coast(self, seconds: float) -> "Motion":
        """This motion, carried on at its last velocity for so many seconds."""
        last = self.knots[-1]
        axes = _axes(np.add(last.axes, np.multiply(last.velocity, seconds)))
        ending = [Knot(last.time + seconds, axes, last.velocity)] if seconds > 1e-6 else []
        return Motion((*self.knots, *ending))

    @property
    def duration(self) -> float:
        """The seconds that it takes."""
        return self.knots[-1].time

    @property
    def end(self) -> Axes:
        """Where it comes to rest."""
        return self.knots[-1].axes

    def at(self, time: float) -> Knot:
        """The position and velocity so many seconds into it."""
        if time >= self.duration:
            return self.knots[-1]
        after = max(bisect_right(self.knots, time, key=lambda knot: knot.time), 1)
        first, second = self.knots[after - 1 : after + 1]
        since = max(time - first.time, 0.0)
        share = since / (second.time - first.time)
        velocity = tuple(
            a + (b - a) * share for a, b in zip(first.velocity, second.velocity, strict=True)
        )
        moved = zip(first.axes, first.velocity, velocity, strict=True)
        return Knot(time, tuple(x + (a + b) / 2 * since for x, a, b in moved), velocity)

    def outline(self, most: int) -> list[Axes]:
        """The ends of at most so many straight pieces that follow the path, without its start."""
        times = [t for a, b in pairwise(self.knots) for t in np.linspace(a.time, b.time, 8, False)]
        points = np.array([self.at(time).axes for time in (*times, self.duration)])
        kept = [0, len(points) - 1]
        while (
            len(kept) <= most
        ):  # Douglas and Peucker's method: keep the point that is furthest off
            errors = np.concatenate([_off_chord(points[a : b + 1])[:-1] for a, b in pairwise(kept)])
            if errors.max() < _OUTLINE_ERROR:
                break
            insort(kept, int(errors.argmax()))
        return [_axes(points[at]) for at in kept[1:]]

    def time_at(self, axes: Axes) -> float:
        """The seconds into it at which it passes nearest to a position."""
        times = np.linspace(0, self.duration, 200)
        for _ in range(2):  # once along all of it, and once around the nearest place
            nearest = min(times, key=lambda time: math.dist(self.at(time).axes, axes))
            step = times[1] - times[0]
            times = np.linspace(max(nearest - step, 0), min(nearest + step, self.duration), 40)
        return float(nearest)

    def stop(self, elapsed: float, pace: float, acceleration: float) -> "Motion | None":
        """Brake along the same path, from `elapsed` seconds in.

        `pace` is 1 for a machine that keeps up with the motion, and 0 for one that stands. Returns
        None if the motion's own end comes sooner.
        """
        times = [knot.time for knot in self.knots]
        here = self.at(elapsed)
        knots = [Knot(0.0, here.axes, _axes(np.multiply(here.velocity, pace)))]
        while pace > 0:  # the motion is played ever more slowly
            if here.time >= self.duration:
                return None
            following = times[bisect_right(times, here.time)]
            ahead = self.at(min(following, here.time + _BRAKING_STEP))
            step = ahead.time - here.time
            slowing = _slowing(here, ahead, pace, acceleration / BRAKING_MARGIN)
            slower = math.sqrt(max(pace**2 - 2 * slowing * step, 0.0))
            step = step if slower else pace**2 / (2 * slowing)
            here = ahead if slower else self.at(here.time + step)
            time, pace = knots[-1].time + 2 * step / (pace + slower), slower
            knots.append(Knot(time, here.axes, _axes(np.multiply(here.velocity, pace))))
        start, *rest = (knot.axes for knot in knots)
        heading = np.add(start, np.multiply(knots[0].velocity, QUICKEST_STOP))
        if _off_chord(np.array([start, heading, *rest])).max() < _OUTLINE_ERROR:
            # On a straight line, one long spline absorbs any error in the gantry's position.
            first, last = knots[0], knots[-1]
            evenly = 2 * math.dist(first.axes, last.axes) / (math.hypot(*first.velocity) + 1e-9)
            knots = [first, replace(last, time=max(min(evenly, 2 * last.time), QUICKEST_STOP))]
        return Motion(tuple(knots))


def _slowing(here: Knot, ahead: Knot, pace: float, budget: float) -> float:
    """By how much a second the pace may fall between two knots, with an acceleration of `budget`.

    Where the motion's own acceleration leaves no room, it only stops gaining speed.
    """
    scales = _SCALES[: len(here.axes)]
    own = pace**2 * np.subtract(ahead.velocity, here.velocity) * scales / (ahead.time - here.time)
    rates = []
    for velocity in (np.multiply(knot.velocity, scales) for knot in (here, ahead)):
        square = float(velocity @ velocity) + 1e-12
        along = float(own @ velocity) / square
        room = max(budget**2 - float(own @ own) + along**2 * square, 0.0)
        rates.append(along + math.sqrt(room / square))
    return max(0.0, min(*rates, 1 / QUICKEST_STOP))


def _off_chord(points: Vector) -> Vector:
    """How far each point is from the straight line through the first and the last."""
    chord, offsets = points[-1] - points[0], points - points[0]
    shares = offsets @ chord / (chord @ chord + 1e-12)
    return np.linalg.norm(offsets - shares[:, None] * chord, axis=1)


def _axes(vector: Vector) -> Axes:
    return tuple(vector.tolist())


def _blend_reaches(directions: Vector, lengths: Vector, cuts: Vector, longest: float) -> Vector:
    """How far each corner's blend reaches back along the line before it, and on along the next.

    Beside a short line at either end of the motion, a blend reaches further along its other line,
    so that the gantry gathers or loses speed while it turns.
    """
    reaches, last = np.zeros((len(lengths) + 1, 2)), len(lengths) - 1
    room = lengths * [0.7 if at in (0, last) else 0.5 for at in range(last + 1)]
    room = np.where(np.abs(directions[:, 2]) > 0.999, np.minimum(room, VERTICAL_BLEND), room)
    for at, (before, after) in enumerate(pairwise(directions), 1):
        bend = max(float(np.linalg.norm(after - before)) / 2, 1e-9)  # the sine of half the turn
        reaches[at] = min(2 * cuts[at] / bend, room[at - 1], room[at], 2 * longest * bend)
        for side, line, end in ((1, at, 0), (0, at - 1, last)):
            if at - side == end and lengths[end] < longest / 2:
                reaches[at, side] = max(reaches[at, side], min(room[line], END_BLEND * longest))
    return reaches


def _corner_speeds(
    directions: Vector, reaches: Vector, straights: Vector, speed: float, acceleration: float
) -> Vector:
    """The speeds into and out of each blend, which are in proportion to its two reaches."""
    speeds = np.zeros_like(reaches)
    for at, (before, after) in enumerate(pairwise(directions), 1):
        change = float(np.linalg.norm(reaches[at, 1] * after - reaches[at, 0] * before))
        seconds = max(math.sqrt(2 * change / acceleration), 2 * reaches[at].max() / speed)
        speeds[at] = 2 * reaches[at] / seconds
    lines = list(enumerate(straights))
    for ahead, order in ((1, lines), (0, lines[::-1])):  # it must be able to speed up, and to brake
        for at, length in order:
            most = math.sqrt(speeds[at + 1 - ahead, ahead] ** 2 + 2 * acceleration * length)
            if (wanted := speeds[at + ahead, 1 - ahead]) > most:
                speeds[at + ahead] *= most / wanted
    return speeds


def _trapezoid(
    length: float, first: float, last: float, speed: float, acceleration: float
) -> list[tuple[float, float, float]]:
    """Each phase of a straight line: its seconds, and the distance and the speed at its end."""
    peak = min(speed, math.sqrt(acceleration * length + (first**2 + last**2) / 2))
    rising, falling = ((peak**2 - end**2) / (2 * acceleration) for end in (first, last))
    phases = [
        ((peak - first) / acceleration, rising, peak),
        ((length - rising - falling) / (peak or 1.0), length - falling, peak),
        ((peak - last) / acceleration, length, last),
    ]
    return [phase for phase in phases if phase[0] > 1e-6]
