"""Results go to standard output; progress and complaints go to standard error."""

import json
from collections.abc import Iterable, Sequence
from typing import Annotated, Any, TypeVar

import typer
from rich.console import Console
from rich.progress import track

T = TypeVar("T")

# Markup is off because file and grade names are users' text.
out = Console(markup=False, emoji=False, highlight=False)
err = Console(markup=False, emoji=False, highlight=False, stderr=True)

JsonFlag = Annotated[bool, typer.Option("--json", help="Print JSON instead of text.")]


def print_json(result: Any) -> None:
    print(json.dumps(result, allow_nan=False), flush=True)


def say(message: object) -> None:
    err.print(str(message), soft_wrap=True)


def complain(problem: object) -> None:
    say(f"marble-line: {problem}")


def fail_on(problems: Sequence[object]) -> None:
    """Name what went wrong along the way, if anything did, and exit with 1."""
    for problem in problems:
        complain(problem)
    if problems:
        raise typer.Exit(1)


def progress(items: Iterable[T], description: str, total: int) -> Iterable[T]:
    return track(items, description, total, console=err, transient=err.is_terminal)
