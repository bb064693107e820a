"""Results as tables of text, for the terminal and the report alike."""

from collections.abc import Sequence

import numpy as np

from marble_line.common.tables import Cell, Table
from marble_line.grading.classifiers import metrics
from marble_line.grading.classifiers.confidence import Tradeoff
from marble_line.grading.training.cross_validation import Evaluation

_WIDEST_MATRIX = 12  # grades; beyond it, confusions are listed instead


def percent(share: float) -> str:
    """A share as a percentage, or a dash if it is undefined."""
    return "-" if np.isnan(share) else f"{share:.1%}"


def accuracy_text(accuracy: float, interval: tuple[float, float]) -> str:
    """An accuracy with its confidence interval, in words."""
    return f"{percent(accuracy)} (95% interval {percent(interval[0])} to {percent(interval[1])})"


def confusion_table(grades: Sequence[str], confusion: np.ndarray) -> Table:
    """The confusion matrix. With many grades, a list of the confusions takes its place."""
    if len(grades) <= _WIDEST_MATRIX:
        rows = [[grade, *row.tolist()] for grade, row in zip(grades, confusion, strict=True)]
        return Table("Confusion matrix", ["label \\ given", *grades], rows)
    cells = sorted(np.argwhere(confusion), key=lambda cell: -confusion[tuple(cell)])
    rows = [[grades[i], grades[j], int(confusion[i, j])] for i, j in cells if i != j]
    return Table("Confusions", ["label", "given", "slabs"], rows)


def rates_table(grades: Sequence[str], confusion: np.ndarray) -> Table:
    """The error rates of each grade against all the others."""
    rates = metrics.rates(confusion).values()
    rows = [[grade, *(percent(rate[i]) for rate in rates)] for i, grade in enumerate(grades)]
    return Table("Each grade against the others", ["grade", *metrics.RATES], rows)


def errors_text(tradeoff: Tradeoff) -> str:
    """The error rate among slabs that are not reviewed, or a dash if there are none."""
    return percent(tradeoff.error_rate) if tradeoff.review_share < 1 else "-"


def tradeoff_table(tradeoffs: Sequence[Tradeoff]) -> Table:
    """The review share and the error rate at each confidence threshold."""
    rows = [[percent(t.threshold), percent(t.review_share), errors_text(t)] for t in tradeoffs]
    header = ["confidence needed", "sent to review", "errors in the rest"]
    return Table("Errors against review share", header, rows)


def comparison_table(evaluations: Sequence[Evaluation]) -> Table:
    """A row for each recipe, with its accuracy."""
    rows: list[list[Cell]] = [
        [
            each.measured.recipe.name,
            each.measured.recipe.space_used or "-",
            len(each.measured.names),
            percent(each.accuracy),
            " to ".join(map(percent, each.interval)),
            percent(metrics.balanced_accuracy(each.confusion)),
        ]
        for each in evaluations
    ]
    header = ["recipe", "colour", "features", "accuracy", "95% interval", "mean SE"]
    return Table("Recipes compared", header, rows)
