"""The ground colour of a slab in CIELAB (D65), and the difference between two shades."""

from collections.abc import Sequence

import cv2
import numpy as np
from skimage.color import deltaE_ciede2000, rgb2lab

from marble_line.vision.findings import Pixels

Lab = tuple[float, float, float]

SMALL = 240  # pixels along the longer side of the copy that colours are read from


def shrink(rgb: Pixels) -> tuple[Pixels, int]:
    """A small copy, and how many pixels each of its pixels spans."""
    height, width, _ = rgb.shape
    factor = min(-(-max(height, width) // SMALL), height, width)
    if factor == 1:
        return rgb, 1
    rows, columns = height // factor, width // factor
    whole = rgb[: rows * factor, : columns * factor]
    return np.asarray(cv2.resize(whole, (columns, rows), interpolation=cv2.INTER_AREA)), factor


def ground_colour(rgb: Pixels) -> Lab:
    """The colour of most of the face: veins, spots and cracks, light or dark, are left out."""
    colours = shrink(rgb)[0].reshape(-1, 3).astype(np.float32)
    ground = np.median(colours, axis=0)
    for _ in range(3):
        distance = cv2.transform(((colours - ground) ** 2)[None], np.ones((1, 3))).ravel()
        reach = 2 * np.median(distance) + 4
        weight = np.maximum(1 - distance / reach, 0)
        ground = weight @ colours / weight.sum()
    lightness, a, b = rgb2lab(ground.astype(np.float64) / 255)
    return float(lightness), float(a), float(b)


def delta_e(first: Sequence[float], second: Sequence[float]) -> float:
    """CIEDE2000: about 1 is the least that shows between two slabs laid side by side."""
    return float(deltaE_ciede2000(np.array(first, float), np.array(second, float)))
