"""The recorder as the conveyor knows it: a station that can warn, but never holds the line."""

import secrets

from marble_line.bags.writer import BagWriter
from marble_line.line.messages import RECORDER, Message, StationStatus
from marble_line.line.stations.base import Station
from marble_line.wire import cdr


class RecorderStation(Station):
    """Writes the line's messages to a bag, and reports a failing disk as a warning."""

    name = RECORDER
    publishes = (StationStatus,)

    def __init__(self, bag: BagWriter) -> None:
        super().__init__(secrets.token_hex(6))
        self.bag = bag

    def record(self, message: Message, now: float) -> None:
        """Encode a message and write it.

        This is for a line without ROS, whose messages are objects.
        """
        self.bag.write(type(message), bytes(cdr.encode(message)), now)

    def work(self, now: float) -> None:
        self.warning = self.bag.warning

    def close(self) -> None:
        self.bag.close()
