"""The one way of finding a slab in a picture, for the line and for every command."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from marble_line.vision.camera.lens import LensModel, Points
from marble_line.vision.findings import Chip, Pixels
from marble_line.vision.segmentation.chips import find_chips
from marble_line.vision.segmentation.face import Face
from marble_line.vision.segmentation.gaps import fill_gaps, mark_gaps, marked_gaps
from marble_line.vision.segmentation.outline import Outline, side_lengths
from marble_line.vision.segmentation.silhouette import MOSTLY, NoSlab, find_silhouette
from marble_line.vision.segmentation.tracing import trace_outline

Found = Literal["whole", "partial", "fills_frame", "none"]

SMALLEST_FRAME = 32  # pixels a side; a smaller picture is taken to be all stone


@dataclass(frozen=True)
class Cutout:
    """A slab, straightened. Its chips are measured in pixels."""

    pixels: Pixels  # marked where there is no stone: see `gaps.py`
    face: Face | None = None  # None if the picture is all stone
    chips: tuple[Chip, ...] = ()

    @property
    def found(self) -> Found:
        """Whether the slab is `whole` or `partial`, or the picture is all stone and
        `fills_frame`.
        """
        if self.face is None:
            return "fills_frame"
        outline = self.face.outline
        return "partial" if outline.cut_by_frame or outline.is_broken else "whole"

    @property
    def stone(self) -> Pixels:
        """The picture to measure, with stone in its gaps."""
        return fill_gaps(self.pixels, marked_gaps(self.pixels))

    @property
    def outline(self) -> Points:
        """The edge of the face, clockwise, in the picture's own pixels."""
        if self.face:
            return self.face.outline.in_frame
        bottom, right = np.subtract(self.pixels.shape[:2], 1.0)
        return np.array([[0, 0], [right, 0], [right, bottom], [0, bottom]])


def find_slab(
    rgb: Pixels, lens: LensModel | None = None, empty_belt: Pixels | None = None
) -> Cutout:
    """The most central slab. Raises `NoSlab` if there is none, or it cannot be told where it ends.

    Without a `lens`, its distortion is estimated from the slab's edges. `empty_belt` is the
    `thumbnail` of the same view without a slab.
    """
    if min(rgb.shape[:2]) < SMALLEST_FRAME:
        return Cutout(rgb)
    frame = np.ascontiguousarray(rgb)
    if marked_gaps(frame) is not None:  # it was cut out before, and then exported
        return Cutout(rgb)
    rough = find_silhouette(frame, empty_belt)
    if rough is None:
        return Cutout(rgb)
    outline = trace_outline(frame, rough, lens)
    unproven = _sure_sides(outline, rough.share) < _sides_needed(outline, rough.share)
    if unproven and rough.share > MOSTLY:
        return Cutout(rgb)
    confirmed = (np.array(outline.clearly_seen) > 0.7 * side_lengths(outline.corners)).all()
    if unproven or (rough.doubtful and not confirmed):
        raise NoSlab("the slab cannot be told from the ground")
    face = Face(outline)
    pixels = face.pixels(frame)
    chips, gaps = find_chips(frame, face, pixels)
    if gaps is not None:
        mark_gaps(pixels, gaps, outline.margin + 1 + outline.cell / 3)
    return Cutout(pixels, face, chips)


def _sides_needed(outline: Outline, share: float) -> int:
    """Where much of an outline is the frame's rim, only sawn edges prove that ground shows.

    A photo that was cropped to the stone often keeps a sliver of the table along one side.
    """
    if share > 0.95 and outline.on_rim > 0.2:
        return 2
    return int(outline.on_rim > 0.5)


def _sure_sides(outline: Outline, share: float) -> int:
    """Long, clear edges. One that merely cuts off a corner of the picture may as well be a vein."""
    least = 0.45 * min(outline.lens.width, outline.lens.height)
    return sum(
        seen >= least and (share < 0.8 or np.abs(side.direction).max() > np.cos(np.radians(15)))
        for side, seen in zip(outline.sides, outline.clearly_seen, strict=True)
    )


def cut_out(rgb: Pixels) -> Pixels:
    """Nothing but the slab's stone, straightened. A picture that is all stone is returned whole."""
    return find_slab(rgb).stone
