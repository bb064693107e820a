"""An answer laid out once, for the terminal, the operator's page, an HTML file or a spreadsheet."""

import base64
import csv
import io
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from marble_line.common.tables import Cell, Table, cell_text
from marble_line.records.period import local

SIMULATED = "From a simulation, or a run with simulated devices: this is not real production."

TEMPLATES = Path(__file__).with_name("templates")


class Id(str):
    """An ID, or the name of a delivery, order or block, which the operator's page makes a link."""


@dataclass(frozen=True)
class Figure:
    """A picture with a title and lines of caption."""

    source: str  # an address, or the picture itself from `embedded`
    title: str
    lines: Sequence[str] = ()
    faint: bool = False


@dataclass(frozen=True)
class Document:
    """The parts of an answer, in the order in which they are shown."""

    title: str
    notices: Sequence[str] = ()
    picture: str = ""
    facts: dict[str, Cell] = field(default_factory=dict)
    figures: Sequence[Figure] = ()
    tables: Sequence[Table] = ()


def data_uri(jpeg: bytes) -> str:
    """A JPEG as an address that holds the picture itself."""
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"


def templates(*folders: Path) -> Environment:
    """A Jinja environment that escapes text, with our templates and those in `folders`."""
    environment = Environment(
        loader=FileSystemLoader([*folders, TEMPLATES]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters |= {"shown": cell_text, "local": local}
    environment.tests["id"] = lambda cell: isinstance(cell, Id)
    return environment


def as_html(*documents: Document) -> bytes:
    """Render documents as one HTML file that needs no other."""
    return templates().get_template("file.html").render(parts=documents).encode(errors="replace")


def marked_if_simulated(table: Table, simulated: bool) -> Table:
    """For a spreadsheet, which has no notices: a last column that says so in every row."""
    if not simulated:
        return table
    return Table(table.title, [*table.header, "Simulated"], [[*row, "yes"] for row in table.rows])


def as_csv(table: Table) -> bytes:
    """Write a table as CSV, in UTF-8 with the byte order mark by which spreadsheets know it."""
    text = io.StringIO()
    rows: Iterable[Sequence[Cell]] = [table.header, *table.rows]
    csv.writer(text).writerows([_inert(cell) for cell in row] for row in rows)
    return text.getvalue().encode("utf-8-sig")


def _inert(cell: Cell) -> Cell:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front.

    Where the list separator is a semicolon, a spreadsheet starts a new cell after each.
    """
    if isinstance(cell, str):
        parts = " ".join(cell.split()).split(";")
        risky = tuple("=+-@")
        return ";".join("'" * part.lstrip(' "').startswith(risky) + part for part in parts)
    return round(cell, 3) if isinstance(cell, float) else cell
