"""Scoring slabs with a taught kernel classifier, which needs none of the slow-to-load learning."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

_CLIP = 5.0  # standard deviations; keeps one wild feature from deciding a distance


@dataclass(frozen=True)
class Metric:
    """Places slabs so that what separates grades is long, and what varies inside them short."""

    columns: np.ndarray
    scale: np.ndarray
    nuisances: np.ndarray

    def __call__(self, slabs: np.ndarray) -> np.ndarray:
        placed = slabs[:, self.columns] * self.scale
        return placed - (placed @ self.nuisances.T) @ self.nuisances


class TaughtKernel:
    """What `kernel.WeighedKernel` learns, and a model file keeps."""

    columns_: np.ndarray
    scale_: np.ndarray
    nuisances_: np.ndarray
    slabs_: np.ndarray
    dual_: np.ndarray

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        """Slab by slab, or float32's rounding would depend on what else is scored with it."""
        metric = Metric(self.columns_, self.scale_, self.nuisances_)
        distances = [squared_distances(metric(slab[None]), self.slabs_) for slab in clipped(X)]
        return softmax(kernel(np.vstack(distances)) @ self.dual_, axis=1)


def clipped(standardised: np.ndarray) -> np.ndarray:
    return np.clip(standardised, -_CLIP, _CLIP).astype(np.float32)


def squared_distances(slabs: np.ndarray, others: np.ndarray) -> np.ndarray:
    lengths, other_lengths = (np.einsum("ij,ij->i", rows, rows) for rows in (slabs, others))
    return np.maximum(lengths[:, None] + other_lengths - 2 * (slabs @ others.T), 0)


def kernel(distances: np.ndarray) -> np.ndarray:
    """Cauchy's kernel, whose long tail still ranks far slabs, plus a constant for the bias."""
    return 1 + 1 / (1 + distances.astype(np.float64))
