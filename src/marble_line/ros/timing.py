"""Between the steady clock that a real line runs on and the wall-clock stamps on its topics."""

import time
from dataclasses import replace
from typing import Any

from rclpy.node import Node

from marble_line.line.messages import BeltState, SlabGrade, SlabImage
from marble_line.line.timing import STALE
from marble_line.wire.fields import from_time

#: Seconds. A message that is published this long after its stamp is being played from a bag.
REPLAYED = 5.0

#: The share by which two computers' clocks are allowed to run at different rates.
CLOCK_RATE_TOLERANCE = 0.01

#: Seconds. The two clocks are read again if more than this passed while they were being read.
READ_TOGETHER = 0.05


def wall_clock_offset() -> float:
    """The seconds by which the wall clock is ahead of the steady one.

    A thread that is held up between the two readings would take its delay for a step of the clock.
    """
    while True:
        before, wall, after = time.monotonic(), time.time(), time.monotonic()
        if after - before < READ_TOGETHER:
            return wall - after


class NodeClock:
    """The time by which a node controls the line, and the stamps that it puts on its messages.

    Control runs on the steady clock, and stamps are the wall clock's. With `use_sim_time`, both
    are the time on `/clock`.
    """

    def __init__(self, node: Node) -> None:
        self.is_simulated = bool(node.get_parameter("use_sim_time").value)
        self._ros_clock = node.get_clock()

    def now(self) -> float:
        """Seconds on the clock that controls the line. Simulated time is zero until it is heard."""
        return self._ros_time() if self.is_simulated else time.monotonic()

    def offset(self) -> float:
        """The seconds to add to `now` for the time on labels and in the record."""
        return 0.0 if self.is_simulated else wall_clock_offset()

    def stamped(self, message: Any) -> Any:
        """A station's message with the stamp to publish it under. A grade keeps its picture's."""
        if isinstance(message, SlabGrade) or not hasattr(message, "stamp"):
            return message
        age = self.now() - message.stamp if isinstance(message, BeltState | SlabImage) else 0.0
        return replace(message, stamp=self._ros_time() - age)

    def _ros_time(self) -> float:
        return self._ros_clock.now().nanoseconds / 1e9


def is_replayed(kind: type, message: Any, info: dict[str, Any]) -> bool:
    """Whether a message was published long after its stamp, as one from a bag is.

    Both times are from the publisher's computer, so its clock need not agree with ours.
    """
    if kind is SlabGrade or not hasattr(message, "header") or not info["source_timestamp"]:
        return False
    return abs(info["source_timestamp"] / 1e9 - from_time(message.header.stamp)) > REPLAYED


class BeltClock:
    """Says when each reading of the belt was taken, on this computer's steady clock.

    That is when it arrives, unless its stamp and the one before show that it was held up.
    """

    def __init__(self) -> None:
        self._last: tuple[BeltState, float] | None = None

    def follows(self, epoch: str, sequence: int) -> bool:
        """Whether a reading of this epoch and number comes straight after the last one."""
        last = self._last and self._last[0]
        return bool(last and (epoch, sequence) == (last.epoch, last.sequence + 1))

    def local(self, state: BeltState, arrived: float) -> BeltState:
        """The reading with its stamp changed to our clock.

        `arrived` is when it came, on that clock.
        """
        taken = arrived
        if self._last and self.follows(state.epoch, state.sequence):
            before, then = self._last
            if 0 < (apart := state.stamp - before.stamp) < STALE:  # or the wall clock was set
                taken = min(arrived, then + apart * (1 + CLOCK_RATE_TOLERANCE))
        self._last = (state, taken)
        return replace(state, stamp=taken)
