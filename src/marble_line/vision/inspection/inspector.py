"""Everything that is read from a slab's face, apart from its grade."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from marble_line.vision.camera.lens import LensModel
from marble_line.vision.findings import Chip, Crack, Findings, Pixels, Size
from marble_line.vision.inspection.cracks import StoneEdges, find_cracks
from marble_line.vision.inspection.shade import ground_colour
from marble_line.vision.inspection.similarity import signature
from marble_line.vision.inspection.size import measure
from marble_line.vision.segmentation.chips import in_metres
from marble_line.vision.segmentation.finder import Found, find_slab
from marble_line.vision.segmentation.gaps import fill_gaps, marked_gaps
from marble_line.vision.segmentation.silhouette import NoSlab

Defect = TypeVar("Defect", Crack, Chip)


def inspect(
    rgb: Pixels, metres_per_pixel: float = 0.0, chips: Sequence[Chip] = (), to_edge: bool = True
) -> Findings:
    """Shade, cracks and likeness of a slab that is already cut from the ground.

    Without a scale, `chips` are in pixels. `to_edge` says that the slab ends with the picture.
    """
    gaps = marked_gaps(rgb)
    stone = fill_gaps(rgb, gaps)
    lab = ground_colour(stone)
    edges = StoneEdges(rgb.shape[:2], gaps, chips, metres_per_pixel or 1.0)
    cracks, mask = find_cracks(
        stone, metres_per_pixel, edges if to_edge or gaps is not None else None
    )
    return Findings(lab, cracks, tuple(signature(stone, lab).tolist()), mask)


@dataclass(frozen=True)
class PhotoFindings:
    """What `inspect_photo` found. Places are pixels of the photo."""

    found: Found
    reason: str = ""  # why none was found
    outline: tuple[tuple[float, float], ...] = ()
    face: Findings | None = None
    size: Size | None = None  # needs a scale, and ground all round
    chips: tuple[Chip, ...] | None = None  # need a scale, and an edge

    @property
    def cracks(self) -> tuple[Crack, ...]:
        """The cracks on the face, or none if no slab was found."""
        return self.face.cracks if self.face else ()


def inspect_photo(
    rgb: Pixels, metres_per_pixel: float = 0.0, lens: LensModel | None = None
) -> PhotoFindings:
    """Inspect a photo of a slab, on any ground or cropped to the stone."""
    try:
        slab = find_slab(rgb, lens)
    except NoSlab as error:
        return PhotoFindings("none", str(error))
    outline = tuple(map(tuple, slab.outline.round(2).tolist()))
    if (face := slab.face) is None:
        return PhotoFindings(slab.found, "", outline, inspect(rgb, metres_per_pixel, to_edge=False))

    def in_photo(*places: float) -> tuple[float, ...]:
        return tuple(face.in_frame(np.reshape(places, (1, -1, 2))).ravel().tolist())

    def moved(defect: Defect) -> Defect:
        x, y = in_photo(defect.x, defect.y)
        return replace(defect, x=x, y=y)

    chips = in_metres(slab.chips, metres_per_pixel) if metres_per_pixel else slab.chips
    seen = inspect(slab.pixels, metres_per_pixel, chips)
    cracks = tuple(replace(moved(crack), path=in_photo(*crack.path)) for crack in seen.cracks)
    seen = replace(seen, cracks=cracks, crack_mask=face.put_back(seen.crack_mask))
    if not metres_per_pixel:
        return PhotoFindings(slab.found, "", outline, seen)
    size = None if face.outline.cut_by_frame else measure(face.outline, metres_per_pixel)
    return PhotoFindings(slab.found, "", outline, seen, size, tuple(map(moved, chips)))
