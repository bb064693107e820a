"""Results as tables of text, for the terminal and the report alike."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from marble_line.grading import metrics
from marble_line.grading.doubt import Tradeoff
from marble_line.grading.evaluation import Evaluation

_WIDEST_MATRIX = 12  # grades; beyond it, confusions are listed instead


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]


def percent(share: float) -> str:
    return "-" if np.isnan(share) else f"{share:.1%}"


def accuracy_text(accuracy: float, interval: tuple[float, float]) -> str:
    return f"{percent(accuracy)} (95% interval {percent(interval[0])} to {percent(interval[1])})"


def confusion_table(grades: Sequence[str], confusion: np.ndarray) -> Table:
    if len(grades) <= _WIDEST_MATRIX:
        rows = [[grade, *map(str, row)] for grade, row in zip(grades, confusion, strict=True)]
        return Table("Confusion matrix", ["label \\ given", *grades], rows)
    cells = sorted(np.argwhere(confusion), key=lambda cell: -confusion[tuple(cell)])
    rows = [[grades[i], grades[j], str(confusion[i, j])] for i, j in cells if i != j]
    return Table("Confusions", ["label", "given", "slabs"], rows)


def rates_table(grades: Sequence[str], confusion: np.ndarray) -> Table:
    rates = metrics.rates(confusion).values()
    rows = [[grade, *(percent(rate[i]) for rate in rates)] for i, grade in enumerate(grades)]
    return Table("Each grade against the others", ["grade", *metrics.RATES], rows)


def errors_text(tradeoff: Tradeoff) -> str:
    return percent(tradeoff.error_rate) if tradeoff.review_share < 1 else "-"


def tradeoff_table(tradeoffs: Sequence[Tradeoff]) -> Table:
    rows = [[percent(t.threshold), percent(t.review_share), errors_text(t)] for t in tradeoffs]
    header = ["confidence needed", "sent to review", "errors in the rest"]
    return Table("Errors against review share", header, rows)


def comparison_table(evaluations: Sequence[Evaluation]) -> Table:
    rows = [
        [
            each.measured.recipe.name,
            each.measured.recipe.space_used or "-",
            str(len(each.measured.names)),
            percent(each.accuracy),
            " to ".join(map(percent, each.interval)),
            percent(metrics.balanced_accuracy(each.confusion)),
        ]
        for each in evaluations
    ]
    header = ["recipe", "colour", "features", "accuracy", "95% interval", "mean SE"]
    return Table("Recipes compared", header, rows)
