"""Teach a model from graded photos."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from marble_line.common.errors import MarbleLineError
from marble_line.common.parallel import Progress, no_progress
from marble_line.grading.classifiers import confidence
from marble_line.grading.classifiers.novelty import NoveltyDetector
from marble_line.grading.classifiers.splitters import k_fold
from marble_line.grading.data import near_duplicates
from marble_line.grading.data.dataset import Sample
from marble_line.grading.data.feature_set import FeatureSet, MeasuredSlab, measure
from marble_line.grading.model import Model
from marble_line.grading.model_card import ModelCard, TrainingPhoto
from marble_line.grading.recipe import Recipe
from marble_line.grading.training import summary
from marble_line.grading.training.cross_validation import Evaluation, cross_validate
from marble_line.grading.training.fitting import fit_pipeline

_FOLDS = 10


def train(
    samples: Sequence[Sample],
    recipe: Recipe,
    *,
    progress: Progress = no_progress,
    order: Sequence[str] = (),
    calibration: str = "",
    metres_per_pixel: float = 0.0,
    review_share: float | None = None,
    max_errors: float | None = None,
) -> Model:
    """Measure the photos and learn from them. `card.expected` says how well that went."""
    return fit_model(
        measure(samples, recipe, progress, order),
        progress=progress,
        calibration=calibration,
        metres_per_pixel=metres_per_pixel,
        review_share=review_share,
        max_errors=max_errors,
    )


def fit_model(
    measured: FeatureSet,
    *,
    progress: Progress = no_progress,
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
    grouping = near_duplicates.group_slabs(measured, progress)
    groups = grouping.groups
    held_out = cross_validate(measured, [k_fold(truth, groups, _FOLDS)], groups, progress)
    sharpness = confidence.fit_inverse_temperature(
        confidence.log_scores(held_out.probabilities), held_out.truth
    )
    held_out = replace(
        held_out, probabilities=confidence.scale_temperature(held_out.probabilities, sharpness)
    )
    if threshold is None:
        threshold = _threshold(held_out, review_share, max_errors)
    card = ModelCard(
        recipe=measured.recipe,
        grades=measured.grades,
        feature_names=measured.names,
        working_scale=measured.extractor.working_scale,
        calibration=calibration,
        metres_per_pixel=metres_per_pixel,
        sharpness=sharpness,
        threshold=threshold,
        taught=[_taught(slab) for slab in slabs],
        expected=summary.expected_performance(held_out, threshold, grouping.copies),
    )
    return Model(
        card,
        measured.extractor,
        fit_pipeline(measured, np.arange(len(slabs)), groups),
        NoveltyDetector.fit(measured.names, measured.features, truth, groups),
        measured.features.astype("float32"),
        [slab.shifts for slab in slabs],
        [slab.thumbnail_jpeg for slab in slabs],
    )


def _taught(slab: MeasuredSlab) -> TrainingPhoto:
    name, grade, group = slab.sample.name, slab.sample.grade, slab.sample.group
    return TrainingPhoto(
        name=name, grade=grade, group=group, digest=slab.digest, pixels=slab.pixels
    )


def _threshold(held_out: Evaluation, review_share: float | None, max_errors: float | None) -> float:
    if review_share is not None:
        return confidence.threshold_for_review(review_share, held_out.confidence)
    if max_errors is None:
        return confidence.default_threshold(held_out.confidence)
    threshold = confidence.threshold_for_errors(max_errors, held_out.confidence, held_out.right)
    if threshold is None:
        raise MarbleLineError(
            f"no confidence threshold keeps errors to {max_errors:.1%} on held-out slabs; "
            "allow more, or add slabs and check their labels"
        )
    return threshold
