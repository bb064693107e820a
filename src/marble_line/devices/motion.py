"""A straight move from rest to rest along a cubic, and how to stop part of the way through it."""

import math
from dataclasses import dataclass

Axes = tuple[float, ...]

# The position that a stop starts from is known only to some millimetres, so it needs margins.
BRAKING_MARGIN = 1.5  # a stop takes this many times as long as the acceleration limit requires
QUICKEST_STOP = 0.25  # s


@dataclass(frozen=True)
class CubicMove:
    """The motion that a joint trajectory controller makes between two points at rest."""

    start: Axes
    end: Axes
    duration: float  # s

    @classmethod
    def within(cls, start: Axes, end: Axes, speed: float, acceleration: float) -> "CubicMove":
        """The quickest move whose peak speed and acceleration keep to these limits."""
        distance = math.dist(start, end)
        return cls(start, end, max(1.5 * distance / speed, math.sqrt(6 * distance / acceleration)))

    def time_at(self, axes: Axes) -> float:
        """The seconds into the move at which it passes nearest to a position."""
        steps = zip(self.start, self.end, axes, strict=True)
        along = sum((end - start) * (at - start) for start, end, at in steps)
        share = min(max(along / math.dist(self.start, self.end) ** 2, 0.0), 1.0)
        return self.duration * (0.5 - math.sin(math.asin(1 - 2 * share) / 3))

    def stop(self, elapsed: float, pace: float, acceleration: float) -> tuple[Axes, float] | None:
        """Where to come to rest by braking evenly from `elapsed` seconds in, and how long it takes.

        `pace` is 1 for a machine that keeps up with the move, and 0 for one that stands. Returns
        None if the move's own end comes sooner.
        """
        phase = min(max(elapsed / self.duration, 0.0), 1.0)
        rate = pace * 6 * phase * (1 - phase) / self.duration  # share of the distance, per second
        speed = rate * math.dist(self.start, self.end)
        seconds = max(BRAKING_MARGIN * speed / acceleration, QUICKEST_STOP)
        share = phase**2 * (3 - 2 * phase) + rate * seconds / 2
        if share >= 1:
            return None
        ends = zip(self.start, self.end, strict=True)
        return tuple(start + share * (end - start) for start, end in ends), seconds
