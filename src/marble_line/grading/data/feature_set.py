"""Measure a set of graded photos once, keeping features and thumbnails but no photo."""

from collections import Counter
from collections.abc import Callable, Container, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from marble_line.common.errors import ImageError, UsageError
from marble_line.common.images import encode_image, reporting_memory_errors
from marble_line.common.parallel import Progress, no_progress, parallel_map
from marble_line.common.schema import suggest
from marble_line.grading.data.augmentation import feature_shifts, slabs_to_augment
from marble_line.grading.data.dataset import Sample
from marble_line.grading.preprocessing import BadImage, pixel_digest, prepare
from marble_line.grading.recipe import Recipe
from marble_line.vision.features.extractor import FeatureExtractor
from marble_line.vision.resizing import resize

if TYPE_CHECKING:
    from marble_line.vision.features.resnet import Backbone

_THUMBNAIL_SIDE = 224
_SIZE_PROBES = 9


@dataclass(frozen=True)
class MeasuredSlab:
    """What is kept of a photo, apart from its features."""

    sample: Sample
    digest: str
    pixels: int
    thumbnail_jpeg: bytes
    shifts: np.ndarray  # see `shifts.py`; no rows for most slabs


@dataclass(frozen=True)
class FeatureSet:
    """The measured features of a set of graded photos, and the photos that had to be left out."""

    recipe: Recipe
    extractor: FeatureExtractor
    grades: tuple[str, ...]
    slabs: list[MeasuredSlab]
    names: tuple[str, ...]  # of the features
    features: np.ndarray  # a row per slab
    left_out: list[ImageError | BadImage]

    @property
    def truth(self) -> np.ndarray:
        """Each slab's grade, as an index into `grades`."""
        return np.array([self.grades.index(slab.sample.grade) for slab in self.slabs])


def measure(
    samples: Sequence[Sample],
    recipe: Recipe,
    progress: Progress = no_progress,
    order: Sequence[str] = (),
    backbone: "Backbone | None" = None,
) -> FeatureSet:
    """Measure each photo with a recipe.

    `order` lists the grades from best to worst; without it they are sorted by name. A `backbone`
    from an earlier model saves fetching the recipe's network.
    """
    grades = _ordered({sample.grade for sample in samples}, order)
    check_counts(grades, samples, [])
    extractor = recipe.extractor(_typical_pixels(samples), backbone)
    augmented = (
        {samples[i] for i in slabs_to_augment(len(samples))}
        if recipe.classifier == "kernel"
        else set()
    )
    slabs, names, rows, left_out = measure_each(samples, prepare, extractor, progress, augmented)
    check_counts(grades, [slab.sample for slab in slabs], left_out)
    return FeatureSet(recipe, extractor, grades, slabs, names, np.array(rows), left_out)


def measure_each(
    samples: Sequence[Sample],
    to_slab: Callable[[np.ndarray], np.ndarray],
    extractor: FeatureExtractor,
    progress: Progress,
    augmented: Container[Sample] = (),
) -> tuple[list[MeasuredSlab], tuple[str, ...], list[np.ndarray], list[ImageError | BadImage]]:
    """The usable slabs, the names of the features, each slab's features, and what was left out."""
    names: list[str] = []

    def measure_one(sample: Sample) -> tuple[MeasuredSlab, np.ndarray] | ImageError | BadImage:
        try:
            with reporting_memory_errors(sample.path):
                rgb = sample.read()
                slab = to_slab(rgb)
                features = extractor.features(slab)
        except ImageError as error:
            return ImageError(str(error))  # without the traceback, which holds the pixels
        except BadImage as error:
            return BadImage(f"{sample.path}: {error}")
        names[:] = features
        row = np.array(list(features.values()))
        shifts = (
            feature_shifts(extractor, slab, row) if sample in augmented else np.empty((0, len(row)))
        )
        jpeg = encode_image(resize(slab, min(1, _THUMBNAIL_SIDE / max(slab.shape))), ".jpg")
        return MeasuredSlab(sample, pixel_digest(rgb), slab.size // 3, jpeg, shifts), row

    results = parallel_map(measure_one, samples, "Measuring", progress)
    left_out = [result for result in results if isinstance(result, Exception)]
    good = [result for result in results if isinstance(result, tuple)]
    return [slab for slab, _ in good], tuple(names), [row for _, row in good], left_out


def _ordered(grades: set[str], order: Sequence[str]) -> tuple[str, ...]:
    by_name = sorted(grades, key=str.casefold)
    for grade in order:
        if grade not in grades:
            raise UsageError(f"--order: no grade '{grade}'; {suggest(grade, by_name)}")
    if order and sorted(order) != sorted(grades):
        raise UsageError(f"--order must name each of {', '.join(by_name)} once")
    return tuple(order or by_name)


def check_counts(
    grades: Sequence[str], samples: Sequence[Sample], left_out: Sequence[Exception]
) -> None:
    """Raise `UsageError` unless there are two or more grades, with two or more photos of each."""
    if len(grades) < 2:
        raise UsageError(f"two or more grades are needed, but found only {', '.join(grades)!r}")
    counts = Counter(sample.grade for sample in samples)
    for grade in grades:
        if counts[grade] < 2:
            why = f" ({len(left_out)} left out; first, {left_out[0]})" if left_out else ""
            raise UsageError(
                f"grade '{grade}' has {counts[grade]} usable photo(s){why}; "
                "two are the minimum and five a good start"
            )


def _typical_pixels(samples: Sequence[Sample]) -> float:
    sizes = []
    for sample in samples[:: max(1, len(samples) // _SIZE_PROBES)]:
        with suppress(ImageError, BadImage), reporting_memory_errors(sample.path):  # reported later
            sizes.append(prepare(sample.read()).size / 3)
    return float(np.median(sizes or [1]))
