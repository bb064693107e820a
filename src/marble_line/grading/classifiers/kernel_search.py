"""Inner cross-validation: which parts of the features should count for this job, and how much.

With few slabs the best of many tries is mostly luck, so the search starts from a sound guess and
keeps a change only if its gain is beyond chance.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from scipy.special import softmax

from marble_line.grading.classifiers.confidence import balancing_weights, fit_inverse_temperature
from marble_line.grading.classifiers.kernel_ridge import (
    Hyperparameters,
    TrainingSet,
    fit_metric,
    relevance,
    solve,
)
from marble_line.grading.classifiers.kernel_scoring import kernel, squared_distances
from marble_line.grading.classifiers.splitters import Fold, k_fold

#: Parts that change with the lamp. They count only where they are the best, or prove their need.
LAMP_BOUND = ("colour/lightness",)

_FOLDS = 5
_MOST_SLABS = 800  # to learn from, and to test on, in one inner fold
_SELECTIVITIES = (4, 1, 16)
_OFFERS = (0.2, 0.6)  # of the whole weight
_DAMPINGS = (30.0, 0.0)
_OTHER_RIDGES = (0.003, 0.3)
_UNTESTED_SHARPNESS = 4.0


@dataclass(frozen=True)
class _Trial:
    hyper: Hyperparameters
    sharpness: float
    losses: np.ndarray  # Brier score of each held-out slab

    def or_better(self, other: "_Trial", standard_errors: float) -> "_Trial":
        gains = self.losses - other.losses
        chance = standard_errors * gains.std() / np.sqrt(len(gains)) + 1e-3
        return other if gains.mean() > chance else self


def search_hyperparameters(
    data: TrainingSet, groups: np.ndarray, names: np.ndarray
) -> tuple[Hyperparameters, float]:
    """Find the hyperparameters that grade held-out slabs best.

    Returns them with the inverse temperature that calibrates the scores. `names` names the parts.
    """
    if len(np.unique(groups)) < 2 or np.bincount(data.grades).max() < 2:
        return Hyperparameters(_shares(np.ones(len(names)))), _UNTESTED_SHARPNESS
    folds = _InnerFolds(data, groups)
    weights = _part_weights(folds, steady=~np.isin(names, LAMP_BOUND))
    distances = {
        damping: folds.distances(Hyperparameters(weights, damping)) for damping in _DAMPINGS
    }
    damped, plain = (
        folds.run(Hyperparameters(weights, damping), d) for damping, d in distances.items()
    )
    best = damped.or_better(plain, 1)
    for ridge in _OTHER_RIDGES:
        trial = folds.run(replace(best.hyper, ridge=ridge), distances[best.hyper.damping])
        best = best.or_better(trial, 1)
    return best.hyper, best.sharpness


def _part_weights(folds: "_InnerFolds", steady: np.ndarray) -> np.ndarray:
    """Start from weights that grow with each part's skill alone, then offer each part more."""

    def run(weights: np.ndarray) -> _Trial:
        return folds.run(Hyperparameters(_shares(weights)), folds.mixed(_shares(weights)))

    alone = np.eye(len(steady))
    guessing = 1 - 1 / folds.grade_count
    skill = np.array([guessing - run(only).losses.mean() for only in alone])
    skill = np.maximum(skill, 1e-3) * (steady | (skill == skill.max())) + 1e-9
    best, *others = (run((skill / skill.max()) ** power) for power in _SELECTIVITIES)
    for trial in others:
        best = best.or_better(trial, 1)
    for only, share in product(alone, _OFFERS):
        best = best.or_better(run(best.hyper.weights * (1 - share) + only * share), 2)
    return best.hyper.weights


def _shares(weights: np.ndarray) -> np.ndarray:
    kept = weights * (weights >= 0.01 * weights.max())
    return kept / kept.sum()


class _InnerFolds:
    """Distances here are a matrix per fold, from the taught and then the tested to the taught."""

    def __init__(self, data: TrainingSet, groups: np.ndarray) -> None:
        self._data, grades = data, data.grades
        self.grade_count = grades.max() + 1
        self._folds = [_thinned(fold, grades) for fold in k_fold(grades, groups, _FOLDS)]
        self._truth = np.concatenate([grades[test] for _, test in self._folds])
        self._by_part = [self._part_distances(*fold) for fold in self._folds]

    def mixed(self, weights: np.ndarray) -> list[np.ndarray]:
        """Without damping, distances are a cheap sum of those of the parts."""
        return [np.tensordot(weights.astype(np.float32), each, 1) for each in self._by_part]

    def distances(self, hyper: Hyperparameters) -> list[np.ndarray]:
        result = []
        for train, test in self._folds:
            metric = fit_metric(self._data.only(train), hyper)
            placed = metric(self._data.slabs[np.r_[train, test]])
            result.append(squared_distances(placed, placed[: len(train)]))
        return result

    def run(self, hyper: Hyperparameters, distances: Iterable[np.ndarray]) -> _Trial:
        held_out = []
        for (train, _), matrix in zip(self._folds, distances, strict=True):
            dual = solve(
                matrix[: len(train)], self._data.grades[train], self.grade_count, hyper.ridge
            )
            held_out.append(kernel(matrix[len(train) :]) @ dual)
        scores = np.vstack(held_out)
        sharpness = fit_inverse_temperature(scores, self._truth)
        misses = softmax(sharpness * scores, axis=1) - np.eye(self.grade_count)[self._truth]
        return _Trial(hyper, sharpness, (misses**2).sum(axis=1) * balancing_weights(self._truth))

    def _part_distances(self, train: np.ndarray, test: np.ndarray) -> np.ndarray:
        scale = relevance(self._data.only(train))
        placed = self._data.slabs[np.r_[train, test]] * scale
        pieces = (placed[:, self._data.part == index] for index in range(self._data.part.max() + 1))
        return np.array([squared_distances(piece, piece[: len(train)]) for piece in pieces])


def _thinned(fold: Fold, grades: np.ndarray) -> Fold:
    """At most `_MOST_SLABS` a side, keeping the rare grades."""

    def thin(rows: np.ndarray) -> np.ndarray:
        luck = np.random.default_rng(0).random(len(rows)) / balancing_weights(grades[rows])
        return np.sort(rows[np.argsort(luck)[:_MOST_SLABS]])

    return thin(fold[0]), thin(fold[1])
