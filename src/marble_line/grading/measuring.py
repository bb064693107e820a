"""Measure a set of graded photos once, keeping features and thumbnails but no photo."""

from collections import Counter
from collections.abc import Callable, Container, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from marble_line.errors import UsageError
from marble_line.grading.dataset import Sample
from marble_line.grading.drift import measure_drift, probes
from marble_line.grading.families import Setup
from marble_line.grading.parallel import Progress, for_each, silently
from marble_line.grading.preparation import BadImage, pixel_digest, prepare, resize
from marble_line.grading.recipe import Recipe
from marble_line.images import ImageError, encode_image, working_on
from marble_line.schema import suggest

_THUMBNAIL_SIDE = 224
_SIZE_PROBES = 9


@dataclass(frozen=True)
class Slab:
    """What is kept of a photo, apart from its features."""

    sample: Sample
    digest: str
    pixels: int
    thumbnail_jpeg: bytes
    drift: np.ndarray  # see `drift.py`; no rows for most slabs


@dataclass(frozen=True)
class Measured:
    recipe: Recipe
    setup: Setup
    grades: tuple[str, ...]
    slabs: list[Slab]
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
    progress: Progress = silently,
    order: Sequence[str] = (),
) -> Measured:
    """`order` lists the grades from best to worst; without it they are sorted by name."""
    grades = _ordered({sample.grade for sample in samples}, order)
    check_counts(grades, samples, [])
    setup = recipe.setup(_typical_pixels(samples))
    probed = {samples[i] for i in probes(len(samples))} if recipe.classifier == "kernel" else set()
    slabs, names, rows, left_out = measure_each(samples, prepare, setup, progress, probed)
    check_counts(grades, [slab.sample for slab in slabs], left_out)
    return Measured(recipe, setup, grades, slabs, names, np.array(rows), left_out)


def measure_each(
    samples: Sequence[Sample],
    to_slab: Callable[[np.ndarray], np.ndarray],
    setup: Setup,
    progress: Progress,
    probed: Container[Sample] = (),
) -> tuple[list[Slab], tuple[str, ...], list[np.ndarray], list[ImageError | BadImage]]:
    """The usable slabs, the names of the features, each slab's features, and what was left out."""
    names: list[str] = []

    def measure_one(sample: Sample) -> tuple[Slab, np.ndarray] | ImageError | BadImage:
        try:
            with working_on(sample.path):
                rgb = sample.read()
                slab = to_slab(rgb)
                features = setup.features(slab)
        except ImageError as error:
            return ImageError(str(error))  # without the traceback, which holds the pixels
        except BadImage as error:
            return BadImage(f"{sample.path}: {error}")
        names[:] = features
        row = np.array(list(features.values()))
        drift = measure_drift(setup, slab, row) if sample in probed else np.empty((0, len(row)))
        jpeg = encode_image(resize(slab, min(1, _THUMBNAIL_SIDE / max(slab.shape))), ".jpg")
        return Slab(sample, pixel_digest(rgb), slab.size // 3, jpeg, drift), row

    results = for_each(measure_one, samples, "Measuring", progress)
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
        with suppress(ImageError, BadImage), working_on(sample.path):  # reported later
            sizes.append(prepare(sample.read()).size / 3)
    return float(np.median(sizes or [1]))
