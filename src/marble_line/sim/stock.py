"""Where the simulated line's slabs come from."""

import random
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from marble_line.images import read_image
from marble_line.line.messages import ModelFile, SlabGrade, SlabImage, Status
from marble_line.line.settings import Format
from marble_line.schema import Schema
from marble_line.sim.slab import SimSlab
from marble_line.sim.stone import GRADES, synthetic_slab
from marble_line.vision.findings import Pixels

SYNTHETIC_SCALE = 0.001
PLAIN_SCALE = 0.01
FINEST_SCALE = 0.0002
LARGEST = Format(length=0.6, width=0.4)

#: Gives the slab of a number, counted from 1.
Stock = Callable[[int], SimSlab]


class Photo(Schema):
    path: Path
    name: str
    grade: str
    pixels: tuple[int, int]  # along and across the belt
    raw_size: tuple[int, int] | None = None

    @property
    def scale(self) -> float:
        """Metres a pixel, when the photo is made as large a slab as the rig takes."""
        return min(LARGEST.length / self.pixels[0], LARGEST.width / self.pixels[1])

    @property
    def format(self) -> Format:
        length, width = (round(count * self.scale, 4) for count in self.pixels)
        return Format(length=length, width=width)

    def face(self) -> Pixels:
        rgb = read_image(self.path, self.raw_size)
        return rgb if rgb.shape[1] >= rgb.shape[0] else np.ascontiguousarray(np.rot90(rgb))


def photographed(photos: Sequence[Photo], number: int) -> SimSlab:
    photo = photos[(number - 1) % len(photos)]
    size, scale = photo.format, max(photo.scale, FINEST_SCALE)
    return SimSlab(number, photo.name, photo.grade, size.length, size.width, photo.face, scale)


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

    def grade(self, slab: SlabImage) -> SlabGrade:
        rows, columns, _ = slab.image.shape
        grade = GRADES[int(slab.image[rows // 2, columns // 2].argmax())]
        scores = tuple(float(each == grade) for each in GRADES)
        return SlabGrade(
            *(slab.stamp, slab.slab_id, Status.GRADED, grade, 1.0, GRADES, scores),
            model_digest=self.file.digest,
            size=slab.size,
        )
