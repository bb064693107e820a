"""What every station has in common: messages and a time go in, messages come out."""

from collections import deque
from collections.abc import Sequence
from typing import ClassVar, Generic, TypeVar

from marble_line.devices.protocols import Device, DeviceError
from marble_line.line.messages import (
    BeltState,
    Command,
    CommandResult,
    Message,
    StationStatus,
    Task,
)
from marble_line.line.timing import CHECK_EVERY, STALE, PeriodicTimer

HEARTBEAT = 0.5
#: A command that is not repeated within this time is dropped, so none outlives its sender.
LEASE = 2.5

D = TypeVar("D", bound=Device)


class Station:
    """Carries out the conveyor's commands, each once, and says whether it is ready."""

    name: str
    subscribes: ClassVar[tuple[type, ...]] = (Command,)
    publishes: ClassVar[tuple[type, ...]] = (StationStatus, CommandResult)

    def __init__(self, boot: str) -> None:
        self.boot = boot
        self.problem = ""
        self.warning = ""
        self.model_digest = ""
        self.model_lineage = ""
        self.job_id = ""
        self.belt: BeltState | None = None
        self.outbox: list[Message] = []
        self._leases: dict[str, tuple[Command, float]] = {}
        self._answered: deque[CommandResult] = deque(maxlen=32)
        self._heartbeat = PeriodicTimer(HEARTBEAT)
        self._told = ("", "", "", "", "")

    def step(self, now: float, inbox: Sequence[Message]) -> list[Message]:
        """Handle the inbox and any commands that are due at the steady time `now`.

        Return what to publish.
        """
        for message in inbox:
            self.receive(message, now)
        for command, expiry in list(self._leases.values()):
            if now > expiry:
                del self._leases[command.number]
            elif result := self._attempt(command, now):
                self.answer(result)
        self.work(now)
        status = (self.problem, self.warning, self.model_digest, self.model_lineage, self.job_id)
        if self._heartbeat.due(now) or status != self._told:
            self._told = status
            self.outbox.append(StationStatus(now, self.name, self.boot, *status))
        said, self.outbox = self.outbox, []
        return said

    def receive(self, message: Message, now: float) -> None:
        """Take one message.

        A repeated command gets its earlier answer, and is not carried out again.
        """
        if isinstance(message, BeltState):
            self.belt = message
        elif isinstance(message, Command) and message.boot == self.boot:
            known = [result for result in self._answered if result.number == message.number]
            if known:
                self.outbox += known
            elif message.station == self.name:
                self._leases[message.number] = (message, now + LEASE)

    def knows(self, number: str) -> bool:
        """Whether this command is waiting its turn, or was answered lately."""
        return number in self._leases or any(each.number == number for each in self._answered)

    def answer(self, result: CommandResult) -> None:
        """Send a command's final result, and remember it in case the command is repeated."""
        self._leases.pop(result.number, None)
        self._answered.append(result)
        self.outbox.append(result)

    def _attempt(self, command: Command, now: float) -> CommandResult | None:
        try:
            if command.task == Task.RESET:
                self.reset()
                return CommandResult(command.number)
            return self.execute(command, now)
        except DeviceError as error:
            return CommandResult(command.number, str(error))

    def reached(self, command: Command, now: float) -> bool:
        """Whether the belt is where `command` is to be carried out."""
        if self.belt is None or now - self.belt.stamp > STALE:
            return False
        position = self.belt.position_at(now)
        if position > command.latest:
            raise DeviceError(f"the slab had already passed the {self.name}")
        return position >= command.earliest

    def execute(self, command: Command, now: float) -> CommandResult | None:
        """Carry out a command and return its result, or return None if it is not time yet."""
        return None

    def work(self, now: float) -> None:
        """Do the station's periodic work, such as reading or checking its device."""

    def reset(self) -> None:
        """Get ready again, after the operator has dealt with whatever was wrong."""

    def close(self) -> None:
        """Let go of the device."""


class DeviceStation(Station, Generic[D]):
    """A station that is ready when its device is."""

    def __init__(self, device: D, boot: str) -> None:
        super().__init__(boot)
        self.device = device
        self.checks = PeriodicTimer(CHECK_EVERY)

    def work(self, now: float) -> None:
        if self.checks.due(now):
            try:
                self.check()
                self.problem = ""
            except DeviceError as error:
                self.problem = str(error)

    def check(self) -> None:
        """Raise `DeviceError` unless the station is ready for a command."""
        self.device.check()

    def answer(self, result: CommandResult) -> None:
        super().answer(result)
        if result.problem:
            self.checks.expire_now()

    def reset(self) -> None:
        self.checks.expire_now()

    def close(self) -> None:
        self.device.close()
