"""The labels that people stick on by hand: those of pallets, and new ones for moved slabs."""

from collections.abc import Iterable
from functools import partial

from marble_line.devices.protocols import Label
from marble_line.line.controller.journal import Event, Journal
from marble_line.line.controller.machine.station_client import StationClient
from marble_line.line.labels import pallet_label
from marble_line.line.messages import DESK_PRINTER, Command, CommandResult, Task
from marble_line.line.settings import REVIEW
from marble_line.line.timing import LineClock, PeriodicTimer

#: Seconds between two labels, and between two tries of one.
PAUSE = 1.0


class DeskLabels:
    """Sends labels to the desk printer, and puts a closed pallet in stock once its label is out."""

    def __init__(
        self, stations: StationClient, journal: Journal, clock: LineClock, closed: Iterable[str]
    ) -> None:
        """`closed` has the IDs of the pallets whose labels the previous run did not print."""
        self.has_printer = DESK_PRINTER in stations.names
        self._stations, self._journal, self._clock = stations, journal, clock
        #: By ID, each with whether it is then in stock. A pallet's label is made when it is due.
        self._queue: dict[str, Label | bool] = dict.fromkeys(closed, True)
        self._timer = PeriodicTimer(PAUSE)

    def print_for_slab(self, slab_id: str, label: Label) -> None:
        """Queue a slab's new label."""
        self._queue[slab_id] = label

    def print_for_pallet(self, pallet_id: str, then_in_stock: bool = False) -> None:
        """Queue a pallet's label."""
        self._queue[pallet_id] = then_in_stock or self._queue.get(pallet_id, False)

    def step(self, now: float) -> None:
        """Send the next label, if the printer is ready. The record must be up to date."""
        if not self.has_printer:
            while self._queue:
                subject = next(iter(self._queue))
                self._finish(subject, self._queue.pop(subject))
        elif self._queue and self._is_ready(now) and self._timer.due(now):
            subject = next(iter(self._queue))
            item = self._queue.pop(subject)
            label = item if isinstance(item, Label) else self._pallet_label(subject)
            command = Command(DESK_PRINTER, Task.PRINT, text=(label.barcode, *label.lines))
            self._stations.send_command(command, partial(self._on_result, subject, item, label))

    def _is_ready(self, now: float) -> bool:
        stations = self._stations
        busy = stations.is_silent(DESK_PRINTER, now) or stations.is_pending(Task.PRINT)
        return not (busy or stations.statuses[DESK_PRINTER].problem)

    def _pallet_label(self, pallet_id: str) -> Label:
        return pallet_label(self._journal.record.pallet_summary(pallet_id))

    def _on_result(
        self, subject: str, item: Label | bool, label: Label, result: CommandResult
    ) -> None:
        if result.problem or self._journal.problem:  # then the record's pallet may be out of date
            newer = self._queue.pop(subject, item)
            self._queue = {subject: True if item is True else newer, **self._queue}
        else:
            self._journal.add(Event(self._clock.wall, "printed", subject, " | ".join(label.lines)))
            self._finish(subject, item)

    def _finish(self, subject: str, item: Label | bool) -> None:
        pallet = self._journal.record.pallet(subject) if item is True else None
        if pallet and pallet.destination != REVIEW and not pallet.stocked:
            pallet.stocked = self._clock.wall
            self._journal.add(pallet)
