"""A table of results, which the terminal, a web page or a spreadsheet can each lay out."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

Cell = str | int | float | None


@dataclass(frozen=True)
class Table:
    """A title, the column headings, and rows with one cell under each heading."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]

    @property
    def numeric(self) -> list[bool]:
        """For each column, whether it holds numbers or percentages, and so is aligned right."""
        return [any(_is_number(row[at]) for row in self.rows) for at in range(len(self.header))]


def cell_text(cell: Cell) -> str:
    """A cell as people read it: thousands are separated, and floats have two decimals."""
    if isinstance(cell, int | float):
        return f"{cell:,.2f}" if isinstance(cell, float) else f"{cell:,}"
    return cell or ""


def _is_number(cell: Cell) -> bool:
    return isinstance(cell, int | float) or bool(re.fullmatch(r"[\d.]+%", cell or ""))
