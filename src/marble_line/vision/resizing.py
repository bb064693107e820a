"""Resizes a slab's picture before its features are measured."""

import cv2
import numpy as np

MIN_SIDE = 32  # pixels; nothing smaller can be measured


def resize(rgb: np.ndarray, scale: float) -> np.ndarray:
    """Scale a height x width x 3 picture, to no less than `MIN_SIDE` pixels a side."""
    height, width, _ = rgb.shape
    size = max(MIN_SIDE, round(width * scale)), max(MIN_SIDE, round(height * scale))
    if size == (width, height):
        return rgb
    return cv2.resize(rgb, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)
