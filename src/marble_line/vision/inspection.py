"""Everything that is read from a slab's face, apart from its grade."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from marble_line.vision.cracks import find_cracks
from marble_line.vision.cutout import Face, slab_in_photo
from marble_line.vision.findings import Chip, Crack, Findings, Pixels, Size
from marble_line.vision.geometry import find_chips, is_within, measure
from marble_line.vision.likeness import signature
from marble_line.vision.shade import ground_colour

Defect = TypeVar("Defect", Crack, Chip)


def inspect(rgb: Pixels, metres_per_pixel: float = 0.0, chips: Sequence[Chip] = ()) -> Findings:
    """Shade, cracks and likeness of a slab that is already cut from the belt."""
    lab = ground_colour(rgb)
    cracks, mask = find_cracks(rgb, metres_per_pixel, chips)
    return Findings(lab, cracks, tuple(signature(rgb, lab).tolist()), mask)


@dataclass(frozen=True)
class PhotoFindings:
    """Places are pixels of the photo. Size and chips need a scale, and belt all round."""

    face: Findings
    size: Size | None = None
    chips: tuple[Chip, ...] = ()


def inspect_photo(rgb: Pixels, metres_per_pixel: float = 0.0) -> PhotoFindings:
    """Inspect a photo of a slab, on the belt or cropped to the stone."""
    outline = slab_in_photo(rgb)
    if outline is None:
        return PhotoFindings(inspect(rgb, metres_per_pixel))
    face = Face(outline)
    pixels = face.pixels(rgb)

    def in_photo(*places: float) -> tuple[float, ...]:
        return tuple(face.in_frame(np.reshape(places, (1, -1, 2))).ravel().tolist())

    def moved(defect: Defect) -> Defect:
        x, y = in_photo(defect.x, defect.y)
        return replace(defect, x=x, y=y)

    whole = bool(metres_per_pixel) and is_within(outline.corners, rgb)
    chips = find_chips(pixels, outline, metres_per_pixel) if whole else ()
    found = inspect(pixels, metres_per_pixel, chips)
    cracks = tuple(replace(moved(crack), path=in_photo(*crack.path)) for crack in found.cracks)
    found = replace(found, cracks=cracks, crack_mask=face.put_back(found.crack_mask, rgb.shape))
    size = measure(outline, metres_per_pixel) if whole else None
    return PhotoFindings(found, size, tuple(map(moved, chips)))
