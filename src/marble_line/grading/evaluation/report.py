"""The evaluation report: one HTML page with its pictures inside it."""

import base64
from collections.abc import Sequence
from pathlib import Path

import jinja2
import numpy as np
from sklearn.preprocessing import StandardScaler

from marble_line.common.files import write_atomically
from marble_line.common.tables import Table
from marble_line.grading.evaluation import plots, tables
from marble_line.grading.training import summary
from marble_line.grading.training.cross_validation import Evaluation
from marble_line.grading.training.fitting import principal_components

_MOST_PICTURES = 200
_MOST_COMPONENTS = 15


def write_report(path: Path, evaluations: Sequence[Evaluation], title: str) -> None:
    """Write the page for these evaluations to `path`."""
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    environment.filters["base64"] = lambda content: base64.b64encode(content).decode()
    template = Path(__file__).with_suffix(".html").read_text(encoding="utf-8")
    page = environment.from_string(template).render(
        title=title,
        comparison=tables.comparison_table(evaluations),
        contrast_plot=plots.contrast_plot(evaluations[0].measured),
        sections=[_section(evaluation) for evaluation in evaluations],
    )
    write_atomically(path, page.encode(errors="replace"))


def _section(evaluation: Evaluation) -> dict:
    measured, confusion = evaluation.measured, evaluation.confusion
    standardised = StandardScaler().fit_transform(measured.features)
    components, shares = principal_components(standardised)
    predictions, misgraded = evaluation.predictions(), evaluation.misgraded()
    return {
        "title": measured.recipe.title,
        "accuracy": tables.accuracy_text(evaluation.accuracy, evaluation.interval),
        "tables": [
            tables.confusion_table(measured.grades, confusion),
            tables.rates_table(measured.grades, confusion),
            tables.tradeoff_table(summary.tradeoffs(evaluation)),
        ],
        "component_plot": plots.component_plot(measured, standardised @ components[:2].T, shares),
        "variance": _variance_table(shares[shares >= measured.recipe.min_variance]),
        "misgraded_count": len(misgraded),
        "misgraded": [
            predictions[row] | {"jpeg": measured.slabs[evaluation.tested[row]].thumbnail_jpeg}
            for row in misgraded[:_MOST_PICTURES]
        ],
    }


def _variance_table(shares: np.ndarray) -> Table:
    rows = [
        [str(number), f"{share:.2%}", f"{total:.2%}"]
        for number, (share, total) in enumerate(zip(shares, shares.cumsum(), strict=True), start=1)
    ]
    if len(rows) > _MOST_COMPONENTS:
        last = _MOST_COMPONENTS - 1
        rows[last:] = [[f"{last + 1} to {len(rows)}", f"{shares[last:].sum():.2%}", rows[-1][2]]]
    return Table("Variance, over all slabs", ["component", "share", "so far"], rows)
