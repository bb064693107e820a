"""Follow the lamp by a grey patch that stays in view."""

from dataclasses import dataclass
from typing import Protocol

import cv2
import numpy as np
from numpy.typing import NDArray

from marble_line.vision.camera.light import linear
from marble_line.vision.findings import Pixels

Patch = tuple[float, float, float, float]  # left, top, right, bottom, as fractions of the frame

# The largest change in any channel's light that is...
QUIET = 0.15  # corrected without a word
SERVICEABLE = 0.35  # corrected with a warning
CORRECTABLE = 0.50  # corrected for the slab in view, before the line holds

READABLE = (40, 245)  # sRGB levels of a patch that is neither hidden nor clipped


def read_patch(frame: Pixels, patch: Patch) -> NDArray[np.float64] | None:
    """The light in each channel from the middle of the patch, or None if it cannot be read."""
    height, width, _ = frame.shape
    left, top, right, bottom = patch
    x, y = (right - left) / 5, (bottom - top) / 5
    rows = slice(int((top + y) * height), int((bottom - y) * height) + 1)
    columns = slice(int((left + x) * width), int((right - x) * width) + 1)
    levels, spread = cv2.meanStdDev(frame[rows, columns])
    even = spread.max() < 0.15 * levels.max()
    if even and READABLE[0] <= levels.min() and levels.max() <= READABLE[1]:
        return linear(levels.ravel())
    return None


@dataclass(frozen=True)
class LampCorrection:
    """The gain that undoes the lamp's change in each channel, and any warning or fault."""

    gain: NDArray[np.float64]  # that undoes it, for each channel
    warning: str = ""
    fault: str = ""
    correctable: bool = True


class LampStore(Protocol):
    """Where an uncalibrated camera keeps its first reading of the patch."""

    def load(self, patch: Patch) -> list[float] | None:
        """The stored red, green and blue light of a patch in this place, if there is any."""

    def save(self, patch: Patch, light: list[float]) -> bool:
        """Store a reading, and return whether it could be kept."""


class LampMonitor:
    """Compares the patch with `reference`, or else with its first good reading ever."""

    def __init__(
        self, patch: Patch, reference: NDArray[np.float64] | None, store: LampStore | None = None
    ) -> None:
        self._patch = patch
        self._remedy = (
            "calibrate again"
            if reference is not None
            else "delete the record's lamp.json and restart"
        )
        if reference is None and store and (stored := store.load(patch)):
            reference = np.array(stored)
        self._reference = reference
        self._unsaved = store if reference is None else None

    def correction(self, frame: Pixels) -> LampCorrection:
        """Read the patch in a frame, and work out how the lamp has changed."""
        reading = read_patch(frame, self._patch)
        if reading is None:
            fault = "the grey patch is hidden, dirty or badly lit: check it and the lamp"
            return LampCorrection(np.ones(3), fault=fault, correctable=False)
        if self._reference is None:
            self._reference = reading
        if self._unsaved and self._unsaved.save(self._patch, self._reference.tolist()):
            self._unsaved = None
        gain = self._reference / reading
        change = max(1 / gain - 1, key=abs)
        if abs(change) <= QUIET:
            return LampCorrection(gain)
        news = f"the lamp is {abs(change):.0%} {'brighter' if change > 0 else 'dimmer'} than it was"
        if abs(change) <= SERVICEABLE:
            return LampCorrection(gain, warning=f"{news}: plan to replace it")
        fault = f"{news}: replace it, or {self._remedy}"
        return LampCorrection(gain, fault=fault, correctable=abs(change) <= CORRECTABLE)
