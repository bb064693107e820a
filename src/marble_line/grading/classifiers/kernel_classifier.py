"""A kernel classifier that works out for itself how much each feature family should count."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from marble_line.grading.classifiers.kernel_ridge import TrainingSet, fit_metric, solve
from marble_line.grading.classifiers.kernel_scoring import KernelScorer, clipped, squared_distances
from marble_line.grading.classifiers.kernel_search import search_hyperparameters


class WeightedKernelClassifier(KernelScorer, ClassifierMixin, BaseEstimator):
    """Kernel ridge regression on standardised features, in which every grade counts equally.

    `parts` names the part of a family that each feature belongs to. Inside a part, a feature counts
    by how well it separates the grades. The parts' weights, the damping of what varies inside a
    grade, the ridge and the sharpness of the probabilities are chosen by inner cross-validation.
    """

    def __init__(self, parts: Any = None) -> None:
        self.parts = parts

    def fit(
        self, X: Any, y: Any, groups: Any = None, shifts: Any = None
    ) -> "WeightedKernelClassifier":
        """Slabs that share a number in `groups` are held out together.

        Each row of `shifts` is a change to the features that should not change a grade.
        """
        X, y = validate_data(self, X, y)
        check_classification_targets(y)
        self.classes_, grades = np.unique(y, return_inverse=True)
        names = [""] * X.shape[1] if self.parts is None else self.parts
        self.part_names_, part = np.unique(names, return_inverse=True)
        groups = np.arange(len(X)) if groups is None else np.asarray(groups)
        slabs = clipped(X)
        data = TrainingSet(slabs, grades, part, slabs[:0] if shifts is None else clipped(shifts))
        hyper, sharpness = search_hyperparameters(data, groups, self.part_names_)
        metric = fit_metric(data, hyper)
        self.part_weights_ = hyper.weights
        self.columns_, self.scale_, self.nuisances_ = metric.columns, metric.scale, metric.nuisances
        self.slabs_ = metric(slabs)
        distances = squared_distances(self.slabs_, self.slabs_)
        self.dual_ = sharpness * solve(distances, grades, len(self.classes_), hyper.ridge)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """The probability of each grade, as slabs x grades."""
        check_is_fitted(self)
        return super().predict_proba(validate_data(self, X, reset=False))

    def predict(self, X: Any) -> np.ndarray:
        """The most likely grade of each slab."""
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]
