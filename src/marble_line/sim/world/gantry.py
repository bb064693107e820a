"""The mechanics of a simulated palletizer: three axes, a turning vacuum pad, and what it can hit.

It moves where it is told. The pad is taken to centre each slab that it lifts.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import astuple
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from marble_line.bringup.settings import Settings
from marble_line.devices.motion import Knot
from marble_line.devices.protocols import Spot
from marble_line.sim.world.slab import Box, SimSlab

CLEARANCE = 0.1  # of the resting pad, above the belt's slabs and the tallest stack
PAD = 0.05  # half the vacuum pad, all of which must be on one slab
LOOK_EVERY = 0.01  # s of a motion, for a collision
SQUARE = 0.06  # rad within which a slab counts as square to the line
STILL = 0.01  # m/s
TOUCH = 0.0025  # m by which two things may seem to overlap, or to be apart, and be touching


class Gantry:
    """The simulated machine, which notes every collision and bad release in `mishaps`."""

    def __init__(
        self, settings: Settings, belt: list[SimSlab], floor: list[SimSlab], thickest: float
    ) -> None:
        """`thickest` is the greatest thickness of any slab that it will have to carry."""
        self.holding: SimSlab | None = None
        self.stacks: defaultdict[int, list[SimSlab]] = defaultdict(list)
        self.mishaps: list[str] = []  # what would have broken stone or steel
        self.powered = True
        self.picks = 0
        self.slab_id = ""  # the ID of the slab that the line believes it is placing
        self._settings = settings
        self._belt = belt
        self._floor = floor
        tallest = settings.pallets.deck + settings.pallets.max_height
        self.rest_height = max(settings.belt.height, tallest) + thickest + CLEARANCE
        self.at = Spot(settings.layout.pick, 0.0, self.rest_height)
        self._path: Sequence[Knot] | None = None
        self._vacuum: bool | None = None  # the change that the valve is about to make
        self._seconds = 0.0  # since the motion began
        self._twist = 0.0  # of the held slab against the pad

    @property
    def moving(self) -> bool:
        """Whether a move is under way."""
        return self._path is not None

    def move(self, knots: Sequence[Knot]) -> None:
        """Set off through the knots of a motion."""
        self._check_limits(knots)
        way = _places(knots, np.append(np.arange(0, knots[-1].time, LOOK_EVERY), knots[-1].time))
        self._check_way(way, self._fixtures(way))
        self._path, self._seconds = knots, 0.0

    def halt(self) -> None:
        """Stop where it is."""
        self._path = None

    def switch_vacuum(self, on: bool) -> None:
        """Grip or release at the next step."""
        self._vacuum = on

    def step(self, seconds: float, belt_speed: float) -> None:
        """Let `seconds` pass. `belt_speed` is in m/s."""
        if self._vacuum is not None:
            on, self._vacuum = self._vacuum, None
            if on and belt_speed > STILL:
                self._mishap("the belt moved under the gripper")
            (self.grip if on else self.release)(self.at)
        if (
            belt_speed > STILL
            and self.at.z < self.rest_height - TOUCH
            and abs(self.at.y) < self._settings.belt.width
        ):
            self._check_way(np.array([astuple(self.at)]), self._on_the_belt())
        if self._path:
            self._seconds += seconds
            self.at = Spot(*_places(self._path, np.array([self._seconds]))[0].tolist())
            if self._seconds >= self._path[-1].time:
                self._path = None
            slab = self.holding
            if (
                slab
                and "dropped_slab" in slab.faults
                and abs(self.at.y) > self._settings.belt.width / 2
            ):
                self._floor.append(slab)
                self.holding = None

    def grip(self, at: Spot) -> None:
        """Lift the slab at a place.

        The pad seals only if it lies on one slab, and touches no other.
        """
        under = [each for each in self._belt if each.covers(at.x, -PAD)]
        if len(under) == 1 and not self.holding:
            (slab,) = under
            if abs(at.z - self._settings.belt.height - slab.thickness) > TOUCH:
                return
            if slab.covers(at.x, PAD) and abs(at.y - slab.y) <= max(slab.width / 2 - PAD, 0.01):
                self._belt.remove(slab)
                self.picks += 1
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

    def _on_the_belt(self) -> Iterator[Box]:
        height = self._settings.belt.height
        for slab in self._belt:
            if not slab.in_hand:
                size = (slab.length, slab.width, height + slab.thickness)
                yield Box("a slab on the belt", slab.centre, slab.y, *size)

    def _fixtures(self, way: NDArray[np.float64]) -> Iterator[Box]:
        """All that a load could touch at these places."""
        belt, pallets = self._settings.belt, self._settings.pallets
        yield Box("the belt", belt.length / 2, 0.0, belt.length, belt.width, belt.height)
        yield from self._on_the_belt()
        for each in self._settings.devices.robot.obstacles:
            yield Box("an obstacle", *each)
        apart = np.linalg.norm(np.array(pallets.bays)[:, None] - way[:, :2], axis=2).min(axis=1)
        for bay in np.flatnonzero(apart < math.hypot(pallets.length, pallets.width)).tolist():
            yield Box("a pallet", *pallets.bays[bay], pallets.length, pallets.width, pallets.deck)
            yield from (slab.lies for slab in self.stacks.get(bay + 1, ()))

    def _check_limits(self, knots: Sequence[Knot]) -> None:
        """The motion must start here, end at rest, and keep to the top speed and acceleration."""
        limits = self._settings.devices.robot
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

    def _check_way(self, way: NDArray[np.float64], fixtures: Iterable[Box]) -> None:
        """Look for a collision at each of some places, given as rows of x, y, z and yaw."""
        if not (boxes := list(fixtures)):
            return
        x, y, length, width, top = np.array([box[1:] for box in boxes]).T[:, :, None]
        along, across = self._extent(way[:, 3])
        bottom = way[:, 2] - (self.holding.thickness if self.holding else 0.0)
        hits = top > bottom + TOUCH
        hits &= np.abs(x - way[:, 0]) < (length + along) / 2 - 0.001
        hits &= np.abs(y - way[:, 1]) < (width + across) / 2 - 0.001
        if hits.any():
            first = boxes[hits[:, hits.any(axis=0).argmax()].argmax()]
            self._mishap(
                f"{'a slab' if self.holding else 'the gripper'} was driven into {first.name}"
            )

    def _mishap(self, what: str) -> None:
        if len(self.mishaps) < 100:
            self.mishaps.append(f"{what} while {self.slab_id or 'nothing'} was being placed")


def _places(knots: Sequence[Knot], times: NDArray[np.float64]) -> NDArray[np.float64]:
    """The axes at these times, if the acceleration is even from each knot to the next."""
    at, axes, speeds = (np.array([getattr(k, name) for k in knots]) for name in vars(knots[0]))
    last = np.clip(np.searchsorted(at, times) - 1, 0, len(at) - 2)
    since = (np.minimum(times, at[-1]) - at[last])[:, None]
    rates = (speeds[last + 1] - speeds[last]) / (at[last + 1] - at[last])[:, None]
    return axes[last] + speeds[last] * since + rates * since**2 / 2
