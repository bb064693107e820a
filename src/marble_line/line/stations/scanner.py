"""The scanner: reads a slab's label as it passes, or where it rests under the gripper."""

from marble_line.devices.protocols import Scanner
from marble_line.line.messages import BeltState, Command, CommandResult
from marble_line.line.stations.base import DeviceStation


class ScannerStation(DeviceStation[Scanner]):
    """Answers each command with the barcodes that the reader sees."""

    name = "scanner"
    subscribes = (Command, BeltState)

    def execute(self, command: Command, now: float) -> CommandResult | None:
        if command.latest > command.earliest and not self.reached(command, now):
            return None
        # A second try costs less than a slab sent to review.
        return CommandResult(command.number, barcodes=self.device.read() or self.device.read())
