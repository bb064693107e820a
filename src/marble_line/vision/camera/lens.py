"""Between pixels of a frame and where a perfect camera, looking straight down, would see them."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Points = NDArray[np.float64]  # ... x 2, as x and y


class LensModel(Protocol):
    """Any description of a lens, for frames of one size."""

    @property
    def width(self) -> int:
        """The frame's width in pixels."""

    @property
    def height(self) -> int:
        """The frame's height in pixels."""

    def distort(self, ideal: Points) -> Points:
        """Where ideal pixels fall in the frame."""

    def undistort(self, seen: Points) -> Points:
        """The inverse of `distort`."""


def size_mismatch(lens: LensModel, frame: NDArray) -> str:
    """Why the lens does not describe this frame; empty if it does."""
    height, width = frame.shape[:2]
    if (width, height) == (lens.width, lens.height):
        return ""
    return f"the frame is {width}x{height}, but the calibration is for {lens.width}x{lens.height}"


@dataclass(frozen=True)
class _Centred:
    """Distortion is about the frame's centre, in units of half its diagonal."""

    width: int
    height: int

    @property
    def centre(self) -> Points:
        return np.array([self.width - 1, self.height - 1]) / 2

    @property
    def radius(self) -> float:
        return float(np.hypot(self.width, self.height)) / 2


@dataclass(frozen=True)
class Lens(_Centred):
    """Tilt and radial distortion, as `marble-line calibrate` measures them."""

    radial: tuple[float, float] = (0.0, 0.0)
    tilt: tuple[float, float] = (0.0, 0.0)

    def distort(self, ideal: Points) -> Points:
        flat = (ideal - self.centre) / self.radius
        tilted = flat / (1 + flat @ self.tilt)[..., None]
        return tilted * self._stretch(tilted) * self.radius + self.centre

    def undistort(self, seen: Points) -> Points:
        tilted = bent = (seen - self.centre) / self.radius
        for _ in range(12):
            tilted = bent / self._stretch(tilted)
        return tilted / (1 - tilted @ self.tilt)[..., None] * self.radius + self.centre

    def _stretch(self, points: Points) -> Points:
        squared = np.sum(points**2, axis=-1, keepdims=True)
        return 1 + squared * (self.radial[0] + squared * self.radial[1])


@dataclass(frozen=True)
class EstimatedLens(_Centred):
    """The division model, whose one number can be read from the bow of a slab's edges."""

    barrel: float = 0.0  # the share by which the frame's corners are drawn in

    def distort(self, ideal: Points) -> Points:
        flat = ideal - self.centre
        root = np.sqrt(np.maximum(1 + 4 * self.barrel * self._squared(flat), 0))
        return 2 * flat / (1 + root) + self.centre

    def undistort(self, seen: Points) -> Points:
        bent = seen - self.centre
        return bent / (1 - self.barrel * self._squared(bent)) + self.centre

    def _squared(self, points: Points) -> Points:
        return (points[..., :1] ** 2 + points[..., 1:] ** 2) / self.radius**2
