"""Inner cross-validation: which parts of the features should count for this job, and how much.

With few slabs the best of many tries is mostly luck, so the search starts from a sound guess and
keeps a change only if its gain is beyond chance.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from scipy.special import softmax

from marble_line.grading.doubt import balancing_weights, fit_sharpness
from marble_line.grading.folds import Fold, k_fold
from marble_line.grading.ridge import Choice, Lesson, fit_metric, relevance, solve
from marble_line.grading.scoring import kernel, squared_distances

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
    choice: Choice
    sharpness: float
    losses: np.ndarray  # Brier score of each held-out slab

    def or_better(self, other: "_Trial", standard_errors: float) -> "_Trial":
        gains = self.losses - other.losses
        chance = standard_errors * gains.std() / np.sqrt(len(gains)) + 1e-3
        return other if gains.mean() > chance else self


def choose(lesson: Lesson, groups: np.ndarray, names: np.ndarray) -> tuple[Choice, float]:
    """The choice that grades held-out slabs best, and the sharpness that calibrates its scores."""
    if len(np.unique(groups)) < 2 or np.bincount(lesson.grades).max() < 2:
        return Choice(_shares(np.ones(len(names)))), _UNTESTED_SHARPNESS
    folds = _InnerFolds(lesson, groups)
    weights = _weigh_parts(folds, steady=~np.isin(names, LAMP_BOUND))
    distances = {damping: folds.distances(Choice(weights, damping)) for damping in _DAMPINGS}
    damped, plain = (folds.run(Choice(weights, damping), d) for damping, d in distances.items())
    best = damped.or_better(plain, 1)
    for ridge in _OTHER_RIDGES:
        trial = folds.run(replace(best.choice, ridge=ridge), distances[best.choice.damping])
        best = best.or_better(trial, 1)
    return best.choice, best.sharpness


def _weigh_parts(folds: "_InnerFolds", steady: np.ndarray) -> np.ndarray:
    """Start from weights that grow with each part's skill alone, then offer each part more."""

    def run(weights: np.ndarray) -> _Trial:
        return folds.run(Choice(_shares(weights)), folds.mixed(_shares(weights)))

    alone = np.eye(len(steady))
    guessing = 1 - 1 / folds.grade_count
    skill = np.array([guessing - run(only).losses.mean() for only in alone])
    skill = np.maximum(skill, 1e-3) * (steady | (skill == skill.max())) + 1e-9
    best, *others = (run((skill / skill.max()) ** power) for power in _SELECTIVITIES)
    for trial in others:
        best = best.or_better(trial, 1)
    for only, share in product(alone, _OFFERS):
        best = best.or_better(run(best.choice.weights * (1 - share) + only * share), 2)
    return best.choice.weights


def _shares(weights: np.ndarray) -> np.ndarray:
    kept = weights * (weights >= 0.01 * weights.max())
    return kept / kept.sum()


class _InnerFolds:
    """Distances here are a matrix per fold, from the taught and then the tested to the taught."""

    def __init__(self, lesson: Lesson, groups: np.ndarray) -> None:
        self._lesson, grades = lesson, lesson.grades
        self.grade_count = grades.max() + 1
        self._folds = [_thinned(fold, grades) for fold in k_fold(grades, groups, _FOLDS)]
        self._truth = np.concatenate([grades[test] for _, test in self._folds])
        self._by_part = [self._part_distances(*fold) for fold in self._folds]

    def mixed(self, weights: np.ndarray) -> list[np.ndarray]:
        """Without damping, distances are a cheap sum of those of the parts."""
        return [np.tensordot(weights.astype(np.float32), each, 1) for each in self._by_part]

    def distances(self, choice: Choice) -> list[np.ndarray]:
        result = []
        for train, test in self._folds:
            metric = fit_metric(self._lesson.only(train), choice)
            placed = metric(self._lesson.slabs[np.r_[train, test]])
            result.append(squared_distances(placed, placed[: len(train)]))
        return result

    def run(self, choice: Choice, distances: Iterable[np.ndarray]) -> _Trial:
        held_out = []
        for (train, _), matrix in zip(self._folds, distances, strict=True):
            dual = solve(
                matrix[: len(train)], self._lesson.grades[train], self.grade_count, choice.ridge
            )
            held_out.append(kernel(matrix[len(train) :]) @ dual)
        scores = np.vstack(held_out)
        sharpness = fit_sharpness(scores, self._truth)
        misses = softmax(sharpness * scores, axis=1) - np.eye(self.grade_count)[self._truth]
        return _Trial(choice, sharpness, (misses**2).sum(axis=1) * balancing_weights(self._truth))

    def _part_distances(self, train: np.ndarray, test: np.ndarray) -> np.ndarray:
        scale = relevance(self._lesson.only(train))
        placed = self._lesson.slabs[np.r_[train, test]] * scale
        pieces = (
            placed[:, self._lesson.part == index] for index in range(self._lesson.part.max() + 1)
        )
        return np.array([squared_distances(piece, piece[: len(train)]) for piece in pieces])


def _thinned(fold: Fold, grades: np.ndarray) -> Fold:
    """At most `_MOST_SLABS` a side, keeping the rare grades."""

    def thin(rows: np.ndarray) -> np.ndarray:
        luck = np.random.default_rng(0).random(len(rows)) / balancing_weights(grades[rows])
        return np.sort(rows[np.argsort(luck)[:_MOST_SLABS]])

    return thin(fold[0]), thin(fold[1])
