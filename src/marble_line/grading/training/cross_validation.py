"""Grade slabs that the pipeline never saw. Everything is fitted inside the fold."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from marble_line.common.errors import UsageError
from marble_line.common.parallel import Progress, no_progress, parallel_map
from marble_line.grading.classifiers import metrics
from marble_line.grading.classifiers.splitters import Fold
from marble_line.grading.data.feature_set import FeatureSet
from marble_line.grading.training.fitting import fit_pipeline


@dataclass(frozen=True)
class Evaluation:
    """The result of cross-validation, with a row for each time that a slab was held out."""

    measured: FeatureSet
    tested: np.ndarray  # indices into `measured.slabs`
    probabilities: np.ndarray
    copies_across_folds: int = 0  # tested photos of which a copy was learnt in the same fold

    @property
    def truth(self) -> np.ndarray:
        """Each row's true grade, as an index."""
        return self.measured.truth[self.tested]

    @property
    def predicted(self) -> np.ndarray:
        """Each row's most likely grade, as an index."""
        return self.probabilities.argmax(axis=1)

    @property
    def confidence(self) -> np.ndarray:
        """The probability of each row's most likely grade."""
        return self.probabilities.max(axis=1)

    @property
    def right(self) -> np.ndarray:
        """Whether each row was given its true grade."""
        return self.predicted == self.truth

    @property
    def confusion(self) -> np.ndarray:
        """The confusion matrix of all rows."""
        return metrics.confusion_matrix(self.truth, self.predicted, len(self.measured.grades))

    @property
    def accuracy(self) -> float:
        """The share of rows that were given their true grade."""
        return metrics.accuracy(self.confusion)

    @property
    def interval(self) -> tuple[float, float]:
        """The accuracy's 95% interval.

        A slab counts once, since testing it again adds no evidence.
        """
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
            "copies_across_folds": self.copies_across_folds,
            "predictions": self.predictions(),
        }

    def predictions(self) -> list[dict]:
        """Each row's file, true grade, predicted grade and confidence."""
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
    measured: FeatureSet,
    repeats: Sequence[Sequence[Fold]],
    groups: np.ndarray,
    progress: Progress = no_progress,
) -> Evaluation:
    """Run each repeat's folds, with the repeat's number as the classifier's random seed."""

    def run(job: tuple[int, Fold]) -> np.ndarray:
        seed, (train, test) = job
        if not len(train):
            raise UsageError("a fold has no photo to learn from")
        pipeline = fit_pipeline(measured, train, groups, seed)
        return pipeline.probabilities(measured.features[test], len(measured.grades))

    jobs = [(seed, fold) for seed, folds in enumerate(repeats) for fold in folds]
    probabilities = np.vstack(parallel_map(run, jobs, "Testing on held-out slabs", progress))
    tested = np.concatenate([test for _, (_, test) in jobs])
    order = np.argsort(tested, kind="stable")
    return Evaluation(measured, tested[order], probabilities[order])
