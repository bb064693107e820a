"""The scanner: reads the label of the slab that lies under the gripper."""

from marble_line.devices.protocols import Scanner
from marble_line.line.messages import Command, CommandResult
from marble_line.line.stations.base import DeviceStation


class ScannerStation(DeviceStation[Scanner]):
    """Answers each command with the barcodes that the reader sees."""

    name = "scanner"

    def execute(self, command: Command, now: float) -> CommandResult:
        # A second try costs less than a slab sent to review.
        return CommandResult(command.number, barcodes=self.device.read() or self.device.read())
