"""Where the simulated line's slabs come from."""

import random
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from marble_line.grading.dataset import Sample
from marble_line.images import read_image
from marble_line.line.messages import ModelFile, SlabGrade, SlabImage, Status
from marble_line.line.settings import Format
from marble_line.schema import Schema
from marble_line.sim.slab import RealFrame, SimSlab
from marble_line.sim.stone import GRADES, synthetic_slab
from marble_line.vision.findings import Pixels
from marble_line.vision.geometry import measure, skew
from marble_line.vision.segmentation.finder import find_slab
from marble_line.vision.segmentation.outline import Outline

SYNTHETIC_SCALE = 0.001
PLAIN_SCALE = 0.01
FINEST_SCALE = 0.0002
LARGEST = Format(length=0.6, width=0.4)

#: Gives the slab of a number, counted from 1.
Stock = Callable[[int], SimSlab]


class Photo(Schema):
    """A photo of nothing but stone, or a whole frame with a slab in it."""

    path: Path
    name: str
    grade: str
    raw_size: tuple[int, int] | None = None
    turned: bool  # by a quarter, so that the slab's long side lies along the belt
    format: Format
    scale: float  # metres a pixel, when the slab is made as large as the rig takes
    lies: tuple[float, float] | None = None  # in a whole frame: the slab's y and its skew

    @classmethod
    def of(cls, sample: Sample, rgb: Pixels, formats: Iterable[Format]) -> "Photo":
        """Its slab is of one of `formats` if that is as near as its frame can tell.

        Nobody has measured the slab in a frame, so the world takes its size from our own outline.
        Raises `NoSlab`.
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
            raw_size=sample.raw_size,
            turned=turned,
            format=size,
            scale=scale,
            lies=lies,
        )

    def face(self) -> Pixels:
        rgb = read_image(self.path, self.raw_size)
        return np.ascontiguousarray(np.rot90(rgb)) if self.turned else rgb


def _apart(first: Format, second: Format) -> float:
    return max(abs(first.length - second.length), abs(first.width - second.width))


def _outline(rgb: Pixels) -> Outline | None:
    face = find_slab(rgb).face
    return face.outline if face else None


def photographed(photos: Sequence[Photo], number: int) -> SimSlab:
    photo = photos[(number - 1) % len(photos)]
    frame = RealFrame(photo.face, *photo.lies) if photo.lies else None
    size, scale = photo.format, photo.scale if frame else max(photo.scale, FINEST_SCALE)
    return SimSlab(
        number, photo.name, photo.grade, size.length, size.width, photo.face, scale, frame
    )


def synthetic(formats: Sequence[Format], seed: int | str, number: int) -> SimSlab:
    chance = random.Random(f"stone {seed} {number}")
    grade, size = chance.choice(GRADES), chance.choice(formats)
    shape = (round(size.width / SYNTHETIC_SCALE), round(size.length / SYNTHETIC_SCALE))
    face = partial(synthetic_slab, grade, shape, chance.getrandbits(48))
    source = f"synthetic/{grade}/{number}"
    return SimSlab(number, source, grade, size.length, size.width, face, SYNTHETIC_SCALE)


def plain(formats: Sequence[Format], seed: int, number: int) -> SimSlab:
    """A flat colour whose strongest channel is its grade."""
    chance = random.Random(f"stone {seed} {number}")
    channel, size = chance.randrange(3), chance.choice(formats)
    colour = [chance.randint(*((190, 230) if each == channel else (120, 160))) for each in range(3)]
    face = partial(np.full, (4, 4, 3), colour, np.uint8)
    grade = GRADES[channel]
    source = f"plain/{grade}/{number}"
    return SimSlab(number, source, grade, size.length, size.width, face, PLAIN_SCALE)


class PlainGrader:
    """Grades plain slabs, so that a long run spends its time on the line and not on stone."""

    file = ModelFile("plain", b"")
    calibration = ""

    def grade(self, slab: SlabImage) -> SlabGrade:
        rows, columns, _ = slab.image.shape
        grade = GRADES[int(slab.image[rows // 2, columns // 2].argmax())]
        scores = tuple(float(each == grade) for each in GRADES)
        return SlabGrade(
            *(slab.stamp, slab.slab_id, Status.GRADED, grade, 1.0, GRADES, scores),
            model_digest=self.file.digest,
            size=slab.size,
        )
