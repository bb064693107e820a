"""Frames are sRGB. Light adds and multiplies only once that curve is undone."""

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from marble_line.vision.findings import Pixels

_OFFSET = 0.055 * 255
_GAMMA = 2.4


def linear(levels: ArrayLike) -> NDArray[np.float64]:
    """The light, 0 to 1, behind sRGB levels of 0 to 255."""
    levels = np.asarray(levels, np.float64)
    curve = ((levels + _OFFSET) / (255 + _OFFSET)) ** _GAMMA
    return np.where(levels > 10.31, curve, levels / (255 * 12.92))


LINEAR = linear(np.arange(256)).astype(np.float32)


def level_gain(light_gain: ArrayLike) -> NDArray[np.float32]:
    """A gain in light as `relight` takes it."""
    return np.asarray(light_gain, np.float32) ** np.float32(1 / _GAMMA)


def relight(rgb: Pixels, gain: NDArray[np.float32]) -> Pixels:
    """Multiply the light by a `level_gain` for each channel, or for each pixel and channel.

    Above its first ten levels sRGB is an offset power law, so no pixel needs decoding.
    """
    if gain.ndim == 1:
        ramp = np.broadcast_to(np.arange(256, dtype=np.uint8)[:, None], (1, 256, 3))
        return np.asarray(cv2.LUT(rgb, relight(ramp, gain[None, None])))
    levels = np.add(rgb, _OFFSET, dtype=np.float32)
    levels *= gain
    levels -= _OFFSET - 0.5
    return np.clip(levels, 0, 255, out=levels).astype(np.uint8)
