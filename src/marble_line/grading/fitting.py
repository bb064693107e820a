"""Fit a recipe's reduction and classifier to some of the measured slabs."""

import numpy as np
from sklearn.preprocessing import StandardScaler

from marble_line.grading.families import parts_of
from marble_line.grading.grader import Grader, Reduction
from marble_line.grading.kernel import WeighedKernel
from marble_line.grading.lvq import LVQ
from marble_line.grading.measuring import Measured
from marble_line.grading.network import AdaptiveNetwork
from marble_line.grading.recipe import Recipe


def fit_grader(measured: Measured, rows: np.ndarray, groups: np.ndarray, seed: int = 0) -> Grader:
    """Learn from these rows alone. Any inner validation holds out each group whole."""
    recipe, features, truth = measured.recipe, measured.features[rows], measured.truth[rows]
    reduction = _fit_reduction(recipe, features)
    if recipe.classifier != "kernel":
        classifier = {"network": AdaptiveNetwork, "lvq": LVQ}[recipe.classifier](random_state=seed)
        return Grader(reduction, classifier.fit(reduction(features), truth))
    drifts = [slab.drift for row in rows if len((slab := measured.slabs[row]).drift)]
    drift = reduction(reduction.mean + (np.mean(drifts, axis=0) if drifts else features[:0]))
    kernel = WeighedKernel(parts_of(measured.names) if recipe.reduction == "none" else None)
    return Grader(reduction, kernel.fit(reduction(features), truth, groups[rows], drift))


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
