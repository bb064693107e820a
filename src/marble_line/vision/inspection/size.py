"""A slab's size and squareness, how well those are known, and joints between slabs."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from marble_line.vision.camera.lens import EstimatedLens, Points
from marble_line.vision.findings import Pixels, Size
from marble_line.vision.segmentation.gaps import marked_gaps
from marble_line.vision.segmentation.outline import Outline, side_lengths

SAMPLING = 0.25  # pixels of error that no edge is free of
ESTIMATE_ERROR = 0.25  # of the correction, when the lens is known only from the slab's edges
JOINT_SHADOW = 0.12  # how much darker than the stone beside it
JOINT_SPAN = 0.9  # of the slab's width


def measure(
    outline: Outline, metres_per_pixel: float, scale_error: float = 0.0, tilt: float | None = None
) -> Size:
    """Measure a slab's length, width and squareness in metres, with their uncertainty.

    `scale_error` is the relative uncertainty of `metres_per_pixel`. `tilt` is the `keystone` that
    the camera gives to a true rectangle. If that is not known, all of this slab's may be the
    camera's.
    """
    length, width = outline.size
    tilt = float(np.abs(keystone(outline)).max()) if tilt is None else tilt
    bows = [side.bow for side in outline.sides]
    pixels = (
        SAMPLING
        + 6 * outline.scatter
        + 6 * abs(sum(bows)) / 4  # distortion that the lens's model has left
        + max(map(abs, bows))
        + 1.5 * tilt * length * width
        + scale_error * max(length, width)
    )
    if isinstance(outline.lens, EstimatedLens):
        as_seen = side_lengths(outline.lens.distort(outline.corners))
        pixels += ESTIMATE_ERROR * float(np.abs(side_lengths(outline.corners) - as_seen).max())
    return Size(
        length=length * metres_per_pixel,
        width=width * metres_per_pixel,
        squareness=_worst_cosine(outline.corners) * min(length, width) * metres_per_pixel,
        uncertainty=pixels * metres_per_pixel,
    )


def keystone(outline: Outline) -> NDArray[np.float64]:
    """How much the scale changes for each pixel down the frame, and across it."""
    lengths = side_lengths(outline.corners)
    return (lengths[:2] - lengths[2:]) / np.prod(outline.size)


def _worst_cosine(corners: Points) -> float:
    """Of the corner that is furthest from a right angle."""
    edges = (corners[[1, 2, 3, 0]] - corners) / side_lengths(corners)[:, None]
    return float(np.abs((edges * edges[[1, 2, 3, 0]]).sum(axis=1)).max())


def skew(outline: Outline) -> float:
    """The angle of the slab's length, in radians anticlockwise from the frame's x axis."""
    top_left, top_right, bottom_right, bottom_left = outline.corners
    x, y = top_right - top_left + bottom_right - bottom_left
    return math.atan2(-y, x)


def has_joint(face: Pixels) -> bool:
    """Whether a straight shadow crosses the whole face, as it does between two slabs."""
    rows, columns, _ = face.shape
    sample = np.ascontiguousarray(face[:: rows // 32 + 1])
    lines = cv2.cvtColor(sample, cv2.COLOR_RGB2GRAY)
    beside = cv2.morphologyEx(lines, cv2.MORPH_CLOSE, np.ones((1, columns // 40 * 2 + 5), np.uint8))
    darker = cv2.compare(lines, cv2.convertScaleAbs(beside, None, 1 - JOINT_SHADOW), cv2.CMP_LT)
    shadow = cv2.dilate(darker, np.ones((1, rows // 300 * 2 + 3), np.uint8)) > 0
    gaps = marked_gaps(sample)
    stone = np.ones_like(shadow) if gaps is None else (gaps == 0) | shadow
    share = shadow.sum(axis=0) / np.maximum(stone.sum(axis=0), len(lines) / 2)
    crossed = np.sort(share[columns // 10 : columns - columns // 10])
    # Speckled stone has shadows in every column; a joint stands alone.
    return bool(crossed[-1] >= max(JOINT_SPAN, min(crossed[len(crossed) // 2] + 0.5, 1.01)))
