"""What a model says about itself: the JSON part of its file."""

from pydantic import BaseModel, ConfigDict

from marble_line.grading.classifiers.confidence import Tradeoff
from marble_line.grading.recipe import Recipe


class _Record(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class TrainingPhoto(_Record):
    """One photo that the model was taught."""

    name: str
    grade: str
    group: str | None
    digest: str  # of its pixels
    pixels: int


class SuspectLabel(_Record):
    """A label that a grader which had not seen the slab confidently disagreed with."""

    name: str
    label: str
    predicted: str
    confidence: float


class ExpectedPerformance(_Record):
    """How the recipe did on held-out slabs while training."""

    accuracy: float
    interval: tuple[float, float]
    confusion: list[list[int]]  # rows are labels, columns given grades
    chosen: Tradeoff
    tradeoffs: list[Tradeoff]
    best_to_worst: int  # slabs of the first grade given the last, or the other way
    best_to_worst_unreviewed: int
    suspects: list[SuspectLabel]
    warnings: list[str]
    unreadable: list[str]


class ModelCard(_Record):
    """How a model was made, and how well it did. `sharpness` is its inverse temperature."""

    recipe: Recipe
    grades: tuple[str, ...]
    feature_names: tuple[str, ...]
    working_scale: float
    calibration: str  # digest; empty for none
    metres_per_pixel: float  # zero for unknown
    sharpness: float
    threshold: float
    taught: list[TrainingPhoto]
    expected: ExpectedPerformance

    @property
    def pixel_range(self) -> tuple[int, int]:
        """The pixel counts of the smallest and the largest taught slab."""
        sizes = [slab.pixels for slab in self.taught]
        return min(sizes), max(sizes)
