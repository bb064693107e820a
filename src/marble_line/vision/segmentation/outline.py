"""The edge of a slab's face, and the rectangle that it was sawn as."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from marble_line.vision.camera.lens import LensModel, Points
from marble_line.vision.segmentation.sides import Side

BROKEN = 0.01  # the share of its rectangle that a whole slab may lack


@dataclass(frozen=True)
class Outline:
    """A slab's four sides, its corners and its traced edge.

    Places are ideal pixels, in which the lens's distortion is undone.
    """

    lens: LensModel
    sides: list[Side]
    corners: Points  # of the rectangle, clockwise from the top left
    edge: Points  # of the stone that is there, clockwise
    in_gap: NDArray[np.bool_]  # for each point of `edge`, whether it lies inside the rectangle
    cut_by_frame: bool
    cell: float  # pixels of the frame to a pixel of the network's thumbnail
    margin: float  # from the sides to where the pixels are all stone
    scatter: float  # of a side's fitted place
    edge_width: float  # over which ground turns to stone: under 2 through a sharp lens
    touches_another: bool
    on_rim: float  # the share of the edge that is the frame's rim
    clearly_seen: tuple[float, ...]  # how much of each side shows as a clear edge

    @property
    def size(self) -> tuple[float, float]:
        """The length along x and the width along y."""
        top, right, bottom, left = side_lengths(self.corners)
        return float(top + bottom) / 2, float(left + right) / 2

    @property
    def is_broken(self) -> bool:
        """Whether so much of the sawn rectangle is missing that the slab counts as broken."""
        if not self.in_gap.any():
            return False
        rectangle = points_round(self.sides, self.corners)
        stone, whole = (cv2.contourArea(each.astype(np.float32)) for each in (self.edge, rectangle))
        return stone < (1 - BROKEN) * whole or not all(side.sawn for side in self.sides)

    @property
    def in_frame(self) -> Points:
        """The edge in the frame's own pixels."""
        return self.lens.distort(self.edge).clip(0, (self.lens.width - 1, self.lens.height - 1))


def side_lengths(corners: Points) -> NDArray[np.float64]:
    """The lengths of the four sides between these corners."""
    return np.hypot(*(corners - corners[[1, 2, 3, 0]]).T)


def points_round(sides: list[Side], corners: Points) -> Points:
    """Points all round the rectangle, clockwise."""
    chords = np.linspace(corners, corners[[1, 2, 3, 0]], 16, endpoint=False, axis=1)
    return np.vstack([side.nearest(chord) for side, chord in zip(sides, chords, strict=True)])
