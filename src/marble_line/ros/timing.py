"""Between the steady clock that a real line runs on and the wall-clock stamps on its topics."""

import time
from dataclasses import replace
from typing import Any

from rclpy.clock import Clock, ClockType

from marble_line.line.messages import BeltState, SlabGrade, SlabImage
from marble_line.line.station import STALE
from marble_line.wire.fields import from_time

#: Seconds. A message that is published this long after its stamp is being played from a bag.
REPLAYED = 5.0

#: The share by which two computers' clocks are allowed to run at different rates.
DRIFT = 0.01

_WALL = Clock(clock_type=ClockType.SYSTEM_TIME)


def wall_stamp(steady: float) -> float:
    """What the wall clock, as it is set now, read at a steady time."""
    return _WALL.now().nanoseconds / 1e9 - (time.monotonic() - steady)


def stamped(message: Any) -> Any:
    """A station's message as it is published. A grade keeps its picture's stamp."""
    if isinstance(message, SlabGrade) or not hasattr(message, "stamp"):
        return message
    measured = isinstance(message, BeltState | SlabImage)
    return replace(message, stamp=wall_stamp(message.stamp if measured else time.monotonic()))


def is_replayed(kind: type, message: Any, info: dict[str, Any]) -> bool:
    """Both times are from the publisher's computer, so its clock need not agree with ours."""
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
        last = self._last and self._last[0]
        return bool(last and (epoch, sequence) == (last.epoch, last.sequence + 1))

    def local(self, state: BeltState, arrived: float) -> BeltState:
        taken = arrived
        if self._last and self.follows(state.epoch, state.sequence):
            before, then = self._last
            if 0 < (apart := state.stamp - before.stamp) < STALE:  # or the wall clock was set
                taken = min(arrived, then + apart * (1 + DRIFT))
        self._last = (state, taken)
        return replace(state, stamp=taken)
