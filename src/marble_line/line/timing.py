"""Periods that the controller and the stations agree on, and a timer that is told the time."""

from dataclasses import dataclass

CHECK_EVERY = 1.0  # s between two checks of a device
STALE = 1.0  # s without a reading, after which the belt's position is unknown


class PeriodicTimer:
    """Comes due once in each period of so many seconds."""

    def __init__(self, period: float) -> None:
        self._period = period
        self._next = float("-inf")

    def due(self, now: float) -> bool:
        """Whether a period has passed. If so, the next one starts now."""
        if self._next - self._period <= now < self._next:  # a clock set back does not stall it
            return False
        self._next = now + 0.99 * self._period  # so that a clock of the same period never misses
        return True

    def expire_now(self) -> None:
        """Make the timer come due at the next call."""
        self._next = float("-inf")


@dataclass
class LineClock:
    """The time of the controller's current step, in seconds. The controller alone sets it."""

    now: float  # on the steady clock, which never jumps, and by which everything is controlled
    offset: float  # the wall clock's time minus the steady clock's

    @property
    def wall(self) -> float:
        """Seconds since 1970, for labels and the production record."""
        return self.now + self.offset

    def set(self, now: float, offset: float) -> None:
        """Begin a new step."""
        self.now, self.offset = now, offset
