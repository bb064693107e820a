"""Nearest-neighbour novelty detection, which notices a stone unlike any that was taught.

It ignores which features tell the grades apart, since another stone may differ in any of them.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from marble_line.grading.classifiers.kernel_scoring import squared_distances
from marble_line.vision.features.extractor import parts_of

_FEATURES_PER_PART = 128  # a sample gives nearly the same distances as thousands do
_USUAL = 0.95  # of taught slabs have another one this near


@dataclass(frozen=True)
class _Aspect:
    name: str
    margin: float  # the limit, as a multiple of the usual distance between neighbours
    least: float = 0.0  # the limit is never below this


_PATTERN = _Aspect("pattern", 1.4)
# These are in logarithms of light, and leave room for a lamp that is 5% warmer or a third dimmer.
_COLOUR = {
    "colour/hue": _Aspect("colour", 2.0, least=0.05),
    "colour/lightness": _Aspect("lightness", 2.0, least=0.4),
}


@dataclass(frozen=True)
class NoveltyDetector:
    """Compares a slab with the taught ones in pattern, colour and lightness separately."""

    columns: np.ndarray
    aspects: np.ndarray  # the name of each column's aspect
    mean: np.ndarray
    scale: np.ndarray
    slabs: np.ndarray
    limits: np.ndarray  # per aspect, by name, and per slab: how far from it a stone is foreign

    @classmethod
    def fit(
        cls, names: Sequence[str], features: np.ndarray, grades: np.ndarray, groups: np.ndarray
    ) -> "NoveltyDetector":
        """Learn from `features`, of slabs x features, how far apart slabs of this stone usually
        are.
        """
        parts = parts_of(names)
        columns = np.concatenate([_sample(parts == part) for part in np.unique(parts)])
        parts, features = parts[columns], features[:, columns]
        aspects = np.array([_COLOUR.get(part, _PATTERN).name for part in parts])
        mean, scale = features.mean(axis=0), _scale(features, parts)
        slabs = ((features - mean) * scale).astype(np.float32)
        by_name = {aspect.name: aspect for aspect in (_PATTERN, *_COLOUR.values())}
        limits = [
            _limits(slabs[:, aspects == name], grades, groups, by_name[name])
            for name in np.unique(aspects)
        ]
        return cls(columns, aspects, mean, scale, slabs, np.array(limits))

    def distances(self, features: np.ndarray) -> np.ndarray:
        """The distance from one slab to each taught slab.

        Beyond about 1 they are different stones.
        """
        return np.sqrt((self._by_aspect(features) ** 2).mean(axis=0))

    def novelty_score(self, features: np.ndarray) -> tuple[float, str]:
        """The distance to the nearest taught slab, where 1 is the limit, and the aspect that
        differs most.
        """
        apart = self._by_aspect(features)
        likest = apart[:, apart.max(axis=0).argmin()]
        return float(likest.max()), str(np.unique(self.aspects)[likest.argmax()])

    def _by_aspect(self, features: np.ndarray) -> np.ndarray:
        squares = (self.slabs - (features[self.columns] - self.mean) * self.scale) ** 2
        means = [squares[:, self.aspects == name].mean(axis=1) for name in np.unique(self.aspects)]
        return np.sqrt(means) / self.limits


def _sample(in_part: np.ndarray) -> np.ndarray:
    return np.random.default_rng(0).permutation(np.flatnonzero(in_part))[:_FEATURES_PER_PART]


def _scale(features: np.ndarray, parts: np.ndarray) -> np.ndarray:
    """Standardises, except colour; in a big part, a feature that barely varied is held back."""
    spread = features.std(axis=0)
    for part in np.unique(parts):
        own = spread[parts == part]
        if part in _COLOUR:
            spread[parts == part] = 1
        elif len(own) == _FEATURES_PER_PART:
            spread[parts == part] = np.hypot(own, 0.3 * np.median(own))
    return np.divide(1, spread, out=np.zeros_like(spread), where=spread > 1e-9)


def _limits(
    slabs: np.ndarray, grades: np.ndarray, groups: np.ndarray, aspect: _Aspect
) -> np.ndarray:
    """A grade whose slabs are all unlike each other, as rare defects are, gets more room."""
    apart = squared_distances(slabs, slabs) / slabs.shape[1]
    apart[groups[:, None] == groups] = np.inf
    nearest = np.sqrt(apart.min(axis=1))
    of_grade = np.array([np.median(nearest[grades == grade]) for grade in range(grades.max() + 1)])
    usual = np.maximum(np.quantile(nearest, _USUAL), of_grade[grades])
    few_slabs = 1 + 3 / len(slabs)  # their spread understates the stone's
    return np.maximum(aspect.margin * few_slabs * usual, aspect.least + 1e-6)
