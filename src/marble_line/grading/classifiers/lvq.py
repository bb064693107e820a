"""Learning vector quantisation, the classifier of Dislaire et al."""

from typing import Any

import numba
import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from marble_line.grading.classifiers.confidence import fit_inverse_temperature


class LVQ(ClassifierMixin, BaseEstimator):
    """Kohonen's LVQ1: a slab takes the grade of the nearest of a few learnt prototypes.

    Each training slab pulls its nearest prototype closer if their grades agree, and pushes it
    away if not, at a rate that falls from `learning_rate` to zero over `epochs` passes.
    """

    def __init__(
        self,
        prototypes_per_class: int = 4,
        learning_rate: float = 0.03,
        epochs: int = 40,
        random_state: Any = 0,
    ) -> None:
        self.prototypes_per_class = prototypes_per_class
        self.learning_rate = learning_rate
        self.epochs = epochs
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> "LVQ":
        """Learn the prototypes from `X`, of slabs x features, and the grades `y`."""
        X, y = validate_data(self, X, y, dtype=np.float64, order="C", copy=True)
        check_classification_targets(y)
        self.classes_, grades = np.unique(y, return_inverse=True)
        random = check_random_state(self.random_state)
        starts = [self._start(X[grades == grade], random) for grade in range(len(self.classes_))]
        self.prototypes_ = np.vstack(starts)
        self.prototype_grades_ = np.repeat(np.arange(len(starts)), [len(s) for s in starts])
        order = np.concatenate([random.permutation(len(X)) for _ in range(self.epochs)])
        rates = np.linspace(self.learning_rate, 0, len(order), endpoint=False)
        _learn(X, grades, self.prototypes_, self.prototype_grades_, order, rates)
        distances = self._distances(X)
        typical = distances.mean() or 1.0
        self.temperature_ = np.array(
            [typical / fit_inverse_temperature(-distances / typical, grades)]
        )
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """A softmax of the squared distance to each grade's nearest prototype."""
        check_is_fitted(self)
        X = validate_data(self, X, dtype=np.float64, reset=False)
        return softmax(-self._distances(X) / self.temperature_, axis=1)

    def predict(self, X: Any) -> np.ndarray:
        """The most likely grade of each slab."""
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def _start(self, slabs: np.ndarray, random: np.random.RandomState) -> np.ndarray:
        """The means of random parts of one grade, so that no prototype starts on an outlier."""
        parts = np.array_split(random.permutation(slabs), self.prototypes_per_class)
        return np.array([part.mean(axis=0) for part in parts if len(part)])

    def _distances(self, X: np.ndarray) -> np.ndarray:
        squared = cdist(X, self.prototypes_, "sqeuclidean")
        firsts = np.searchsorted(self.prototype_grades_, range(len(self.classes_)))
        return np.minimum.reduceat(squared, firsts, axis=1)


@numba.njit(cache=True, nogil=True)
def _learn(
    slabs: np.ndarray,
    grades: np.ndarray,
    prototypes: np.ndarray,
    prototype_grades: np.ndarray,
    order: np.ndarray,
    rates: np.ndarray,
) -> None:
    for step, at in enumerate(order):
        offsets = slabs[at] - prototypes
        nearest = (offsets**2).sum(axis=1).argmin()
        pull = 1 if prototype_grades[nearest] == grades[at] else -1
        prototypes[nearest] += pull * rates[step] * offsets[nearest]
