"""Label tables as spreadsheets save them: CSV or xlsx, with a file, a grade and perhaps a group."""

import csv
import io
import unicodedata
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import charset_normalizer

from marble_line.common.errors import MarbleLineError, UsageError

MAX_BYTES = 50_000_000
MAX_TITLE_ROWS = 100

#: What each column may be headed, the preferred word first.
_HEADINGS = {
    "file": ("file", "filename", "filepath", "path", "image", "photo"),
    "grade": ("grade", "class", "label", "quality"),
    "group": ("group",),
}


class TableError(MarbleLineError):
    """A label table that cannot be used as it is."""


@dataclass(frozen=True)
class Label:
    """One row of a label table."""

    row: str  # where a person finds it: "row 7", or "sheet May, row 7"
    file: str
    grade: str
    group: str


def read_labels(path: Path) -> list[Label]:
    """Every row under the headings that names a file or a grade."""
    suffix = path.suffix.lower()
    if suffix not in (".csv", ".tsv", ".txt", ".xlsx", ".xlsm"):
        raise UsageError(f"{path}: give a folder, or a table saved as CSV or xlsx")
    _check_size(path, path.stat().st_size)
    labels = _read_workbook(path) if suffix.startswith(".xls") else _read_csv(path)
    if not labels:
        raise TableError(f"{path}: found no rows under the headings 'file' and 'grade'")
    return labels


def tidy(text: str) -> str:
    """`text` without the differences that nobody can see: spacing, and how accents are stored."""
    visible = text.replace("\ufeff", "").replace("\u200b", "")
    return " ".join(unicodedata.normalize("NFC", visible).split())


def _check_size(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise TableError(f"{path}: larger than the limit of {MAX_BYTES // 1_000_000} MB")


def _read_csv(path: Path) -> list[Label]:
    encodings = ["utf_8", "utf_16", "cp1252"]
    text = charset_normalizer.from_path(path, cp_isolation=encodings, threshold=10).best()
    if text is None:
        raise TableError(f"{path}: not text; save it as CSV UTF-8")
    for delimiter in ",;\t|":
        # The blank lines at the end make an empty last row, unless a quotation swallows them.
        lines = io.StringIO(f"{text}\n\n", newline="")
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        try:
            rows = list(reader)
        except csv.Error as error:
            raise TableError(f"{path}, line {reader.line_num}: not valid CSV: {error}") from error
        if labels := list(_labels(path, rows)):
            if rows[-1]:
                raise TableError(f"{path}, row {len(rows)}: a quotation mark is never closed")
            return labels
    return []


def _read_workbook(path: Path) -> list[Label]:
    import openpyxl  # slow to load, and most tables are CSV

    content = io.BytesIO(path.read_bytes())
    labels: list[Label] = []
    try:
        _check_size(path, sum(part.file_size for part in zipfile.ZipFile(content).infolist()))
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about styles and extensions, not cells
            book = openpyxl.load_workbook(content, read_only=True, data_only=True)
            sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            for sheet in sheets:
                sheet.reset_dimensions()  # some programs understate them
                rows = ([_cell_text(cell) for cell in row] for row in sheet.values)
                labels += _labels(path, rows, f"sheet {sheet.title}, " if len(sheets) > 1 else "")
    except TableError:
        raise
    except Exception as error:  # openpyxl passes on whatever its zip and XML readers raise
        raise TableError(f"{path}: damaged, password-protected or not an xlsx file") from error
    return labels


def _cell_text(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer():
        cell = int(cell)
    return "" if cell is None else str(cell)


def _labels(path: Path, rows: Iterable[Sequence[str]], sheet: str = "") -> Iterator[Label]:
    numbered = ((f"{sheet}row {number}", row) for number, row in enumerate(rows, start=1))
    for where, headings in islice(numbered, MAX_TITLE_ROWS + 1):
        if columns := _columns(headings, f"{path}, {where}"):
            break
    else:
        return
    for where, row in numbered:
        cells = {name: row[at].strip() for name, at in columns.items() if at < len(row)}
        file, grade, group = (cells.get(name, "") for name in _HEADINGS)
        if (file or grade) and _heading(file) != _heading(headings[columns["file"]]):
            yield Label(where, file, tidy(grade), tidy(group))


def _columns(row: Sequence[str], where: str) -> dict[str, int]:
    """The position of each column, if `row` holds the headings."""
    words = [_heading(cell) for cell in row]
    columns = {}
    for name, choices in _HEADINGS.items():
        if word := next((choice for choice in choices if choice in words), None):
            columns[name] = words.index(word)
    if not {"file", "grade"} <= columns.keys():
        return {}
    for at in columns.values():
        if words.count(words[at]) > 1:
            raise TableError(f"{where}: two columns are headed '{tidy(row[at])}'; rename one")
    return columns


def _heading(cell: str) -> str:
    return "".join(filter(str.isalnum, cell.casefold()))
