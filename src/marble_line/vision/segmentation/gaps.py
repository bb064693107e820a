"""Mark where a slab's picture has no stone, and fill those places before it is measured.

The mark is a colour, so that it stays with the picture through messages, bags and exports.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from marble_line.vision.findings import Pixels

#: It looks black, and no camera gives a flat patch of it.
NO_STONE = (2, 0, 5)

_PATCH = np.ones((3, 3), np.uint8)


def mark_gaps(face: Pixels, gaps: NDArray[np.uint8], margin: float) -> None:
    """Paint over the gaps, and over `margin` pixels round them in which ground may still show."""
    left, top, columns, rows = cv2.boundingRect(gaps)
    reach = max(round(margin), 1)
    box = np.s_[
        max(top - reach, 0) : top + rows + reach, max(left - reach, 0) : left + columns + reach
    ]
    face[box][cv2.dilate(gaps[box], _PATCH, iterations=reach) > 0] = NO_STONE


def marked_gaps(face: Pixels) -> NDArray[np.uint8] | None:
    """255 where the picture is marked as having no stone; None if it is nowhere."""
    marked = cv2.inRange(face, NO_STONE, NO_STONE)  # type: ignore[call-overload]
    if not (cv2.countNonZero(marked) and cv2.countNonZero(cv2.erode(marked, _PATCH))):
        return None
    return np.asarray(marked)


def fill_gaps(face: Pixels, gaps: NDArray[np.uint8] | None) -> Pixels:
    """The picture with the stone beside each gap mirrored into it."""
    if gaps is None or gaps.all():
        return face
    _, nearest = cv2.distanceTransformWithLabels(
        gaps, cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL
    )
    here = np.flatnonzero(gaps)
    edge = np.flatnonzero(gaps == 0)[np.asarray(nearest, np.int32).ravel()[here] - 1]
    y, x = 2 * np.array(np.divmod(edge, gaps.shape[1])) - np.divmod(here, gaps.shape[1])
    source = np.arange(gaps.size)
    source[here] = np.ravel_multi_index((y, x), gaps.shape, mode="clip")
    for _ in range(2):  # the mirror image of a wide gap may fall in another
        source[here] = source[source[here]]
    filled = face.copy().reshape(-1, 3)
    filled[here] = filled[np.where(gaps.ravel()[source[here]] > 0, edge, source[here])]
    return filled.reshape(face.shape)
