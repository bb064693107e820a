"""Flat-field correction without a calibration: each pixel is divided by its smooth surroundings."""

import cv2
import numpy as np

_GRID = 16  # cells along the short side
_SMOOTHING = 3  # cells
_BLACK = 2.0  # grey levels added, so that black stone does not divide by zero


def contrast(image: np.ndarray) -> np.ndarray:
    """Each pixel as a fraction above or below the smooth level around it, per channel (float32)."""
    height, width = image.shape[:2]
    cell = min(height, width) / _GRID
    pixels = np.add(image, _BLACK, dtype=np.float32)
    coarse = cv2.resize(
        pixels, (round(width / cell), round(height / cell)), interpolation=cv2.INTER_AREA
    )
    # An odd reflection continues a lighting gradient past the edge instead of bending it.
    pad = 3 * _SMOOTHING
    padding = [(pad, pad), (pad, pad), (0, 0)][: image.ndim]
    padded = np.pad(coarse, padding, "reflect", reflect_type="odd")
    smooth = cv2.GaussianBlur(padded, (0, 0), _SMOOTHING)[pad:-pad, pad:-pad]
    pixels *= cv2.resize(1 / np.maximum(smooth, max(_BLACK, coarse.mean() / 4)), (width, height))
    pixels -= 1
    return pixels
