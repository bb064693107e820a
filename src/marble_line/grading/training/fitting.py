"""Fit a recipe's reduction and classifier to some of the measured slabs."""

import numpy as np
from sklearn.preprocessing import StandardScaler

from marble_line.grading.classifiers.kernel_classifier import WeightedKernelClassifier
from marble_line.grading.classifiers.lvq import LVQ
from marble_line.grading.classifiers.mlp import AdaptiveRateMLP
from marble_line.grading.classifiers.pipeline import Pipeline, Reduction
from marble_line.grading.data.feature_set import FeatureSet
from marble_line.grading.recipe import Recipe
from marble_line.vision.features.extractor import parts_of


def fit_pipeline(
    measured: FeatureSet, rows: np.ndarray, groups: np.ndarray, seed: int = 0
) -> Pipeline:
    """Fit the recipe's pipeline to these rows alone.

    Any inner validation holds out each group whole.
    """
    recipe, features, truth = measured.recipe, measured.features[rows], measured.truth[rows]
    reduction = _fit_reduction(recipe, features)
    if recipe.classifier != "kernel":
        classifier = {"network": AdaptiveRateMLP, "lvq": LVQ}[recipe.classifier](random_state=seed)
        return Pipeline(reduction, classifier.fit(reduction(features), truth))
    measured_shifts = [slab.shifts for row in rows if len((slab := measured.slabs[row]).shifts)]
    shifts = reduction(
        reduction.mean + (np.mean(measured_shifts, axis=0) if measured_shifts else features[:0])
    )
    kernel = WeightedKernelClassifier(
        parts_of(measured.names) if recipe.reduction == "none" else None
    )
    return Pipeline(reduction, kernel.fit(reduction(features), truth, groups[rows], shifts))


def principal_components(standardised: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The components as rows, largest first, and each one's share of the variance."""
    _, spreads, components = np.linalg.svd(standardised, full_matrices=False)
    return components, spreads**2 / ((spreads**2).sum() or 1.0)


def _fit_reduction(recipe: Recipe, features: np.ndarray) -> Reduction:
    scaler = StandardScaler().fit(features)
    components = np.empty(0)
    if recipe.reduction == "pca":
        components, shares = principal_components(scaler.transform(features))
        components = components[: max(1, int((shares >= recipe.min_variance).sum()))]
    return Reduction(scaler.mean_, scaler.scale_, components)
