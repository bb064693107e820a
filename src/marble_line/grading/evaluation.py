"""Grade slabs that the grader never saw. Everything is fitted inside the fold."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from marble_line.errors import UsageError
from marble_line.grading import metrics
from marble_line.grading.fitting import fit_grader
from marble_line.grading.folds import Fold
from marble_line.grading.measuring import Measured
from marble_line.grading.parallel import Progress, for_each, silently


@dataclass(frozen=True)
class Evaluation:
    """A row for each time that a slab was held out."""

    measured: Measured
    tested: np.ndarray  # indices into `measured.slabs`
    probabilities: np.ndarray

    @property
    def truth(self) -> np.ndarray:
        return self.measured.truth[self.tested]

    @property
    def predicted(self) -> np.ndarray:
        return self.probabilities.argmax(axis=1)

    @property
    def confidence(self) -> np.ndarray:
        return self.probabilities.max(axis=1)

    @property
    def right(self) -> np.ndarray:
        return self.predicted == self.truth

    @property
    def confusion(self) -> np.ndarray:
        return metrics.confusion_matrix(self.truth, self.predicted, len(self.measured.grades))

    @property
    def accuracy(self) -> float:
        return metrics.accuracy(self.confusion)

    @property
    def interval(self) -> tuple[float, float]:
        """Counts each slab once, since testing it again adds no evidence about other slabs."""
        return metrics.interval(self.accuracy, len(np.unique(self.tested)))

    def summary(self) -> dict:
        """What `evaluate --json` prints."""
        return {
            "recipe": self.measured.recipe.name,
            "colour_space": self.measured.recipe.colour_space,
            "accuracy": self.accuracy,
            "interval": self.interval,
            "balanced_accuracy": metrics.balanced_accuracy(self.confusion),
            "grades": self.measured.grades,
            "confusion": self.confusion.tolist(),
            "predictions": self.predictions(),
        }

    def predictions(self) -> list[dict]:
        grades, slabs = self.measured.grades, self.measured.slabs
        return [
            {
                "file": slabs[index].sample.name,
                "truth": slabs[index].sample.grade,
                "predicted": grades[predicted],
                "confidence": float(confidence),
            }
            for index, predicted, confidence in zip(
                self.tested, self.predicted, self.confidence, strict=True
            )
        ]

    def misgraded(self) -> list[int]:
        """The row of each misgraded slab's most confident error, the most confident first."""
        right = self.right
        rows: dict[int, int] = {}
        for row in np.argsort(-self.confidence, kind="stable"):
            if not right[row]:
                rows.setdefault(self.tested[row], int(row))
        return list(rows.values())


def cross_validate(
    measured: Measured,
    repeats: Sequence[Sequence[Fold]],
    groups: np.ndarray,
    progress: Progress = silently,
) -> Evaluation:
    """Run each repeat's folds, with the repeat's number as the classifier's random seed."""

    def run(job: tuple[int, Fold]) -> np.ndarray:
        seed, (train, test) = job
        if not len(train):
            raise UsageError("a fold has no photo to learn from")
        grader = fit_grader(measured, train, groups, seed)
        return grader.probabilities(measured.features[test], len(measured.grades))

    jobs = [(seed, fold) for seed, folds in enumerate(repeats) for fold in folds]
    probabilities = np.vstack(for_each(run, jobs, "Testing on held-out slabs", progress))
    tested = np.concatenate([test for _, (_, test) in jobs])
    order = np.argsort(tested, kind="stable")
    return Evaluation(measured, tested[order], probabilities[order])
