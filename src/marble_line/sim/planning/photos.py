"""A real photo that the simulated line feeds as a slab, with the size that it is given."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from marble_line.common.images import NO_OPTIONS, ReadOptions, read_image
from marble_line.common.schema import Schema
from marble_line.grading.data.dataset import Sample
from marble_line.line.settings import Format
from marble_line.vision.findings import Pixels
from marble_line.vision.inspection.size import measure, skew
from marble_line.vision.segmentation.finder import find_slab
from marble_line.vision.segmentation.outline import Outline

LARGEST = Format(length=0.6, width=0.4)


class FedPhoto(Schema):
    """A photo of nothing but stone, or a whole frame with a slab in it."""

    path: Path
    name: str
    grade: str
    read_options: ReadOptions = NO_OPTIONS
    turned: bool  # by a quarter, so that the slab's long side lies along the belt
    format: Format
    scale: float  # metres a pixel, when the slab is made as large as the rig takes
    lies: tuple[float, float] | None = None  # in a whole frame: the slab's y and its skew

    @classmethod
    def of(cls, sample: Sample, rgb: Pixels, formats: Iterable[Format]) -> "FedPhoto":
        """Work out the slab's size and pose in a photo. Raises `NoSlab` if it shows none.

        Its size is one of `formats` if that is as near as the frame can tell. Nobody has measured
        the slab in a frame, so the world takes its size from our own outline.
        """
        outline = _outline(rgb)
        length, width = outline.size if outline else rgb.shape[1::-1]
        if turned := width > length:
            length, width, outline = width, length, outline and _outline(np.rot90(rgb))
        scale, lies = min(LARGEST.length / length, LARGEST.width / width), None
        size = Format(length=round(length * scale, 4), width=round(width * scale, 4))
        if outline:
            middle = (outline.lens.height - 1) / 2 - outline.corners[:, 1].mean()
            lies, known = (middle * scale, skew(outline)), measure(outline, scale).uncertainty
            size = next((each for each in formats if _apart(each, size) <= known + 0.001), size)
        return cls(
            path=sample.path.absolute(),
            name=sample.name,
            grade=sample.grade,
            read_options=sample.read_options,
            turned=turned,
            format=size,
            scale=scale,
            lies=lies,
        )

    def face(self) -> Pixels:
        """Read the photo, turned so that the slab's long side lies along x."""
        rgb = read_image(self.path, self.read_options)
        return np.ascontiguousarray(np.rot90(rgb)) if self.turned else rgb


def _apart(first: Format, second: Format) -> float:
    return max(abs(first.length - second.length), abs(first.width - second.width))


def _outline(rgb: Pixels) -> Outline | None:
    face = find_slab(rgb).face
    return face.outline if face else None
