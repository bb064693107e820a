"""Kernel ridge regression with a learnt distance, for the classifier and its inner validation."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from sklearn.utils.extmath import randomized_svd

from marble_line.grading.doubt import balancing_weights
from marble_line.grading.scoring import Metric, kernel

_NUISANCES = 44  # directions of variation that can be damped
_DRIFT_DAMPING = 3000.0


@dataclass(frozen=True)
class Lesson:
    """Standardised features to learn from."""

    slabs: np.ndarray
    grades: np.ndarray
    part: np.ndarray  # the number of each feature's part
    drift: np.ndarray  # rows of changes to the features that must not change a grade

    def only(self, rows: np.ndarray) -> "Lesson":
        return Lesson(self.slabs[rows], self.grades[rows], self.part, self.drift)


@dataclass(frozen=True)
class Choice:
    """What inner validation decides."""

    weights: np.ndarray  # per part, with a sum of 1
    damping: float = 0.0
    ridge: float = 0.03


def fit_metric(lesson: Lesson, choice: Choice) -> Metric:
    scale = relevance(lesson) * np.sqrt(choice.weights[lesson.part], dtype=np.float32)
    columns = np.flatnonzero(scale)
    scale = scale[columns]
    placed, drift = (rows[:, columns] * scale for rows in (lesson.slabs, lesson.drift))
    nuisances = _nuisances(placed, lesson.grades, drift, choice.damping)
    mean_distance = 2 * Metric(columns, scale, nuisances)(lesson.slabs).var(axis=0).sum()
    return Metric(columns, scale / np.sqrt(mean_distance + 1e-6), nuisances)


def relevance(lesson: Lesson) -> np.ndarray:
    """A scale per feature that grows with Fisher's ratio; each part's mean distance becomes 1."""
    slabs, grades, part = lesson.slabs, lesson.grades, lesson.part
    members = [slabs[grades == grade] for grade in np.unique(grades)]
    between = np.var([rows.mean(axis=0) for rows in members], axis=0)
    within = sum(len(rows) * rows.var(axis=0) for rows in members) / len(slabs)
    weight = (between + 0.03) ** 2 / (within + 0.1)
    mean_distance = 2 * np.bincount(part, weight * slabs.var(axis=0)) + 1e-6
    return np.sqrt(weight / mean_distance[part]).astype(np.float32)


def _nuisances(
    placed: np.ndarray, grades: np.ndarray, drift: np.ndarray, damping: float
) -> np.ndarray:
    """Within-class covariance normalisation, as the directions to take part of away."""
    inside = placed.copy()
    for grade in np.unique(grades):
        inside[grades == grade] -= placed[grades == grade].mean(axis=0)
    rows = np.vstack(
        [
            inside * (damping / len(inside)) ** 0.5,
            drift * (_DRIFT_DAMPING / max(1, len(drift))) ** 0.5,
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
