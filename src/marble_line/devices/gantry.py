"""A placement by a gantry with a vacuum gripper, whatever controls its axes."""

import math
import time
from abc import ABC, abstractmethod
from collections.abc import Generator
from contextlib import suppress
from dataclasses import dataclass, replace

from marble_line.devices.gantry_path import CLEARANCE, Corner, path_at_height, path_over
from marble_line.devices.motion import Motion
from marble_line.devices.protocols import (
    DeviceError,
    Obstacle,
    Placement,
    Progress,
    RobotStatus,
    Spot,
)
from marble_line.devices.settings import RobotSettings

#: How near counts as there, in metres and radians.
NEAR = 0.002
#: An empty gripper that is this near to being over its goal goes straight to it, in metres.
ALREADY_ABOVE = 0.05
#: The side of the square that the empty gripper is taken to fill, in metres.
GRIPPER = 0.3
#: A gantry that cannot turn a slab still places one that lies this far askew, in radians.
SKEW = 0.1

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

    It checks its position and its vacuum at every step. A driver supplies the abstract methods.
    """

    def __init__(self, settings: RobotSettings) -> None:
        self.settings = settings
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
        self._steps, self._status = None, RobotStatus(Progress.PICKING)
        try:
            self._require_possible(placement)
            self.check()
            self.require_ready_to_move()
        except DeviceError as error:
            self._status = RobotStatus(Progress.REFUSED, str(error))
            return
        self._steps = self._place(placement)
        next(self._steps)

    def poll(self) -> RobotStatus:
        if not self._steps:
            return self._status
        try:
            state = self.state()
            self._tool = self._spot(state)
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
        lowest = max(
            lowest, *(each.spot.z for each in self._path(job.pick, job.place, job, loaded=True))
        )
        if self.settings.travel_height < lowest - 1e-9:
            raise DeviceError(f"robot.travel_height must be at least {lowest:.2f} m")
        turn = math.remainder(job.place.yaw - job.pick.yaw, math.pi)
        if abs(turn) > SKEW and not self.settings.turns:
            raise DeviceError(f"the gantry cannot turn the slab by {math.degrees(turn):.0f}°")

    def _place(self, job: Placement) -> Steps:
        yield
        yield from self._go(self._path(self._tool, job.pick, job))
        if not (yield from self._switch_vacuum(True)):
            yield from self._switch_vacuum(False)
            yield from self._go(self._path(job.pick, self._waiting_place(job), job))
            self._status = RobotStatus(Progress.NO_GRIP, "no vacuum on the slab")
            return
        yield from self._go(self._path(job.pick, job.place, job, loaded=True), holding=True)
        if not (yield from self._switch_vacuum(False)):
            raise DeviceError("the gripper does not let go of the slab")
        yield from self._go(self._path(job.place, self._waiting_place(job), job))
        self._status = RobotStatus(Progress.PLACED)

    def _path(self, start: Spot, end: Spot, job: Placement, loaded: bool = False) -> list[Corner]:
        is_above = math.dist((start.x, start.y), (end.x, end.y)) < ALREADY_ABOVE
        if is_above and not loaded:
            return [Corner(start), Corner(end)]
        if is_above or self.settings.lift == "full" or not job.obstacles:
            return path_at_height(start, end, self.settings.travel_height)
        load = (job.length, job.width, job.thickness) if loaded else (GRIPPER, GRIPPER, 0.0)
        obstacles = [*job.obstacles, *(Obstacle(*each) for each in self.settings.obstacles)]
        return path_over(start, end, load, obstacles, self.settings.travel_height)

    def _waiting_place(self, job: Placement) -> Spot:
        """Above the pick point, where the next slab passes under the gripper."""
        if self.settings.lift == "full" or not job.obstacles:
            return replace(job.pick, z=self.settings.travel_height)
        return replace(job.pick, z=job.pick.z - job.thickness + self.settings.waiting_height)

    def _go(self, path: list[Corner], holding: bool = False) -> Steps:
        """With a slab, the belt is free once the gantry is past the end of its first lift."""
        corners = [self._axes(corner.spot) for corner in path]
        if all(math.dist(corner, corners[0]) <= NEAR for corner in corners):
            return
        spares = [corner.spare for corner in path]
        limits = self.settings.speed, self.settings.acceleration
        self.move(Motion.through(list(zip(corners, spares, strict=True)), *limits))
        lift = next(filter(None, (math.dist(corner[:3], corners[0][:3]) for corner in corners)), 0)
        while True:
            state = yield
            if state.holding != holding:
                raise DeviceError(
                    "the slab was dropped" if holding else "something is stuck to the gripper"
                )
            if holding and math.dist(state.axes[:3], corners[0][:3]) >= lift:
                self._status = RobotStatus(Progress.CARRYING)
            if not state.moving and math.dist(state.axes, corners[-1]) <= NEAR:
                return

    def _switch_vacuum(self, on: bool) -> Generator[None, GantryState, bool]:
        """Whether the vacuum switch followed in time."""
        self.vacuum(on)
        deadline = self.now() + self.settings.grip_time
        while (yield).holding != on:
            if self.now() > deadline:
                return False
        return True

    def _axes(self, spot: Spot) -> tuple[float, ...]:
        x, y, z = self.settings.origin
        return (spot.x - x, spot.y - y, spot.z - z, spot.yaw)[: 3 + self.settings.turns]

    def _spot(self, state: GantryState) -> Spot:
        zeros = (*self.settings.origin, 0.0)
        return Spot(*(axis + zero for axis, zero in zip(state.axes, zeros, strict=False)))
