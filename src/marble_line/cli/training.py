"""The `train` and `evaluate` commands."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from marble_line.cli.output import (
    JsonFlag,
    fail_on,
    out,
    print_error,
    print_json,
    print_note,
    print_table,
    progress,
)
from marble_line.cli.photo_options import (
    DEFAULT_RECIPE,
    Bits,
    CalibrationFile,
    RawSize,
    RecipeName,
    Resolution,
    Weights,
    calibration_digest,
    read_options,
)
from marble_line.common.errors import UsageError
from marble_line.common.tables import Table

if TYPE_CHECKING:
    from marble_line.grading.model_card import ModelCard
    from marble_line.grading.training.cross_validation import Evaluation

commands = typer.Typer()

Data = Annotated[
    Path, typer.Argument(help="A folder with a subfolder per grade, or a CSV or xlsx table.")
]


@commands.command()
def train(
    data: Data,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="MODEL", help="The model file to write.")
    ],
    recipe: RecipeName = DEFAULT_RECIPE,
    order: Annotated[
        str,
        typer.Option(
            metavar="GRADES", help="The grades from best to worst, with commas; else by name."
        ),
    ] = "",
    review: Annotated[
        float | None,
        typer.Option(min=0, max=100, metavar="PERCENT", help="Percent of slabs to send to review."),
    ] = None,
    max_errors: Annotated[
        float | None,
        typer.Option(
            min=0, max=100, metavar="PERCENT", help="Percent of errors to allow in the rest."
        ),
    ] = None,
    mm_per_pixel: Resolution = 0.0,
    calibration: CalibrationFile = None,
    weights: Weights = None,
    raw_size: RawSize = None,
    bits: Bits = None,
) -> None:
    """Teach a model from graded photos, and say what to expect of it."""
    from marble_line.grading.data.dataset import load_dataset
    from marble_line.grading.recipe import Recipe
    from marble_line.grading.training import train

    if review is not None and max_errors is not None:
        raise UsageError("give --review or --max-errors, not both: each decides the other")
    _check_output(output)
    model = train.train(
        load_dataset(data, read_options(raw_size, bits), _note),
        Recipe.load(recipe).changed(weights=weights),
        progress=progress,
        order=_listed([order]),
        calibration=calibration_digest(calibration),
        metres_per_pixel=mm_per_pixel / 1000,
        review_share=None if review is None else review / 100,
        max_errors=None if max_errors is None else max_errors / 100,
    )
    model.save(output)
    _print_expectation(model.card)
    out.print(f"Saved model {model.digest} as {output}", soft_wrap=True)
    for warning in model.card.expected.warnings:
        print_note(f"warning: {warning}")
    fail_on([f"left out {problem}" for problem in model.card.expected.unreadable])


@commands.command()
def evaluate(
    data: Data,
    recipe: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="A recipe or its file; repeat it to compare.",
            show_default=DEFAULT_RECIPE,
        ),
    ] = None,
    colour_space: Annotated[
        list[str] | None,
        typer.Option(
            metavar="SPACE", help="In place of the recipe's colour space; several compare."
        ),
    ] = None,
    folds: Annotated[
        str | None,
        typer.Option(
            metavar="FILE|N", help="A JSON file of folds, or how many.", show_default="10"
        ),
    ] = None,
    leave_one_out: Annotated[
        bool, typer.Option("--leave-one-out", help="Hold out one slab, or group, at a time.")
    ] = False,
    repeats: Annotated[
        int, typer.Option(min=1, max=1000, metavar="N", help="Runs with other seeds.")
    ] = 1,
    report: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write an HTML page with plots.")
    ] = None,
    weights: Weights = None,
    raw_size: RawSize = None,
    bits: Bits = None,
    as_json: JsonFlag = False,
) -> None:
    """Measure how well recipes grade slabs that they were not taught."""
    from marble_line.common.errors import ImageError
    from marble_line.grading.data.dataset import load_dataset
    from marble_line.grading.evaluation.protocol import EvaluationProtocol
    from marble_line.grading.recipe import Recipe

    spaces: Sequence[str | None] = _listed(colour_space or [])
    recipes = [
        Recipe.load(name).changed(colour_space=space, weights=weights)
        for name in recipe or [DEFAULT_RECIPE]
        for space in spaces or [None]
    ]
    if report:
        _check_output(report)
    samples = load_dataset(data, read_options(raw_size, bits), _note)
    protocol = EvaluationProtocol.choose(samples, folds, leave_one_out, repeats)
    evaluations = [protocol.evaluate(samples, each, progress) for each in recipes]
    if as_json:
        for evaluation in evaluations:
            print_json(evaluation.summary())
    else:
        _print_evaluations(evaluations, protocol.description)
    if report:
        from marble_line.grading.evaluation.report import write_report

        write_report(report, evaluations, f"{data.resolve().name}: {protocol.description}")
        print_note(f"Wrote {report}")
    if copies := evaluations[0].copies_across_folds:
        print_note(
            f"warning: {copies} tested photo(s) have a copy among those that their fold "
            "learns from, which flatters the result"
        )
    left_out = evaluations[0].measured.left_out
    for problem in left_out:
        print_error(f"left out {problem}")
    raise typer.Exit(int(any(isinstance(problem, ImageError) for problem in left_out)))


def _note(text: str) -> None:
    print_note(f"note: {text}")


def _listed(options: list[str]) -> list[str]:
    return [word.strip() for option in options for word in option.split(",") if word.strip()]


def _check_output(path: Path) -> None:
    """Before the long work rather than after it."""
    if path.is_dir():
        raise UsageError(f"{path}: is a folder; name the file to write")
    if not next(parent for parent in path.absolute().parents if parent.exists()).is_dir():
        raise UsageError(f"{path}: part of this path is a file, not a folder")


def _print_expectation(card: "ModelCard") -> None:
    import numpy as np

    from marble_line.grading.evaluation import tables

    expected, chosen = card.expected, card.expected.chosen
    out.print(
        f"Taught {len(card.taught)} slabs of {len(card.grades)} grades with {card.recipe.name}."
    )
    out.print(f"Expected accuracy: {tables.accuracy_text(expected.accuracy, expected.interval)}")
    print_table(tables.confusion_table(card.grades, np.array(expected.confusion)))
    print_table(tables.tradeoff_table(expected.tradeoffs))
    out.print()
    rest = f" and {chosen.error_rate:.1%} errors in the rest" if chosen.review_share < 1 else ""
    out.print(
        f"A slab needs {chosen.threshold:.0%} confidence: expect {chosen.review_share:.0%} in "
        f"review{rest} (see --review and --max-errors).\n"
        f"Best and worst grade ({card.grades[0]}, {card.grades[-1]}; see --order) confused: "
        f"{expected.best_to_worst} slabs, {expected.best_to_worst_unreviewed} of them not reviewed."
    )
    if expected.suspects:
        rows = [[s.name, s.label, s.predicted, f"{s.confidence:.0%}"] for s in expected.suspects]
        header = ["photo", "label", "looks like", "confidence"]
        print_table(Table("Labels most likely to be wrong", header, rows))


def _print_evaluations(evaluations: list["Evaluation"], protocol: str) -> None:
    from marble_line.grading.evaluation import tables

    for each in evaluations:
        out.print(f"\n{each.measured.recipe.title}, {protocol}", style="bold")
        out.print(f"Accuracy: {tables.accuracy_text(each.accuracy, each.interval)}")
        print_table(tables.confusion_table(each.measured.grades, each.confusion))
        print_table(tables.rates_table(each.measured.grades, each.confusion))
    if len(evaluations) > 1:
        print_table(tables.comparison_table(evaluations))
