"""Reads label tables: CSV or xlsx from a spreadsheet, and the exports of labelling tools.

A table has a file, a grade and perhaps a group in each row. In a one-hot table, such as
Roboflow's `_classes.csv`, each grade has a column of zeros and ones instead.
"""

import csv
import io
import json
import unicodedata
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import charset_normalizer

from marble_line.common.errors import MarbleLineError, UsageError
from marble_line.grading.data import label_studio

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
    group: str = ""
    uploaded: bool = False  # `file` is an address on a Label Studio server
    flaw: str = ""  # why the row gives no one grade


def read_labels(path: Path) -> list[Label]:
    """Every row under the headings that names a file or a grade."""
    suffix = path.suffix.lower()
    if suffix not in (".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".json"):
        raise UsageError(
            f"{path}: give a folder, or a table saved as CSV, xlsx or Label Studio's JSON"
        )
    _check_size(path, path.stat().st_size)
    read = {".xlsx": _read_workbook, ".xlsm": _read_workbook, ".json": _read_json}
    labels = read.get(suffix, _read_csv)(path)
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


def _read_json(path: Path) -> list[Label]:
    try:
        tasks = json.loads(path.read_bytes())
        return [
            _chosen(f"task {number}", address, choices)
            for number, task in enumerate(tasks, 1)
            for address, choices in label_studio.annotations_of(task)
        ]
    except (ValueError, RecursionError) as error:
        raise TableError(f"{path}: not valid JSON: {error}") from error
    except (AttributeError, LookupError, TypeError) as error:
        raise TableError(f"{path}: not a Label Studio export of images with choices") from error


def _chosen(
    where: str, file: str, grades: Sequence[str], group: str = "", uploaded: bool = True
) -> Label:
    """The label of a row in which any number of grades can be marked."""
    flaw = f"has several grades: {', '.join(grades)}" * (len(grades) > 1)
    return Label(where, file, tidy(grades[0]) if grades else "", group, uploaded, flaw)


def _labels(path: Path, rows: Iterable[Sequence[str]], sheet: str = "") -> Iterator[Label]:
    numbered = [(f"{sheet}row {number}", row) for number, row in enumerate(rows, start=1)]
    for at, (where, headings) in enumerate(numbered[: MAX_TITLE_ROWS + 1]):
        columns = _columns(headings, f"{path}, {where}")
        if "file" not in columns:
            continue
        body = [
            (place, dict(enumerate(map(str.strip, row))))
            for place, row in numbered[at + 1 :]
            if list(map(_heading, row[columns["file"] :][:1]))
            != [_heading(headings[columns["file"]])]
        ]
        if "annotationid" in map(_heading, headings):
            yield from _label_studio_rows(f"{path}, {where}", headings, columns, body)
        elif "grade" in columns:
            for place, cells in body:
                file, grade, group = (cells.get(columns.get(name, -1), "") for name in _HEADINGS)
                if file or grade:
                    yield Label(place, file, tidy(grade), tidy(group))
        elif labels := _one_hot_rows(headings, columns, body):
            yield from labels
        else:
            continue
        return


#: Rows under the headings: where each is, and its cells by their column.
_Body = list[tuple[str, dict[int, str]]]


def _label_studio_rows(
    where: str, headings: Sequence[str], columns: dict[str, int], body: _Body
) -> Iterator[Label]:
    """The grade's column has whatever name the project gave it. Unlabelled tasks are left out."""
    own = [
        at
        for at, heading in enumerate(headings)
        if heading.strip() and heading.strip() not in label_studio.BOOKKEEPING
        if at not in columns.values()
    ]
    named = [at for at in own if _heading(headings[at]) == "choice"]
    candidates = [columns["grade"]] if "grade" in columns else named or own
    if len(candidates) != 1:
        raise TableError(f"{where}: cannot tell which column holds the grades; head it 'grade'")
    for place, cells in body:
        if choices := label_studio.choices_in(cells.get(candidates[0], "")):
            group = tidy(cells.get(columns.get("group", -1), ""))
            yield _chosen(place, cells.get(columns["file"], ""), choices, group)


def _one_hot_rows(headings: Sequence[str], columns: dict[str, int], body: _Body) -> list[Label]:
    """The labels, if two or more columns hold zeros and ones, and most rows mark one of them."""
    rows = [(place, cells) for place, cells in body if any(cells.values())]
    grades = {
        at: name.strip()
        for at, name in enumerate(headings)
        if name.strip() and at not in columns.values()
        if 2 * sum(_mark(cells.get(at, "")) is not None for _, cells in rows) > len(rows)
    }
    labels = []
    for place, cells in rows:
        marks = {at: _mark(cells.get(at, "")) for at in grades}
        chosen = [grades[at] for at in grades if marks[at] and _heading(grades[at]) != "unlabeled"]
        group = tidy(cells.get(columns.get("group", -1), ""))
        label = _chosen(place, cells.get(columns["file"], ""), chosen, group, uploaded=False)
        for at in [at for at in grades if marks[at] is None][:1]:
            label = replace(label, flaw=f"has '{cells[at]}' under '{grades[at]}', not 0 or 1")
        labels.append(label)
    sound = sum(bool(label.grade) and not label.flaw for label in labels)
    return labels if len(grades) >= 2 and 2 * sound >= len(labels) else []


def _mark(cell: str) -> bool | None:
    """Whether a cell of a one-hot table is marked, or None if it is neither 0, 1 nor empty."""
    try:
        return {0.0: False, 1.0: True}.get(float(cell.replace(",", ".") or 0))
    except ValueError:
        return None


def _columns(row: Sequence[str], where: str) -> dict[str, int]:
    """The position of each of our columns that `row` has a heading for."""
    words = [_heading(cell) for cell in row]
    columns = {}
    for name, choices in _HEADINGS.items():
        if word := next((choice for choice in choices if choice in words), None):
            columns[name] = words.index(word)
    for at in columns.values() if {"file", "grade"} <= columns.keys() else ():
        if words.count(words[at]) > 1:
            raise TableError(f"{where}: two columns are headed '{tidy(row[at])}'; rename one")
    return columns


def _heading(cell: str) -> str:
    return "".join(filter(str.isalnum, cell.casefold()))
