"""Features to probabilities: standardise, reduce and classify, as a recipe says."""

from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

import numpy as np

Arrays = dict[str, np.ndarray]

#: By name, since scikit-learn takes longer to load than the default recipe takes to grade.
_CLASSIFIERS = {
    "kernel": "marble_line.grading.classifiers.kernel_scoring:KernelScorer",
    "network": "marble_line.grading.classifiers.mlp:AdaptiveRateMLP",
    "lvq": "marble_line.grading.classifiers.lvq:LVQ",
}


@dataclass(frozen=True)
class Reduction:
    """Standardises features, and projects them on principal components if it has any."""

    mean: np.ndarray
    spread: np.ndarray
    components: np.ndarray  # empty without PCA

    def __call__(self, features: np.ndarray) -> np.ndarray:
        standardised = (features - self.mean) / self.spread
        return standardised @ self.components.T if self.components.size else standardised


@dataclass(frozen=True)
class Pipeline:
    """A fitted `Reduction` followed by a fitted classifier."""

    reduction: Reduction
    classifier: Any

    def probabilities(self, features: np.ndarray, grade_count: int) -> np.ndarray:
        """A row per slab and a column per grade; a grade that was never taught gets zero."""
        result = np.zeros((len(features), grade_count))
        result[:, self.classifier.classes_] = self.classifier.predict_proba(
            self.reduction(features)
        )
        return result

    def to_arrays(self) -> Arrays:
        """Everything that was fitted, as the arrays that a model file stores."""
        fitted = {k: np.asarray(v) for k, v in vars(self.classifier).items() if k.endswith("_")}
        return vars(self.reduction) | fitted

    @classmethod
    def from_arrays(cls, kind: str, arrays: Arrays) -> "Pipeline":
        """Rebuild a pipeline from stored arrays. `kind` is the recipe's `classifier`."""
        classifier = resolve_name(_CLASSIFIERS[kind])()
        for name, array in arrays.items():
            if name.endswith("_") and not name.startswith("_"):
                setattr(classifier, name, array if array.ndim else array.item())
        return cls(Reduction(arrays["mean"], arrays["spread"], arrays["components"]), classifier)
