"""Kernel ridge regression with a learnt distance, for the classifier and its inner validation."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from sklearn.utils.extmath import randomized_svd

from marble_line.grading.classifiers.confidence import balancing_weights
from marble_line.grading.classifiers.kernel_scoring import Metric, kernel

_NUISANCES = 44  # directions of variation that can be damped
_SHIFT_DAMPING = 3000.0


@dataclass(frozen=True)
class TrainingSet:
    """Standardised features of slabs x features, with each slab's grade as an index."""

    slabs: np.ndarray
    grades: np.ndarray
    part: np.ndarray  # the number of each feature's part
    shifts: np.ndarray  # rows of changes to the features that must not change a grade

    def only(self, rows: np.ndarray) -> "TrainingSet":
        """The same set with only these slabs."""
        return TrainingSet(self.slabs[rows], self.grades[rows], self.part, self.shifts)


@dataclass(frozen=True)
class Hyperparameters:
    """The settings of the classifier that inner cross-validation chooses."""

    weights: np.ndarray  # per part, with a sum of 1
    damping: float = 0.0
    ridge: float = 0.03


def fit_metric(data: TrainingSet, hyper: Hyperparameters) -> Metric:
    """Learn a distance in which grades lie far apart, scaled so that the mean distance is 1."""
    scale = relevance(data) * np.sqrt(hyper.weights[data.part], dtype=np.float32)
    columns = np.flatnonzero(scale)
    scale = scale[columns]
    placed, shifts = (rows[:, columns] * scale for rows in (data.slabs, data.shifts))
    nuisances = _nuisances(placed, data.grades, shifts, hyper.damping)
    mean_distance = 2 * Metric(columns, scale, nuisances)(data.slabs).var(axis=0).sum()
    return Metric(columns, scale / np.sqrt(mean_distance + 1e-6), nuisances)


def relevance(data: TrainingSet) -> np.ndarray:
    """A scale per feature that grows with Fisher's ratio; each part's mean distance becomes 1."""
    slabs, grades, part = data.slabs, data.grades, data.part
    members = [slabs[grades == grade] for grade in np.unique(grades)]
    between = np.var([rows.mean(axis=0) for rows in members], axis=0)
    within = sum(len(rows) * rows.var(axis=0) for rows in members) / len(slabs)
    weight = (between + 0.03) ** 2 / (within + 0.1)
    mean_distance = 2 * np.bincount(part, weight * slabs.var(axis=0)) + 1e-6
    return np.sqrt(weight / mean_distance[part]).astype(np.float32)


def _nuisances(
    placed: np.ndarray, grades: np.ndarray, shifts: np.ndarray, damping: float
) -> np.ndarray:
    """Within-class covariance normalisation, as the directions to take part of away."""
    inside = placed.copy()
    for grade in np.unique(grades):
        inside[grades == grade] -= placed[grades == grade].mean(axis=0)
    rows = np.vstack(
        [
            inside * (damping / len(inside)) ** 0.5,
            shifts * (_SHIFT_DAMPING / max(1, len(shifts))) ** 0.5,
        ]
    )
    _, spreads, directions = randomized_svd(rows, _NUISANCES, n_iter=2, random_state=0)
    kept = (1 + spreads**2 / (inside.var(axis=0).sum() + 1e-6)) ** -0.5
    return (directions * np.sqrt(1 - kept)[:, None]).astype(np.float32)


def solve(distances: np.ndarray, grades: np.ndarray, grade_count: int, ridge: float) -> np.ndarray:
    """Coefficients that turn a row of the kernel into a score per grade."""
    gram = kernel(distances)
    gram[np.diag_indices(len(gram))] += ridge / balancing_weights(grades)
    factor = cho_factor(gram, overwrite_a=True, check_finite=False)
    return cho_solve(factor, np.eye(grade_count)[grades], check_finite=False)
