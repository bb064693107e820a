"""Takes one frame from a camera that runs freely."""

import threading
import time
from collections.abc import Callable
from typing import Generic, TypeVar

T = TypeVar("T")


class FrameGrabber(Generic[T]):
    """One thread offers every frame; another waits for the first exposed after its trigger."""

    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        self._news = threading.Condition()
        self._heard = float("-inf")
        self._trigger: float | None = None
        self._taken: tuple[T, float] | None = None

    def offer(self, exposed: float, develop: Callable[[], T]) -> None:
        """Offer a frame that was exposed at a steady time.

        `develop` is called only if it is wanted.
        """
        with self._news:
            self._heard = time.monotonic()
            if self._trigger is not None and exposed >= self._trigger:
                self._taken, self._trigger = (develop(), exposed - self._trigger), None
            self._news.notify_all()

    def flows(self) -> bool:
        """Whether a frame came within the timeout, or comes within another."""
        with self._news:
            return self._news.wait_for(
                lambda: time.monotonic() - self._heard < self._timeout, self._timeout
            )

    def take(self, trigger: float) -> tuple[T, float] | None:
        """A frame and its delay after `trigger`, or None if none came in time."""
        with self._news:
            self._trigger = trigger
            self._news.wait_for(lambda: self._taken, self._timeout)
            taken, self._taken, self._trigger = self._taken, None, None
            if taken is None:  # frames that were still on their way prove nothing now
                self._heard = float("-inf")
            return taken
