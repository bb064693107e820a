"""Applies a fitted kernel classifier without importing scikit-learn, which is slow to load."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

_CLIP = 5.0  # standard deviations; keeps one wild feature from deciding a distance


@dataclass(frozen=True)
class Metric:
    """A linear map of features that stretches what separates grades, and shrinks what varies in
    them.
    """

    columns: np.ndarray
    scale: np.ndarray
    nuisances: np.ndarray

    def __call__(self, slabs: np.ndarray) -> np.ndarray:
        placed = slabs[:, self.columns] * self.scale
        return placed - (placed @ self.nuisances.T) @ self.nuisances


class KernelScorer:
    """The fitted arrays of a `WeightedKernelClassifier`, as a model file keeps them."""

    columns_: np.ndarray
    scale_: np.ndarray
    nuisances_: np.ndarray
    slabs_: np.ndarray
    dual_: np.ndarray

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        """The probability of each grade, as slabs x grades.

        Each slab is scored alone, or float32's rounding would depend on what else is scored with
        it.
        """
        metric = Metric(self.columns_, self.scale_, self.nuisances_)
        distances = [squared_distances(metric(slab[None]), self.slabs_) for slab in clipped(X)]
        return softmax(kernel(np.vstack(distances)) @ self.dual_, axis=1)


def clipped(standardised: np.ndarray) -> np.ndarray:
    """Limit standardised features to five standard deviations, as `float32`."""
    return np.clip(standardised, -_CLIP, _CLIP).astype(np.float32)


def squared_distances(slabs: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The squared Euclidean distance from each row of `slabs` to each row of `others`."""
    lengths, other_lengths = (np.einsum("ij,ij->i", rows, rows) for rows in (slabs, others))
    return np.maximum(lengths[:, None] + other_lengths - 2 * (slabs @ others.T), 0)


def kernel(distances: np.ndarray) -> np.ndarray:
    """Cauchy's kernel, whose long tail still ranks far slabs, plus a constant for the bias."""
    return 1 + 1 / (1 + distances.astype(np.float64))
