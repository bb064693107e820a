"""Where the simulated line's slabs come from."""

import random
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from marble_line.line.messages import ModelFile, SlabGrade, SlabImage, Status
from marble_line.line.settings import Format
from marble_line.sim.planning.jobs import TrueJob, job_of
from marble_line.sim.planning.photos import FedPhoto
from marble_line.sim.planning.plan import Plan
from marble_line.sim.planning.scenario import Stone
from marble_line.sim.rendering.stone import GRADES, synthetic_slab
from marble_line.sim.world.slab import RealFrame, SimSlab

SYNTHETIC_SCALE = 0.001
PLAIN_SCALE = 0.01
FINEST_SCALE = 0.0002

_PLAIN_LIGHTNESS = {"cream": 1.0, "grey": 0.62}
_DARKEST_CREAM = 165  # in its strongest channel


#: Gives the slab of a number, counted from 1.
SlabSupply = Callable[[int], SimSlab]


def slab_supply(plan: Plan, jobs: list[TrueJob]) -> SlabSupply:
    """The slabs that a shift feeds: its photos if it has any, or else the scenario's stone."""
    make = plain if plan.scenario.stone == "plain" else synthetic

    def supply(number: int) -> SimSlab:
        job = job_of(jobs, number)
        if plan.photos:
            slab = photographed(plan.photos, number)
        else:
            slab = make(job.settings.slabs.formats, plan.seed, number, job.stone)
        slab.job = job
        return slab

    return supply


def photographed(photos: Sequence[FedPhoto], number: int) -> SimSlab:
    """The slab of this number, from photos that are fed in turn."""
    photo = photos[(number - 1) % len(photos)]
    frame = RealFrame(photo.face, *photo.lies) if photo.lies else None
    size, scale = photo.format, photo.scale if frame else max(photo.scale, FINEST_SCALE)
    return SimSlab(
        number, photo.name, photo.grade, size.length, size.width, photo.face, scale, frame
    )


def synthetic(
    formats: Sequence[Format], seed: int | str, number: int, stone: Stone = "cream"
) -> SimSlab:
    """The slab of this number, of synthetic stone in a random grade and format."""
    chance = random.Random(f"stone {seed} {number}")
    grade, size = chance.choice(GRADES), chance.choice(formats)
    shape = (round(size.width / SYNTHETIC_SCALE), round(size.length / SYNTHETIC_SCALE))
    face = partial(synthetic_slab, grade, shape, chance.getrandbits(48), stone)
    source = f"synthetic/{grade}/{number}"
    return SimSlab(number, source, grade, size.length, size.width, face, SYNTHETIC_SCALE)


def plain(formats: Sequence[Format], seed: int, number: int, stone: Stone = "cream") -> SimSlab:
    """The slab of this number, in a flat colour whose strongest channel is its grade."""
    chance = random.Random(f"stone {seed} {number}")
    channel, size = chance.randrange(3), chance.choice(formats)
    colour = [chance.randint(*((190, 230) if each == channel else (120, 160))) for each in range(3)]
    face = partial(
        np.full, (4, 4, 3), np.multiply(colour, _PLAIN_LIGHTNESS[stone]).round(), np.uint8
    )
    grade = GRADES[channel]
    source = f"plain/{grade}/{number}"
    return SimSlab(number, source, grade, size.length, size.width, face, PLAIN_SCALE)


class PlainGrader:
    """Grades plain slabs, so that a long run spends its time on the line and not on stone."""

    file = ModelFile("plain", b"")
    calibration = ""
    lineage = ""
    stone = "cream"

    @classmethod
    def for_model(cls, path: str) -> "PlainGrader":
        """The grader that a model's file stands for. One whose name says so is for grey stone."""
        grader = cls()
        if Path(path).stem == "grey":
            grader.stone, grader.file = "grey", ModelFile("plain_grey", b"")
        return grader

    def grade(self, slab: SlabImage) -> SlabGrade:
        rows, columns, _ = slab.image.shape
        colour = slab.image[rows // 2, columns // 2]
        grade = GRADES[int(colour.argmax())]
        scores = tuple(float(each == grade) for each in GRADES)
        graded = SlabGrade(
            *(slab.stamp, slab.slab_id, Status.GRADED, grade, 1.0, GRADES, scores),
            model_digest=self.file.digest,
            size=slab.size,
        )
        if self.stone == ("cream" if colour.max() >= _DARKEST_CREAM else "grey"):
            return graded
        return replace(graded, status=Status.UNKNOWN_STONE, grade="", reason="another stone")
