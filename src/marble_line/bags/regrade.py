"""Grades a bag's slabs again. It reads the bag and touches nothing else."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache

from marble_line.bags.slabs import RecordedSlab
from marble_line.bags.storage import BagError
from marble_line.common.errors import ModelError, UsageError
from marble_line.grading.model import Model
from marble_line.line.messages import ModelFile


@dataclass(frozen=True)
class Verdict:
    """What one model made of one slab."""

    status: str
    grade: str | None
    confidence: float
    model: str  # its digest

    @property
    def name(self) -> str:
        """The grade, or else the reason for review in brackets."""
        return self.grade or f"({self.status.replace('_', ' ')})"


@dataclass(frozen=True)
class Regraded:
    """A slab's recorded verdict beside its new one."""

    id: str
    was: Verdict | None  # None if the bag holds no grade for the slab
    now: Verdict

    @property
    def changed(self) -> bool:
        """Whether the grade differs. One reason for review in place of another is no change."""
        return self.was is not None and self.was.grade != self.now.grade


def recorded_model(file: ModelFile | None) -> Model:
    """Load the model that a bag holds. Raises `UsageError` if it holds none."""
    if not (file and file.content):
        raise UsageError("the bag does not hold the model; give --model, or model:= to launch")
    try:
        return Model.from_bytes(file.content)
    except ModelError as error:
        raise BagError(f"the model in the bag: {error}") from error


def regrade(slabs: Iterable[RecordedSlab], model: Model | None = None) -> Iterator[Regraded]:
    """Grade each slab again: with `model`, or else with the one that graded it on the line."""
    load = lru_cache(maxsize=1)(recorded_model)
    for slab in slabs:
        judge, image, was = model or load(slab.model), slab.image, None
        result = judge.grade(
            image.image,
            metres_per_pixel=image.metres_per_pixel,
            calibration=image.calibration,
            cut=False,
        )
        if old := slab.grade:
            was = Verdict(
                old.status.name.lower(), old.grade or None, old.confidence, old.model_digest
            )
        now = Verdict(result.status, result.grade, result.confidence, judge.digest)
        yield Regraded(image.slab_id, was, now)
