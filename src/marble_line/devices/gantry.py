"""A placement by a gantry with a vacuum gripper, whatever controls its axes."""

import math
import time
from abc import ABC, abstractmethod
from collections.abc import Generator
from contextlib import suppress
from dataclasses import dataclass, replace

from marble_line.devices.gantry_path import CLEARANCE, Corner
from marble_line.devices.gantry_planner import NEAR, GantryPlanner
from marble_line.devices.motion import Motion
from marble_line.devices.protocols import (
    DeviceError,
    Placement,
    Progress,
    RobotStatus,
    Spot,
)
from marble_line.devices.settings import RobotSettings

#: A gantry that cannot turn a slab still places one that lies this far askew, in radians.
SKEW = 0.1
#: The vacuum is switched on this long before the pad lands on a moving slab, in seconds.
VACUUM_EARLY = 0.2

HOLDS_A_SLAB = "the gripper holds a slab; support it, vent the vacuum and take it off"

#: Each step yields until the next poll, and is then given the gantry's state.
Steps = Generator[None, "GantryState", None]


@dataclass(frozen=True)
class GantryState:
    """The position of a gantry's axes in metres and radians, and the state of its vacuum switch."""

    axes: tuple[float, ...]  # x, y, z and perhaps yaw, from the gantry's own zero
    holding: bool
    moving: bool  # as far as the controller says


class Gantry(ABC):
    """Picks a slab, places it, and returns to wait above the pick point.

    One that follows the belt stays at the stack until it is given a slab, or is told to park.
    It checks its position and its vacuum at every step. A driver supplies the abstract methods.
    """

    def __init__(self, settings: RobotSettings) -> None:
        self.settings = settings
        self._planner = GantryPlanner(settings)
        self._steps: Steps | None = None
        self._status = RobotStatus(Progress.UNKNOWN)
        self._tool = Spot()
        self.failure = ""  # until the operator resets

    @abstractmethod
    def state(self) -> GantryState:
        """Where the gantry is; raises `DeviceError` if it cannot move."""

    @abstractmethod
    def move(self, motion: Motion) -> None:
        """Begin a motion that starts where the gantry is, and return at once."""

    @abstractmethod
    def halt(self) -> None:
        """Stop moving, and leave the vacuum as it is."""

    @abstractmethod
    def vacuum(self, on: bool) -> None:
        """Open or close the vacuum valve."""

    def require_ready_to_move(self) -> None:  # noqa: B027
        """Raise `DeviceError` if a sound gantry still needs an operator's reset before it moves."""

    def now(self) -> float:
        """Steady time, in seconds."""
        return time.monotonic()

    def check(self) -> None:
        self._require_free()
        if self.failure:
            raise DeviceError(f"the gantry stopped: {self.failure}; clear the area, then reset")

    def start(self, placement: Placement) -> None:
        if placement.belt_speed:
            self._begin(self._place_from_moving_belt(placement, self.now()), placement)
        else:
            self._begin(self._place(placement), placement)

    def park(self, placement: Placement) -> None:
        self._begin(self._come_back(placement))

    def _begin(self, steps: Steps, job: Placement | None = None) -> None:
        self._steps, self._status = None, RobotStatus(Progress.PICKING)
        try:
            if job:
                self._require_possible(job)
            self.check()
            self.require_ready_to_move()
        except DeviceError as error:
            self._status = RobotStatus(Progress.REFUSED, str(error))
            return
        self._steps = steps
        next(steps)

    def poll(self) -> RobotStatus:
        if not self._steps:
            return self._status
        try:
            state = self.state()
            self._tool = self._planner.spot(state.axes)
            self._steps.send(state)
        except StopIteration:
            self._steps = None
        except DeviceError as error:
            self._fail(str(error))
            with suppress(DeviceError):  # out of reach, it stops at the end of its one move
                self.halt()
        return replace(self._status, tool=self._tool)

    def cancel(self) -> None:
        if self._steps:
            self._fail("cancelled")
        self.halt()

    def reset(self) -> None:
        self._require_free()  # so that no slab is ever let go in mid-air
        self.vacuum(False)
        self.failure = ""

    def _fail(self, reason: str) -> None:
        self._steps, self._status, self.failure = None, RobotStatus(Progress.FAILED, reason), reason

    def _require_free(self) -> None:
        state = self.state()
        if state.holding:
            raise DeviceError(HOLDS_A_SLAB)
        if state.moving:
            raise DeviceError("the gantry is still moving; wait for it to stop")

    def _require_possible(self, job: Placement) -> None:
        lowest = max(job.pick.z, job.place.z) + job.thickness + CLEARANCE
        pick = replace(job.pick, x=max(job.pick.x, job.pick_from))
        path = self._planner.path(pick, job.place, job, loaded=True)
        lowest = max(lowest, *(each.spot.z for each in path))
        if self.settings.travel_height < lowest - 1e-9:
            raise DeviceError(f"robot.travel_height must be at least {lowest:.2f} m")
        turn = math.remainder(job.place.yaw - job.pick.yaw, math.pi)
        if abs(turn) > SKEW and not self.settings.turns:
            raise DeviceError(f"the gantry cannot turn the slab by {math.degrees(turn):.0f}°")

    def _place(self, job: Placement) -> Steps:
        yield
        planner = self._planner
        yield from self._go(planner.path(self._tool, job.pick, job))
        if not (yield from self._switch_vacuum(True)):
            yield from self._switch_vacuum(False)
            yield from self._go(planner.path(job.pick, planner.waiting_place(job), job))
            self._status = RobotStatus(Progress.NO_GRIP, "no vacuum on the slab")
            return
        yield from self._go(planner.path(job.pick, job.place, job, loaded=True), holding=True)
        yield from self._let_go()
        if not job.pick_to:  # one that follows the belt goes from here to its next slab
            yield from self._go(planner.path(job.place, planner.waiting_place(job), job))
        self._status = RobotStatus(Progress.PLACED)

    def _place_from_moving_belt(self, job: Placement, began: float) -> Steps:
        """The motion does not wait for the vacuum, so it is stopped if the lift brings nothing."""
        yield
        planned = self.now()
        try:
            pick = self._planner.moving_pick(self._tool, job, planned - began)
        except DeviceError as error:
            self._status = RobotStatus(Progress.REFUSED, str(error))
            return
        self.move(pick.motion)
        while self.now() - planned < pick.touches - VACUUM_EARLY:
            _require_holding((yield), False)
        self.vacuum(True)
        state = yield
        while self.now() - planned < pick.clear:
            state = yield
        if not state.holding:
            self.halt()
            while (yield).moving:
                pass
            if not (yield from self._switch_vacuum(False)):
                raise DeviceError("something is stuck to the gripper")
            self._status = RobotStatus(Progress.NO_GRIP, "no vacuum on the slab")
            return
        self._status = RobotStatus(Progress.CARRYING)
        yield from self._follow(pick.motion, holding=True, lift=0.0)
        yield from self._let_go()
        self._status = RobotStatus(Progress.PLACED)

    def _come_back(self, job: Placement) -> Steps:
        yield
        yield from self._go(self._planner.path(self._tool, self._planner.waiting_place(job), job))
        self._status = RobotStatus(Progress.PLACED)

    def _go(self, path: list[Corner], holding: bool = False) -> Steps:
        """With a slab, the belt is free once the gantry is past the end of its first lift."""
        motion = self._planner.motion(path)
        if motion.duration:
            self.move(motion)
            start, *corners = (self._planner.axes(corner.spot)[:3] for corner in path)
            lift = next(filter(None, (math.dist(corner, start) for corner in corners)), 0)
            yield from self._follow(motion, holding, lift)

    def _follow(self, motion: Motion, holding: bool, lift: float) -> Steps:
        while True:
            state = yield
            _require_holding(state, holding)
            if holding and math.dist(state.axes[:3], motion.knots[0].axes[:3]) >= lift:
                self._status = RobotStatus(Progress.CARRYING)
            if not state.moving and math.dist(state.axes, motion.end) <= NEAR:
                return

    def _let_go(self) -> Steps:
        if not (yield from self._switch_vacuum(False)):
            raise DeviceError("the gripper does not let go of the slab")

    def _switch_vacuum(self, on: bool) -> Generator[None, GantryState, bool]:
        """Whether the vacuum switch followed in time."""
        self.vacuum(on)
        deadline = self.now() + self.settings.grip_time
        while (yield).holding != on:
            if self.now() > deadline:
                return False
        return True


def _require_holding(state: GantryState, holding: bool) -> None:
    if state.holding != holding:
        raise DeviceError(
            "the slab was dropped" if holding else "something is stuck to the gripper"
        )
