"""Spots and veins, segmented from the sharpened image and measured (Dislaire et al.)."""

from dataclasses import dataclass

import cv2
import numba
import numpy as np

from marble_line.vision.features.colour_spaces import SPACES
from marble_line.vision.features.scale_space import sharpened_image

#: In standard deviations of the stone's own grain: a blob is all above the first, and somewhere
#: above the second. One threshold would either break veins up or pick up grain.
OUTLINE, CORE = 1.5, 3.0
LEAST_GRAIN = 0.4  # in levels of 0-255; anything fainter is rounding
LEAST_AREA = 5  # pixels
SIEVES = (3, 5, 9, 17, 33)  # sides of the granulometry's squares, in pixels

_MEDIAN_TO_DEVIATION = 1.4826
_BACKGROUND_STEP, _BACKGROUND_WINDOW = 4, 25  # a median over 100 pixels, twice the widest blob


@dataclass(frozen=True)
class Blobs:
    """The dark or the light blobs of a picture.

    Each array but `labels` has an entry per blob, in pixels.
    """

    labels: np.ndarray  # height x width; blob i is marked `numbers[i]`
    numbers: np.ndarray
    area: np.ndarray
    major_axis: np.ndarray  # of the ellipse with the same second moments
    eccentricity: np.ndarray  # of that ellipse: 0 is round, 1 is a line


def blob_features(rgb: np.ndarray, colour_space: str = "opponent") -> dict[str, float]:
    """Measure each channel's dark and light blobs, named like `light_dark_dark_max_area`."""
    return SPACES[colour_space].measure(rgb, _describe)


def reliefs(plane: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    """How far each pixel stands out as dark, and as light; and the strength of the grain.

    The sharpened image gives every dark vein a light halo, and every light one a dark halo.
    So no pixel may stand out by more than it really differs from the stone around it.
    """
    sharpened = sharpened_image(plane)
    # From the median, so that veins do not raise it.
    grain = _MEDIAN_TO_DEVIATION * float(np.median(np.abs(sharpened), overwrite_input=True))
    contrast = plane - _background(plane)
    dark = np.maximum(-np.maximum(sharpened, contrast), 0)
    light = np.maximum(np.minimum(sharpened, contrast), 0)
    return dark, light, max(grain, LEAST_GRAIN)


def find_blobs(relief: np.ndarray, grain: float) -> Blobs:
    """Segment one of the `reliefs`, with thresholds that follow its `grain`."""
    count, labels = cv2.connectedComponents((relief > OUTLINE * grain).view(np.uint8))
    sums = _moment_sums(labels, count)
    cored: np.ndarray = np.unique(labels[relief > CORE * grain])
    numbers = cored[sums[cored, 0] >= LEAST_AREA]
    area = sums[numbers, 0]
    x, y, xx, yy, xy = sums[numbers, 1:].T / area
    xx, yy, xy = xx - x * x, yy - y * y, xy - x * y
    gap = np.hypot(xx - yy, 2 * xy)  # between the variances along the two axes
    major = (xx + yy + gap) / 2
    return Blobs(labels, numbers, area, 4 * np.sqrt(major), np.sqrt(np.minimum(gap / major, 1)))


def granulometry(relief: np.ndarray) -> list[float]:
    """The mean height that each of `SIEVES` takes off `relief`, after the smaller ones."""
    left = [cv2.mean(relief)[0]]
    for side in SIEVES:
        opened = cv2.morphologyEx(relief, cv2.MORPH_OPEN, np.ones((side, side), np.uint8))
        left.append(cv2.mean(opened)[0])
    return (-np.diff(left)).tolist()


def _background(plane: np.ndarray) -> np.ndarray:
    size = [-(-side // _BACKGROUND_STEP) for side in plane.shape[::-1]]
    small = cv2.convertScaleAbs(cv2.resize(plane, size, interpolation=cv2.INTER_AREA))
    median = cv2.medianBlur(small, _BACKGROUND_WINDOW)
    return cv2.resize(median.astype(np.float32), plane.shape[::-1])


def _describe(plane: np.ndarray) -> dict[str, float]:
    dark, light, grain = reliefs(plane)
    features = {"grain": grain}
    for polarity, relief in ("dark", dark), ("light", light):
        found = _summarise(find_blobs(relief, grain))
        sieved = granulometry(relief)
        found.update((f"under_{side}", mass) for side, mass in zip(SIEVES, sieved, strict=True))
        features.update((f"{polarity}_{name}", value) for name, value in found.items())
    return features


def _summarise(blobs: Blobs) -> dict[str, float]:
    pixels = blobs.labels.size
    summary = {"per_megapixel": 1e6 * len(blobs.area) / pixels, "cover": blobs.area.sum() / pixels}
    diameter = 2 * np.sqrt(blobs.area / np.pi)
    for name, values in {
        "area": blobs.area,
        "major_axis": blobs.major_axis,
        "weighted_eccentricity": blobs.eccentricity * diameter,
    }.items():
        summary[f"mean_{name}"] = values.sum() / max(len(values), 1)
        summary[f"max_{name}"] = values.max(initial=0)
    return {name: float(value) for name, value in summary.items()}


@numba.njit(cache=True, nogil=True)
def _moment_sums(labels: np.ndarray, count: int) -> np.ndarray:
    """For each label but the background, the sums of 1, x, y, x², y² and xy over its pixels."""
    sums = np.zeros((count, 6))
    for y in range(labels.shape[0]):
        for x in range(labels.shape[1]):
            label = labels[y, x]
            if label:
                terms = (1, x, y, x * x, y * y, x * y)
                for moment in range(6):
                    sums[label, moment] += terms[moment]
    return sums
