"""How `evaluate` holds slabs out: k folds, one at a time, or folds from a file."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from marble_line.common.errors import UsageError
from marble_line.common.parallel import Progress, no_progress
from marble_line.grading.classifiers import splitters
from marble_line.grading.data import fold_file, near_duplicates
from marble_line.grading.data.dataset import Sample
from marble_line.grading.data.feature_set import FeatureSet, measure
from marble_line.grading.recipe import Recipe
from marble_line.grading.training.cross_validation import Evaluation, cross_validate


@dataclass(frozen=True)
class EvaluationProtocol:
    """One way of cross-validating, with a description of it for people."""

    description: str
    repeats: int = 1
    fold_count: int = 0  # zero leaves one out
    given: Sequence[fold_file.NamedFold] = ()

    @classmethod
    def choose(
        cls, samples: Sequence[Sample], file_or_count: str | None, leave_one_out: bool, repeats: int
    ) -> "EvaluationProtocol":
        """Make the protocol that the `evaluate` command's options ask for."""
        again = f", {repeats} repeats" if repeats > 1 else ""
        grouped = any(sample.group for sample in samples)
        if leave_one_out:
            if file_or_count:
                raise UsageError("give --folds or --leave-one-out, not both")
            return cls(f"leave one {'group ' * grouped}out{again}", repeats)
        if file_or_count and not file_or_count.isdecimal():
            path = Path(file_or_count)
            given = fold_file.read_folds(path, samples)
            return cls(f"{len(given)} folds of {path.name}{again}", repeats, given=given)
        if (count := int(file_or_count or 10)) < 2:
            raise UsageError("--folds must be 2 or more, or a file")
        kind = "grouped" if grouped else "stratified"
        return cls(f"{kind} {count}-fold{again}", repeats, count)

    def evaluate(
        self, samples: Sequence[Sample], recipe: Recipe, progress: Progress = no_progress
    ) -> Evaluation:
        """Measure the photos with a recipe, and cross-validate it."""
        return self.run(measure(samples, recipe, progress), progress)

    def run(self, measured: FeatureSet, progress: Progress = no_progress) -> Evaluation:
        """Cross-validate on photos that are measured already."""
        grouping = near_duplicates.group_slabs(measured, progress)
        repeats = [self.folds(measured, grouping.groups, seed) for seed in range(self.repeats)]
        evaluation = cross_validate(measured, repeats, grouping.groups, progress)
        return replace(evaluation, copies_across_folds=grouping.copies_across(repeats[0]))

    def folds(
        self, measured: FeatureSet, groups: np.ndarray, seed: int = 0
    ) -> list[splitters.Fold]:
        """The folds of one repeat, as indices into `measured.slabs`.

        Only given ones split a group.
        """
        if self.given:
            return fold_file.given_folds(self.given, [slab.sample.name for slab in measured.slabs])
        if self.fold_count:
            return splitters.k_fold(measured.truth, groups, self.fold_count, seed)
        return splitters.leave_one_out(groups)
