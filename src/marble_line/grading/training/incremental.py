"""Add slabs to those that a model was taught, when the first photos are long gone."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from marble_line.common.errors import UsageError
from marble_line.common.parallel import Progress, no_progress
from marble_line.grading.data.dataset import Sample
from marble_line.grading.data.feature_set import (
    FeatureSet,
    MeasuredSlab,
    check_counts,
    measure_each,
)
from marble_line.grading.model import Model


def extend_feature_set(
    model: Model,
    samples: Sequence[Sample],
    metres_per_pixel: float = 0.0,
    progress: Progress = no_progress,
) -> FeatureSet:
    """Measure more slabs, and return them after those that the model was taught.

    The samples are slabs without ground. Each replaces any taught slab of its name.
    """
    card = model.card
    if foreign := {sample.grade for sample in samples} - set(card.grades):
        raise UsageError(f"the model has no grade '{min(foreign)}'")
    slabs, _, rows, left_out = measure_each(
        samples,
        lambda rgb: model.at_training_resolution(rgb, metres_per_pixel, cut=False)[0],
        model.extractor,
        progress,
    )
    replaced = {slab.sample.name for slab in slabs}
    kept = [index for index, taught in enumerate(card.taught) if taught.name not in replaced]
    stored = [_stored_slab(model, index) for index in kept]
    check_counts(card.grades, [slab.sample for slab in stored + slabs], left_out)
    features = np.vstack([model.taught_features[kept], *rows])
    return FeatureSet(
        card.recipe,
        model.extractor,
        card.grades,
        stored + slabs,
        card.feature_names,
        features,
        left_out,
    )


def _stored_slab(model: Model, index: int) -> MeasuredSlab:
    taught = model.card.taught[index]
    sample = Sample(Path(taught.name), taught.name, taught.grade, taught.group)
    return MeasuredSlab(
        sample, taught.digest, taught.pixels, model.thumbnails[index], model.feature_shifts[index]
    )
