"""The controller's link to the other stations: their status, and the commands sent to them."""

import itertools
from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace

from marble_line.line.controller.machine.alarms import AlarmType
from marble_line.line.messages import (
    DESK_PRINTER,
    RECORDER,
    Alarm,
    Command,
    CommandResult,
    Message,
    StationStatus,
    Task,
)
from marble_line.line.settings import LineSettings

REPEAT = 0.9


#: These act on a slab where it lies, so they are repeated only while the line produces.
_ON_THE_BELT = (Task.CAPTURE, Task.LABEL, Task.SCAN, Task.DIVERT)
_LOADS_A_MODEL = (Task.LOAD_MODEL, Task.RECOGNISE)


@dataclass
class PendingCommand:
    """A command that has not been answered, and the function to call with its result."""

    command: Command
    then: Callable[[CommandResult], None]
    sent: float = float("-inf")


class StationClient:
    """Numbers each command and repeats it until it is answered, and watches the
    stations' status.
    """

    def __init__(self, settings: LineSettings, stations: Collection[str], run: str) -> None:
        self.names = stations
        self.statuses: dict[str, StationStatus] = {}
        self._settings = settings
        self._heard_at: dict[str, float] = {}
        self._numbers = (f"{run}.{number}" for number in itertools.count(1))
        self._pending: dict[str, PendingCommand] = {}
        self._failures: Counter[str] = Counter()
        self._failing: dict[str, str] = {}

    def update_status(self, status: StationStatus, now: float) -> bool:
        """Note a station's status.

        Return whether it is new, or has restarted and lost its commands.
        """
        before = self.statuses.get(status.station)
        self.statuses[status.station], self._heard_at[status.station] = status, now
        if before and before.boot != status.boot:
            self.fail_pending(status.station, f"the {status.station} restarted")
        return before is None or before.boot != status.boot

    def send_command(self, command: Command, then: Callable[[CommandResult], None]) -> None:
        """Queue a command for a station. `then` is called with each result that it gives."""
        boot = self.statuses[command.station].boot
        command = replace(command, number=next(self._numbers), boot=boot)
        self._pending[command.number] = PendingCommand(command, then)

    def is_pending(self, task: Task, slab_id: str = "") -> bool:
        """Whether a command of this task, for this slab, still awaits its answer."""
        return any(
            pending.command.task == task and pending.command.slab_id == slab_id
            for pending in self._pending.values()
        )

    def receive(self, result: CommandResult) -> None:
        """Pass a result to its command's callback.

        Only the first final answer to a command counts.
        """
        if pending := self._pending.get(result.number):
            if not result.progress or result.progress.final:
                del self._pending[result.number]
            pending.then(result)

    def fail_pending(self, station: str, reason: str) -> None:
        """Fail all of a station's pending commands with this reason, since it will never answer."""
        for number, pending in list(self._pending.items()):
            if pending.command.station == station:
                self.receive(CommandResult(number, reason))

    def cancel_slab_commands(self, slab_id: str = "") -> None:
        """Drop the pending commands that act on one slab where it lies, or on every slab."""
        self._pending = {
            number: pending
            for number, pending in self._pending.items()
            if pending.command.task not in _ON_THE_BELT
            or slab_id not in ("", pending.command.slab_id)
        }

    def due_commands(self, now: float, producing: bool) -> list[Message]:
        """The commands to publish now: new ones, and those that are due to be repeated."""
        due: list[Message] = []
        for pending in self._pending.values():
            waits = not producing and pending.command.task in _ON_THE_BELT
            if pending.sent == float("-inf") or (now - pending.sent >= REPEAT and not waits):
                pending.sent = now
                due.append(pending.command)
        return due

    def count_result(self, station: str, problem: str) -> None:
        """Count a station's failures in a row, so that a broken one cannot quietly fill the review
        pallet.
        """
        self._failures[station] = self._failures[station] + 1 if problem else 0
        if self._failures[station] >= self._settings.line.failures_in_a_row:
            self._failing[station] = f"{self._failures[station]} slabs in a row: {problem}"
        elif not self._settings.handles_slabs:  # where the line resumes by itself
            self._failing.pop(station, None)

    def clear_failures(self) -> None:
        """Start counting each station's failures afresh."""
        self._failures.clear()
        self._failing.clear()

    def is_silent(self, station: str, now: float) -> bool:
        """Whether a station has not been heard from for too long.

        A classifier is given longer while it loads a model. That is safe, as no slab passes without
        a grade.
        """
        beyond = abs(now - self._heard_at.get(station, float("-inf"))) - self._settings.line.silence
        if beyond > 0 and station == "classifier" and any(map(self.is_pending, _LOADS_A_MODEL)):
            beyond -= self._settings.classifier.timeout
        return beyond > 0

    def problem_of(self, station: str, now: float) -> str:
        """Why a station cannot be given work, or "" if it can."""
        if self.is_silent(station, now):
            return f"nothing is heard from the {station}"
        return self.statuses[station].problem

    def alarms(self, now: float) -> list[Alarm]:
        """An alarm for each station that is silent, not ready, failing or giving a warning."""
        found = [AlarmType.STATION_FAILING.alarm(why, name) for name, why in self._failing.items()]
        for name in self.names:
            status = self.statuses.get(name)
            silent = status is None or self.is_silent(name, now)
            if name == DESK_PRINTER:  # its labels can wait, so the line runs on without it
                if problem := self.problem_of(name, now):
                    found.append(AlarmType.STATION_WARNING.alarm(problem, name))
            elif status is None or silent:
                # The line waits for its recorder to start, but does not stop when it is lost.
                lost_bag = name == RECORDER and status
                kind = AlarmType.RECORDER_SILENT if lost_bag else AlarmType.STATION_SILENT
                found.append(kind.alarm(f"nothing is heard from the {name}", name))
            elif status.problem:
                found.append(AlarmType.STATION_NOT_READY.alarm(status.problem, name))
            elif status.warning:
                found.append(AlarmType.STATION_WARNING.alarm(status.warning, name))
        return found
