"""Teach a model from graded photos."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from marble_line.errors import MarbleLineError
from marble_line.grading import advice, doubt, twins
from marble_line.grading.card import Card, Taught
from marble_line.grading.dataset import Sample
from marble_line.grading.evaluation import Evaluation, cross_validate
from marble_line.grading.fitting import fit_grader
from marble_line.grading.folds import k_fold
from marble_line.grading.measuring import Measured, Slab, measure
from marble_line.grading.memory import Memory
from marble_line.grading.model import Model
from marble_line.grading.parallel import Progress, silently
from marble_line.grading.recipe import Recipe

_FOLDS = 10


def train(
    samples: Sequence[Sample],
    recipe: Recipe,
    *,
    progress: Progress = silently,
    order: Sequence[str] = (),
    calibration: str = "",
    metres_per_pixel: float = 0.0,
    review_share: float | None = None,
    max_errors: float | None = None,
) -> Model:
    """Measure the photos and learn from them. `card.expected` says how well that went."""
    return learn(
        measure(samples, recipe, progress, order),
        progress=progress,
        calibration=calibration,
        metres_per_pixel=metres_per_pixel,
        review_share=review_share,
        max_errors=max_errors,
    )


def learn(
    measured: Measured,
    *,
    progress: Progress = silently,
    calibration: str = "",
    metres_per_pixel: float = 0.0,
    review_share: float | None = None,
    max_errors: float | None = None,
    threshold: float | None = None,
) -> Model:
    """Calibrate doubt on held-out slabs, then learn from all of them.

    Any one of the fractions `review_share`, `max_errors` and `threshold` replaces the default
    confidence threshold.
    """
    slabs, truth = measured.slabs, measured.truth
    alike = twins.likeness(slabs)
    groups = twins.twin_groups(slabs, alike, truth)
    held_out = cross_validate(measured, [k_fold(truth, groups, _FOLDS)], groups, progress)
    sharpness = doubt.fit_sharpness(doubt.log_scores(held_out.probabilities), held_out.truth)
    held_out = replace(held_out, probabilities=doubt.sharpen(held_out.probabilities, sharpness))
    if threshold is None:
        threshold = _threshold(held_out, review_share, max_errors)
    card = Card(
        recipe=measured.recipe,
        grades=measured.grades,
        feature_names=measured.names,
        working_scale=measured.setup.working_scale,
        calibration=calibration,
        metres_per_pixel=metres_per_pixel,
        sharpness=sharpness,
        threshold=threshold,
        taught=[_taught(slab) for slab in slabs],
        expected=advice.expectation(held_out, threshold, alike),
    )
    return Model(
        card,
        measured.setup,
        fit_grader(measured, np.arange(len(slabs)), groups),
        Memory.fit(measured.names, measured.features, truth, groups),
        measured.features.astype("float32"),
        [slab.drift for slab in slabs],
        [slab.thumbnail_jpeg for slab in slabs],
    )


def _taught(slab: Slab) -> Taught:
    name, grade, group = slab.sample.name, slab.sample.grade, slab.sample.group
    return Taught(name=name, grade=grade, group=group, digest=slab.digest, pixels=slab.pixels)


def _threshold(held_out: Evaluation, review_share: float | None, max_errors: float | None) -> float:
    if review_share is not None:
        return doubt.threshold_for_review(review_share, held_out.confidence)
    if max_errors is None:
        return doubt.default_threshold(held_out.confidence)
    threshold = doubt.threshold_for_errors(max_errors, held_out.confidence, held_out.right)
    if threshold is None:
        raise MarbleLineError(
            f"no confidence threshold keeps errors to {max_errors:.1%} on held-out slabs; "
            "allow more, or add slabs and check their labels"
        )
    return threshold
