"""The mechanics of a simulated palletizer: three axes, a turning vacuum pad, and what it can hit.

It moves where it is told. The pad is taken to centre each slab that it lifts.
"""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import astuple
from itertools import pairwise
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from marble_line.bringup.settings import Settings
from marble_line.devices.motion import Knot
from marble_line.devices.protocols import Spot
from marble_line.devices.settings import RobotSettings
from marble_line.line.outlets import numbered, robots_of
from marble_line.sim.world.slab import Box, SimSlab

CLEARANCE = 0.1  # of the resting pad, above the belt's slabs and the tallest stack
PAD = 0.05  # half the vacuum pad, all of which must be on one slab
LOOK_EVERY = 0.01  # s of a motion, for a collision
SQUARE = 0.06  # rad within which a slab counts as square to the line
STILL = 0.01  # m/s
TOUCH = 0.0025  # m by which two things may seem to overlap, or to be apart, and be touching
SLIDING = 0.05  # m/s between the pad and a slab, above which it does not seal
OFF_CENTRE = 0.03  # m
BELOW = 0.1  # m under a load's lowest point, beyond which a stack's slabs cannot matter


class Floor(Protocol):
    """What a gantry needs of the world around it."""

    settings: Settings
    speed: float  # of the belt
    slabs: list[SimSlab]  # on the belt
    floor: list[SimSlab]
    stacks: defaultdict[int, list[SimSlab]]
    mishaps: list[str]

    def speed_of(self, slab: SimSlab) -> float:
        """How fast a slab on the belt is moving."""

    def leave_belt(self, slab: SimSlab) -> None:
        """Note that an outlet has taken a slab."""


class Gantry:
    """The simulated machine, which notes every collision and bad release in `mishaps`."""

    def __init__(self, floor: Floor, number: int, thickest: float) -> None:
        """`thickest` is the greatest thickness of any slab that it will have to carry."""
        settings = self._settings = floor.settings
        outlet = robots_of(settings)[number - 1]
        self.holding: SimSlab | None = None
        self.stacks, self.mishaps = floor.stacks, floor.mishaps
        self.powered = True
        self.dead_for = 0.0  # seconds that it has yet to be without power of its own
        self.slab_id = ""  # the ID of the slab that the line believes it is placing
        self.limits: RobotSettings = settings.each_device()[numbered("robot", number)]
        self.space = outlet.space
        self._world, self._belt = floor, floor.slabs
        self._bays = np.array(settings.pallets.bays)
        tallest = settings.pallets.deck + settings.pallets.max_height
        self.rest_height = max(settings.belt.height, tallest) + thickest + CLEARANCE
        self.at = Spot(outlet.pick, 0.0, self.rest_height)
        self._path: _Path | None = None
        self._vacuum: bool | None = None  # the change that the valve is about to make
        self._seconds = 0.0  # since the motion began
        self._ahead: list[tuple[float, str]] = []  # the motion's collisions, with their times
        self._twist = 0.0  # of the held slab against the pad

    @property
    def moving(self) -> bool:
        """Whether a move is under way."""
        return self._path is not None

    def move(self, knots: Sequence[Knot]) -> None:
        """Set off through the knots of a motion."""
        self._check_limits(knots)
        self._path, self._seconds = _Path(knots), 0.0
        self._check_ahead(self._path)

    def halt(self) -> None:
        """Stop where it is. A pad that was landing seals only if its slab has stopped too."""
        if self._path and self._vacuum:
            self._grip_moving(0.0)
            self._vacuum = None
        self._path = None

    def switch_vacuum(self, on: bool) -> None:
        """Grip or release at the next step."""
        self._vacuum = on

    def step(self, seconds: float) -> None:
        """Let `seconds` pass. The belt has moved on already."""
        belt_speed, self.dead_for = self._world.speed, max(self.dead_for - seconds, 0.0)
        if self._vacuum is not None and not (self._vacuum and self._path):
            on, self._vacuum = self._vacuum, None
            if on and belt_speed > STILL and self.at.z < self._settings.belt.height + PAD:
                self._mishap("the belt moved under the gripper")
            (self.grip if on else self.release)(self.at)
        if self._path:
            self._move_on(self._path, seconds)
        elif belt_speed > STILL and abs(self.at.y) < self._settings.belt.width:
            self._check_passing_slabs()

    def _move_on(self, path: "_Path", seconds: float) -> None:
        self._seconds += seconds
        self.at, speed = path.at(self._seconds)
        if self._vacuum and (gripped := self._grip_moving(speed)):
            self._vacuum = None
            if not gripped.disturbed and abs(self.at.x - gripped.centre) > OFF_CENTRE:
                self._mishap("a moving slab was gripped off its centre")
            self._check_ahead(path)
        while self._ahead and self._ahead[0][0] <= self._seconds:
            self._mishap(self._ahead.pop(0)[1])
        if self._seconds >= path.duration:
            self._path = None
        if (slab := self.holding) and abs(self.at.y) > self._settings.belt.width / 2:
            if "dropped_slab" in slab.faults:
                self._world.floor.append(slab)
                self.holding = None
            elif deaths := slab.faults.pop("robot_death", None):
                self.dead_for = deaths[0].fault.duration

    def _grip_moving(self, speed: float) -> SimSlab | None:
        """The slab that the pad seals on, which it does only if it does not slide over it."""
        slab = next((each for each in self._belt if each.covers(self.at.x)), None)
        if slab and abs(speed - self._world.speed_of(slab)) <= SLIDING:
            self.grip(self.at)
        return self.holding

    def grip(self, at: Spot) -> None:
        """Lift the slab at a place.

        The pad seals only if it lies squarely on one slab, and touches no other.
        """
        under = [each for each in self._belt if each.covers(at.x, -PAD)]
        if len(under) == 1 and not self.holding:
            (slab,) = under
            askew = slab.askew_by and abs(slab.skew - at.yaw) > SQUARE
            if askew or abs(at.z - self._settings.belt.height - slab.thickness) > TOUCH:
                return
            if slab.covers(at.x, PAD) and abs(at.y - slab.y) <= max(slab.width / 2 - PAD, 0.01):
                self._world.leave_belt(slab)
                self.holding, slab.picked_as, self._twist = slab, self.slab_id, slab.skew - at.yaw

    def release(self, at: Spot) -> None:
        """Let go of the slab at a place, and add it to the nearest bay's stack."""
        slab, bays = self.holding, self._settings.pallets.bays
        if slab is None:
            return
        along, across = map(float, self._extent(at.yaw))
        box, near = Box("a slab", at.x, at.y, along, across, at.z), np.array([astuple(at)])
        rest = max((each.top for each in self._fixtures(near) if each.overlaps(box)), default=0.0)
        if abs(drop := box.top - slab.thickness - rest) > TOUCH:
            self._mishap(f"a slab was let go {drop:+.3f} m off its stack")
        slab.lies, slab.put_at, self.holding = box, box, None
        bay = 1 + min(range(len(bays)), key=lambda n: math.dist(bays[n], (at.x, at.y)))
        self.stacks[bay].append(slab)

    def _extent(self, yaw: Any) -> tuple[Any, Any]:
        """The size along x and y of the slab that is held, or else of the pad, at each yaw."""
        if (slab := self.holding) is None:
            return 2 * PAD, 2 * PAD
        cos, sin = np.abs(np.cos(yaw + self._twist)), np.abs(np.sin(yaw + self._twist))
        cos, sin = (
            np.where(np.minimum(cos, sin) < SQUARE, each.round(), each) for each in (cos, sin)
        )
        return slab.length * cos + slab.width * sin, slab.length * sin + slab.width * cos

    def _check_ahead(self, path: "_Path") -> None:
        """Look along the rest of a motion for a collision, with the belt going on as it is."""
        times = np.append(np.arange(self._seconds, path.duration, LOOK_EVERY), path.duration)
        way = path.places(times)
        as_seen_from_the_belt = way.copy()
        as_seen_from_the_belt[:, 0] -= self._world.speed * (times - self._seconds)
        hits = [
            *self._collisions(way, self._fixtures(way)),
            *self._collisions(as_seen_from_the_belt, self._on_the_belt()),
        ]
        self._ahead = sorted((float(times[row]), what) for row, what in hits)
        reach = self._extent(way[:, 3])[0] / 2
        if (way[:, 0] - reach).min() < self.space[0] or (way[:, 0] + reach).max() > self.space[1]:
            self._mishap("the gantry left its own space")

    def _check_passing_slabs(self) -> None:
        bottom = self.at.z - (self.holding.thickness if self.holding else 0.0)
        height = self._settings.belt.height
        if any(height + slab.thickness > bottom + TOUCH for slab in self._belt):
            for _, what in self._collisions(np.array([astuple(self.at)]), self._on_the_belt()):
                self._mishap(what)

    def _on_the_belt(self) -> Iterator[Box]:
        """Slabs that a jam has pushed together touch on the belt anyway, which is no collision."""
        height, held = self._settings.belt.height, self.holding
        for slab in self._belt:
            if not (slab.in_hand or (held and (held.disturbed or slab.disturbed))):
                size = (slab.front - slab.back, slab.width, height + slab.thickness)
                yield Box("a slab on the belt", slab.centre, slab.y, *size)

    def _fixtures(self, way: NDArray[np.float64]) -> Iterator[Box]:
        """All that stands still, and that a load could touch at these places."""
        belt, pallets = self._settings.belt, self._settings.pallets
        yield Box("the belt", belt.length / 2, 0.0, belt.length, belt.width, belt.height)
        for each in self.limits.obstacles:
            yield Box("an obstacle", *each)
        low, high = way[:, :2].min(axis=0), way[:, :2].max(axis=0)
        apart = np.maximum(low - self._bays, self._bays - high)
        near = (apart < np.array([pallets.length, pallets.width]) / 2 + self._radius).all(axis=1)
        lowest = way[:, 2].min() - (self.holding.thickness if self.holding else 0.0)
        for bay in np.flatnonzero(near).tolist():
            yield Box("a pallet", *pallets.bays[bay], pallets.length, pallets.width, pallets.deck)
            lying = (slab.lies for slab in self.stacks.get(bay + 1, ()))
            yield from (box for box in lying if box.top > lowest - BELOW)

    @property
    def _radius(self) -> float:
        """How far from the pad's centre anything of it, or of its load, can be."""
        return math.hypot(self.holding.length, self.holding.width) / 2 if self.holding else 2 * PAD

    def _check_limits(self, knots: Sequence[Knot]) -> None:
        """The motion must start here, end at rest, and keep to the top speed and acceleration."""
        limits = self.limits
        if math.dist(knots[0].axes[:3], (self.at.x, self.at.y, self.at.z)) > TOUCH:
            self._mishap("a motion began away from the gantry")
        for before, after in pairwise(knots):
            seconds = after.time - before.time
            mean = [
                (a + b) / 2 * seconds for a, b in zip(before.velocity, after.velocity, strict=True)
            ]
            if math.dist(np.add(before.axes, mean)[:3], after.axes[:3]) > 1e-4:
                self._mishap("the gantry was told to jump")
            if math.hypot(*after.velocity[:3]) > limits.speed * 1.001:
                self._mishap("the gantry was told to go too fast")
            change = math.dist(before.velocity[:3], after.velocity[:3])
            if change > limits.acceleration * 1.001 * seconds or any(knots[-1].velocity):
                self._mishap("the gantry was told to accelerate too hard")

    def _collisions(
        self, way: NDArray[np.float64], fixtures: Iterable[Box]
    ) -> Iterator[tuple[int, str]]:
        """The first of some rows of x, y, z and yaw at which it hits something, and what."""
        if not (boxes := list(fixtures)):
            return
        x, y, length, width, top = np.array([box[1:] for box in boxes]).T[:, :, None]
        along, across = self._extent(way[:, 3])
        bottom = way[:, 2] - (self.holding.thickness if self.holding else 0.0)
        hits = top > bottom + TOUCH
        hits &= np.abs(x - way[:, 0]) < (length + along) / 2 - 0.001
        hits &= np.abs(y - way[:, 1]) < (width + across) / 2 - 0.001
        if hits.any():
            row = int(hits.any(axis=0).argmax())
            mover, struck = "a slab" if self.holding else "the gripper", hits[:, row].argmax()
            yield row, f"{mover} was driven into {boxes[struck].name}"

    def _mishap(self, what: str) -> None:
        if len(self.mishaps) < 100:
            self.mishaps.append(f"{what} while {self.slab_id or 'nothing'} was being placed")


class _Path:
    """Where the axes are at any time, if the acceleration is even from each knot to the next."""

    def __init__(self, knots: Sequence[Knot]) -> None:
        self._times, self._axes, self._speeds = (
            np.array([getattr(knot, name) for knot in knots]) for name in vars(knots[0])
        )
        self._rates = np.diff(self._speeds, axis=0) / np.diff(self._times)[:, None]
        self._rows = [each.tolist() for each in (self._axes, self._speeds, self._rates)]
        self._starts, self.duration = self._times[1:-1].tolist(), knots[-1].time

    def places(self, times: NDArray[np.float64]) -> NDArray[np.float64]:
        """A row of x, y, z and yaw for each of these times."""
        last = np.searchsorted(self._starts, times)
        since = (times - self._times[last])[:, None]
        return self._axes[last] + self._speeds[last] * since + self._rates[last] * since**2 / 2

    def at(self, time: float) -> tuple[Spot, float]:
        """The place at one time, and the speed along x."""
        time = min(time, self.duration)
        last = bisect_left(self._starts, time)
        since = time - (self._starts[last - 1] if last else 0.0)
        axes, speeds, rates = (rows[last] for rows in self._rows)
        moved = zip(axes, speeds, rates, strict=True)
        spot = Spot(*[x + (speed + rate * since / 2) * since for x, speed, rate in moved])
        return spot, speeds[0] + rates[0] * since
