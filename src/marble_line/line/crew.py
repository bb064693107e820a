"""The conveyor's view of the other stations: who is there, and what each has been told to do."""

import itertools
from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace

from marble_line.line.alarms import Trouble
from marble_line.line.messages import Alarm, Command, CommandResult, Message, StationStatus, Task
from marble_line.line.settings import LineSettings

REPEAT = 0.9
RECORDER = "recorder"

#: These act on a slab where it lies, so they are repeated only while the line produces.
_ON_THE_BELT = (Task.CAPTURE, Task.LABEL, Task.SCAN)


@dataclass
class Order:
    command: Command
    then: Callable[[CommandResult], None]
    sent: float = float("-inf")


class Crew:
    def __init__(self, settings: LineSettings, stations: Collection[str], run: str) -> None:
        self.stations = stations
        self.heard: dict[str, StationStatus] = {}
        self._settings = settings
        self._heard_at: dict[str, float] = {}
        self._numbers = (f"{run}.{number}" for number in itertools.count(1))
        self._orders: dict[str, Order] = {}
        self._failures: Counter[str] = Counter()
        self._failing: dict[str, str] = {}

    def hear(self, status: StationStatus, now: float) -> bool:
        """Whether the station is new, or has restarted and so forgotten its orders."""
        before = self.heard.get(status.station)
        self.heard[status.station], self._heard_at[status.station] = status, now
        if before and before.boot != status.boot:
            self.fail(status.station, f"the {status.station} restarted")
        return before is None or before.boot != status.boot

    def order(self, command: Command, then: Callable[[CommandResult], None]) -> None:
        boot = self.heard[command.station].boot
        command = replace(command, number=next(self._numbers), boot=boot)
        self._orders[command.number] = Order(command, then)

    def awaits(self, task: Task, slab_id: str = "") -> bool:
        return any(
            order.command.task == task and order.command.slab_id == slab_id
            for order in self._orders.values()
        )

    def receive(self, result: CommandResult) -> None:
        """Only the first answer to a command counts."""
        if order := self._orders.get(result.number):
            if not result.progress or result.progress.final:
                del self._orders[result.number]
            order.then(result)

    def fail(self, station: str, reason: str) -> None:
        """Answer for a station that never will."""
        for number, order in list(self._orders.items()):
            if order.command.station == station:
                self.receive(CommandResult(number, reason))

    def withdraw(self, slab_id: str = "") -> None:
        """Forget what was to be done to one slab on the belt, or to all."""
        self._orders = {
            number: order
            for number, order in self._orders.items()
            if order.command.task not in _ON_THE_BELT or slab_id not in ("", order.command.slab_id)
        }

    def to_send(self, now: float, producing: bool) -> list[Message]:
        due: list[Message] = []
        for order in self._orders.values():
            waits = not producing and order.command.task in _ON_THE_BELT
            if order.sent == float("-inf") or (now - order.sent >= REPEAT and not waits):
                order.sent = now
                due.append(order.command)
        return due

    def score(self, station: str, problem: str) -> None:
        """Count failures in a row, lest a broken station quietly fill the review pallet."""
        self._failures[station] = self._failures[station] + 1 if problem else 0
        if self._failures[station] >= self._settings.line.failures_in_a_row:
            self._failing[station] = f"{self._failures[station]} slabs in a row: {problem}"
        elif self._settings.line.mode == "shadow":  # where no operator can restart the line
            self._failing.pop(station, None)

    def forgive(self) -> None:
        self._failures.clear()
        self._failing.clear()

    def silent(self, station: str, now: float) -> bool:
        """A classifier says nothing while it loads a model, and no slab passes without a grade."""
        loading = station == "classifier" and self.awaits(Task.LOAD_MODEL)
        allowed = self._settings.line.silence + loading * self._settings.classifier.timeout
        return abs(now - self._heard_at.get(station, float("-inf"))) > allowed

    def alarms(self, now: float) -> list[Alarm]:
        found = [Trouble.STATION_FAILING.alarm(why, name) for name, why in self._failing.items()]
        for name in self.stations:
            status = self.heard.get(name)
            if status is None or self.silent(name, now):
                # The line waits for its recorder to start, but does not stop when it is lost.
                lost_bag = name == RECORDER and status
                trouble = Trouble.RECORDER_SILENT if lost_bag else Trouble.STATION_SILENT
                found.append(trouble.alarm(f"nothing is heard from the {name}", name))
            elif status.problem:
                found.append(Trouble.STATION_NOT_READY.alarm(status.problem, name))
            elif status.warning:
                found.append(Trouble.STATION_WARNING.alarm(status.warning, name))
        return found
