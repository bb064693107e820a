"""The desk printer, whose labels people stick on pallets and on the slabs that they move."""

from marble_line.devices.protocols import Label, Printer
from marble_line.line.messages import DESK_PRINTER, Command, CommandResult
from marble_line.line.stations.base import DeviceStation


class DeskPrinter(DeviceStation[Printer]):
    """Prints each label at once."""

    name = DESK_PRINTER

    def execute(self, command: Command, now: float) -> CommandResult:
        self.device.apply(Label(command.text[0], command.text[1:]))
        return CommandResult(command.number)
