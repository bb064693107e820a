"""The labeler: sticks a label on each slab as it passes."""

from marble_line.devices.protocols import Label, Printer
from marble_line.line.messages import BeltState, Command, CommandResult
from marble_line.line.stations.base import DeviceStation


class Labeler(DeviceStation[Printer]):
    """Applies a label when the belt reaches a command's position, and never one left
    from before.
    """

    name = "labeler"
    subscribes = (Command, BeltState)
    _queue_suspect = True  # a label left in the printer would land on the wrong slab

    def execute(self, command: Command, now: float) -> CommandResult | None:
        if not self.reached(command, now):
            return None
        self._empty_queue()
        self._queue_suspect = True
        self.device.apply(Label(command.text[0], command.text[1:]))
        self._queue_suspect = False
        return CommandResult(command.number)

    def check(self) -> None:
        self._queue_suspect |= bool(self.problem)
        self._empty_queue()
        super().check()

    def _empty_queue(self) -> None:
        if self._queue_suspect:
            self.device.reset()
            self._queue_suspect = False
