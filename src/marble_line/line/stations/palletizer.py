"""The palletizer: picks and places where it is told, one slab at a time."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import cast

from marble_line.devices.protocols import (
    BeltFollowingRobot,
    DeviceError,
    Placement,
    Progress,
    Robot,
    RobotStatus,
)
from marble_line.line.messages import BeltState, Command, CommandResult, GripperState, Message, Task
from marble_line.line.outlets import PALLETIZER, numbered
from marble_line.line.settings import LineSettings
from marble_line.line.stations.base import DeviceStation, Station
from marble_line.line.timing import STALE, PeriodicTimer

POLL = 0.05
BACKLOG = 1.0  # s that the commands which queued up for a frozen node may take to arrive


@dataclass
class ActivePlacement:
    """The placement that the robot is working on, and the steady time by which it must end."""

    command: Command
    deadline: float
    progress: Progress = Progress.PICKING


class Palletizer(DeviceStation[Robot]):
    """Starts each placement on the robot, and reports its progress until it ends."""

    subscribes = (Command, BeltState)
    publishes = (*Station.publishes, GripperState)

    def __init__(self, settings: LineSettings, robot: Robot, boot: str, number: int = 1) -> None:
        """`number` says which of the line's robots this is."""
        super().__init__(robot, boot)
        self.name, self._number = numbered(PALLETIZER, number), number
        self._timeout = settings.pallets.timeout
        self._polls = PeriodicTimer(POLL)
        self._job: ActivePlacement | None = None
        self._newest: dict[str, int] = {}  # the highest command number of each run
        self._silence = settings.line.silence
        self._stepped = float("inf")
        self._woke = float("-inf")

    def step(self, now: float, inbox: Sequence[Message]) -> list[Message]:
        if now - self._stepped > self._silence:
            self._woke = now
        self._stepped = now
        return super().step(now, inbox)

    def receive(self, message: Message, now: float) -> None:
        """Take one message.

        An old command, such as one played from a bag, never moves the robot again.
        """
        if isinstance(message, Command) and message.boot == self.boot:
            run, _, count = message.number.partition(".")
            number = int(count) if count.isdecimal() else 0
            if number <= self._newest.get(run, 0) and not self.knows(message.number):
                self.answer(CommandResult(message.number, "out of date", progress=Progress.REFUSED))
                return
            self._newest[run] = max(number, self._newest.get(run, 0))
        super().receive(message, now)

    def knows(self, number: str) -> bool:
        return super().knows(number) or bool(self._job and self._job.command.number == number)

    def execute(self, command: Command, now: float) -> CommandResult | None:
        if command.task == Task.CANCEL:
            self._give_up("cancelled")
            return CommandResult(command.number)
        if self._job:
            if self._job.command.number == command.number:
                return None
            return CommandResult(command.number, "still placing", progress=Progress.REFUSED)
        if self.problem:
            return CommandResult(command.number, self.problem, progress=Progress.REFUSED)
        if 0 <= now - self._woke < BACKLOG:  # the line has given up, and a person may be there
            return CommandResult(command.number, "out of date", progress=Progress.REFUSED)
        if command.task == Task.PARK:
            cast(BeltFollowingRobot, self.device).park(command.placement)
        elif placement := self._as_of_now(command, now):
            self.device.start(placement)
        else:
            return CommandResult(command.number, "the belt is not heard", progress=Progress.REFUSED)
        self._job = ActivePlacement(command, now + self._timeout)
        return None

    def _as_of_now(self, command: Command, now: float) -> Placement | None:
        """The placement, with a moving slab where the belt has brought it since the command."""
        job = command.placement
        if not job.belt_speed:
            return job
        if self.belt is None or now - self.belt.stamp > STALE:
            return None
        travel = self.belt.position_at(now) - command.earliest
        return replace(job, pick=replace(job.pick, x=job.pick.x + travel))

    def work(self, now: float) -> None:
        if self._job is None:
            super().work(now)
        elif now > self._job.deadline:
            self._give_up(f"not finished after {self._timeout:g} s")
        elif self._polls.due(now):
            try:
                self._follow(self._job, self.device.poll(), now)
            except DeviceError as error:
                self._give_up(str(error))

    def _follow(self, job: ActivePlacement, status: RobotStatus, now: float) -> None:
        if status.tool:
            carried = job.command.slab_id if status.progress == Progress.CARRYING else ""
            self.outbox.append(GripperState(now, status.tool, carried, self._number))
        result = CommandResult(job.command.number, status.reason, progress=status.progress)
        if status.progress.final:
            self._job = None
            self.answer(result)
        elif status.progress != job.progress:
            job.progress = status.progress
            self.outbox.append(result)

    def _give_up(self, reason: str) -> None:
        job, self._job = self._job, None
        if job is None:
            return
        try:
            self.device.cancel()
        except DeviceError as error:
            reason += f"; {error}"
        self.answer(CommandResult(job.command.number, reason, progress=Progress.FAILED))

    def reset(self) -> None:
        super().reset()
        if self._job is None:
            self.device.reset()

    def close(self) -> None:
        self._give_up("the palletizer node is shutting down")
        super().close()
