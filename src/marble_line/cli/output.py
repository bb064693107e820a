"""Results go to standard output; progress and complaints go to standard error."""

import json
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer
from rich.console import Console
from rich.progress import track
from rich.table import Table as RichTable

from marble_line.common.tables import Table, cell_text

if TYPE_CHECKING:
    from marble_line.records.views.document import Document

T = TypeVar("T")

# Markup is off because file and grade names are users' text.
out = Console(markup=False, emoji=False, highlight=False)
err = Console(markup=False, emoji=False, highlight=False, stderr=True)

JsonFlag = Annotated[bool, typer.Option("--json", help="Print JSON instead of text.")]


def print_json(result: Any) -> None:
    """Print a result as one line of JSON."""
    print(json.dumps(result, allow_nan=False), flush=True)


def print_table(table: Table) -> None:
    """Print a table under its title, without its empty columns. One with no rows is left out."""
    if not table.rows:
        return
    cells = [[cell_text(cell) for cell in row] for row in table.rows]
    used = [at for at in range(len(table.header)) if any(row[at] for row in cells)]
    drawn = RichTable(box=None, pad_edge=False, collapse_padding=True, padding=(0, 2))
    for at in used:
        justify: Any = "right" if table.numeric[at] else "left"
        drawn.add_column(table.header[at], justify=justify, overflow="fold")
    for row in cells:
        drawn.add_row(*(row[at] for at in used))
    if table.title:
        out.print(f"\n{table.title}", style="bold")
    out.print(drawn)


def print_document(document: "Document") -> None:
    """Print an answer from the record: its title, notices, facts and tables."""
    out.print(document.title, style="bold")
    for notice in document.notices:
        out.print(notice)
    facts = document.facts | ({"Picture": document.picture} if document.picture else {})
    for name, value in facts.items():
        out.print(f"  {name:<{max(map(len, facts))}}  {cell_text(value)}", soft_wrap=True)
    for table in document.tables:
        print_table(table)


def print_note(message: object) -> None:
    """Print a message on standard error."""
    err.print(str(message), soft_wrap=True)


def print_error(problem: object) -> None:
    """Print a problem on standard error, under the program's name."""
    print_note(f"marble-line: {problem}")


def fail_on(problems: Sequence[object]) -> None:
    """Name what went wrong along the way, if anything did, and exit with 1."""
    for problem in problems:
        print_error(problem)
    if problems:
        raise typer.Exit(1)


def progress(items: Iterable[T], description: str, total: int) -> Iterable[T]:
    """Yield the items while showing a progress bar on standard error."""
    return track(items, description, total, console=err, transient=err.is_terminal)
