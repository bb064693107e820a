"""The mechanics of a simulated palletizer: three axes, a turning vacuum pad, and what it can hit.

It moves where it is told. The pad is taken to centre each slab that it lifts.
"""

import math
from collections import defaultdict
from collections.abc import Iterator

from marble_line.bringup.settings import Settings
from marble_line.devices.protocols import Spot
from marble_line.sim.world.slab import Box, SimSlab

CLEARANCE = 0.1  # of the resting pad, above the belt's slabs and the tallest stack
PAD = 0.05  # half the vacuum pad, all of which must be on one slab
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
        self.slab_id = ""  # the ID of the slab that the line believes it is placing
        self._settings = settings
        self._belt = belt
        self._floor = floor
        tallest = settings.pallets.deck + settings.pallets.max_height
        self.rest_height = max(settings.belt.height, tallest) + thickest + CLEARANCE
        self.at = Spot(settings.layout.pick, 0.0, self.rest_height)
        self._path: Iterator[Spot] | None = None
        self._vacuum: bool | None = None  # the change that the valve is about to make
        self._seconds = 0.0
        self._twist = 0.0  # of the held slab against the pad

    @property
    def moving(self) -> bool:
        """Whether a move is under way."""
        return self._path is not None

    def move(self, goal: Spot) -> None:
        """Set off towards `goal` in a straight line."""
        self._check_way(goal)
        self._path = self._travel(goal)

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
        if self._path:
            self._seconds = seconds
            self.at = next(self._path)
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
                self.holding, slab.picked_as, self._twist = slab, self.slab_id, slab.skew - at.yaw

    def release(self, at: Spot) -> None:
        """Let go of the slab at a place, and add it to the nearest bay's stack."""
        slab, bays = self.holding, self._settings.pallets.bays
        if slab is None:
            return
        box = self._load(at)
        rest = max((each.top for each in self._fixtures(at) if each.overlaps(box)), default=0.0)
        if abs(drop := box.top - slab.thickness - rest) > TOUCH:
            self._mishap(f"a slab was let go {drop:+.3f} m off its stack")
        slab.lies, slab.put_at, self.holding = box, box, None
        bay = 1 + min(range(len(bays)), key=lambda n: math.dist(bays[n], (at.x, at.y)))
        self.stacks[bay].append(slab)

    def _load(self, at: Spot) -> Box:
        """What hangs lowest: the slab that is held, or else the pad."""
        if (slab := self.holding) is None:
            return Box("the gripper", at.x, at.y, 2 * PAD, 2 * PAD, at.z)
        crosswise = round((at.yaw + self._twist) / (math.pi / 2)) % 2
        sides = (slab.width, slab.length) if crosswise else (slab.length, slab.width)
        return Box("a slab", at.x, at.y, *sides, at.z)

    def _fixtures(self, place: Spot) -> Iterator[Box]:
        """All that a load at this place could touch."""
        belt, pallets = self._settings.belt, self._settings.pallets
        reach = math.hypot(pallets.length, pallets.width)
        yield Box("the belt", belt.length / 2, 0.0, belt.length, belt.width, belt.height)
        for slab in self._belt:
            if not slab.in_hand:
                top = belt.height + slab.thickness
                yield Box("a slab on the belt", slab.centre, slab.y, slab.length, slab.width, top)
        for bay, (x, y) in enumerate(pallets.bays, 1):
            if math.dist((x, y), (place.x, place.y)) < reach:
                yield Box("a pallet", x, y, pallets.length, pallets.width, pallets.deck)
                yield from (slab.lies for slab in self.stacks.get(bay, ()))

    def _check_way(self, goal: Spot) -> None:
        """Look for a collision every 5 cm of the way, and at its end."""
        start, below = self.at, self.holding.thickness if self.holding else 0.0
        across = math.dist((start.x, start.y), (goal.x, goal.y))
        if (goal.z if across < TOUCH else min(start.z, goal.z)) >= self.rest_height - TOUCH:
            return
        count = int(across / 0.05) + 1
        for step in range(1, count + 1):
            load = self._load(place := _between(start, goal, step / count))
            for each in self._fixtures(place):
                if each.top > load.top - below + TOUCH and each.overlaps(load):
                    self._mishap(f"{load.name} was driven into {each.name}")
                    return

    def _travel(self, goal: Spot) -> Iterator[Spot]:
        """In a straight line, within the limits of speed and acceleration."""
        start, limits = self.at, self._settings.devices.robot
        distance = max(math.dist((start.x, start.y, start.z), (goal.x, goal.y, goal.z)), 1e-6)
        peak = min(limits.speed, math.sqrt(distance * limits.acceleration))
        ramp = peak / limits.acceleration
        total, elapsed = distance / peak + ramp, self._seconds
        while elapsed < total:
            speeding, slowing = min(elapsed, ramp), max(0.0, elapsed - (total - ramp))
            done = (speeding**2 - slowing**2) / (2 * ramp) + elapsed - speeding
            yield _between(start, goal, done * peak / distance)
            elapsed += self._seconds
        self._path = None
        yield goal

    def _mishap(self, what: str) -> None:
        if len(self.mishaps) < 100:
            self.mishaps.append(f"{what} while {self.slab_id or 'nothing'} was being placed")


def _between(start: Spot, goal: Spot, share: float) -> Spot:
    pairs = zip(vars(start).values(), vars(goal).values(), strict=True)
    return Spot(*(a + (b - a) * share for a, b in pairs))
