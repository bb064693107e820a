"""Slabs' pictures at a size for pages."""

from pathlib import Path

import numpy as np
from PIL import Image

from marble_line.common.images import encode_image, read_image
from marble_line.records.trace import Entry
from marble_line.vision.drawing.annotate import annotate
from marble_line.vision.findings import Chip, Crack, Pixels

SMALL = 360
LARGE = 1200


def thumbnail_jpeg(rgb: Pixels, side: int) -> bytes:
    """A JPEG of the picture that is at most `side` pixels on its longer side."""
    picture = Image.fromarray(rgb)
    picture.thumbnail((side, side))
    return encode_image(np.asarray(picture), ".jpg")


def size_of(path: Path) -> tuple[int, int]:
    """The width and height of an image file, in pixels."""
    with Image.open(path) as picture:
        return picture.size


def is_shrunk(size: tuple[int, ...], length: float | None, metres_per_pixel: float | None) -> bool:
    """Whether a slab's picture, of this width and height, was shrunk to keep within the budget."""
    whole = length / metres_per_pixel if length and metres_per_pixel else 0.0
    return max(size) == SMALL and size[0] < 0.95 * whole


def annotated_jpeg(folder: Path, slab: Entry) -> bytes:
    """A JPEG of a slab's picture with its cracks and chips drawn on it."""
    findings = slab["findings"] or {}
    cracks = [Crack(**crack) for crack in findings.get("cracks", ())]
    chips = [Chip(**chip) for chip in findings.get("chips", ())]
    rgb = read_image(folder / slab["image"])
    if is_shrunk(
        rgb.shape[1::-1], slab["length"], slab["metres_per_pixel"]
    ):  # back under its marks
        zoom = slab["length"] / slab["metres_per_pixel"] / rgb.shape[1]
        rgb = np.asarray(
            Image.fromarray(rgb).resize((round(zoom * rgb.shape[1]), round(zoom * len(rgb))))
        )
    return thumbnail_jpeg(annotate(rgb, "", cracks, chips), LARGE)
