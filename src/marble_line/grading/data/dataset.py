"""Graded photos: a folder with a subfolder per grade, or a label table."""

import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path, PureWindowsPath

import numpy as np

from marble_line.common.errors import UsageError
from marble_line.common.images import find_images, is_system_file, read_image
from marble_line.grading.data.label_table import Label, TableError, read_labels, tidy

_PROBLEMS_SHOWN = 10


@dataclass(frozen=True)
class Sample:
    """One graded photo. Samples that share a `group` are never split between folds."""

    path: Path
    name: str  # with forward slashes, relative to the folder or table
    grade: str
    group: str | None = None
    raw_size: tuple[int, int] | None = None

    def read(self) -> np.ndarray:
        """Read the photo, as height x width x 3 `uint8` RGB."""
        return read_image(self.path, self.raw_size)


def load_dataset(data: Path | str, raw_size: tuple[int, int] | None = None) -> list[Sample]:
    """List the photos, sorted by name, without reading them.

    `raw_size` is the (width, height) of any headerless RAW files among them.
    """
    data = Path(data)
    if not data.exists():
        raise UsageError(f"{data}: no such folder or table")
    samples = _from_folder(data) if data.is_dir() else _from_table(data)
    grades = _usual_spellings(sample.grade for sample in samples)
    groups = _usual_spellings(sample.group or "" for sample in samples)
    return [
        replace(s, grade=grades[s.grade], group=groups[s.group or ""] or None, raw_size=raw_size)
        for s in sorted(samples, key=lambda sample: sample.name)
    ]


def _key(text: str) -> str:
    return unicodedata.normalize("NFKC", tidy(text)).casefold().rstrip(".")


def _usual_spellings(words: Iterable[str]) -> dict[str, str]:
    """Map `Extra`, `extra` and `EXTRA` to whichever of them is written most often."""
    counts = Counter(words)
    usual: dict[str, str] = {}
    for word in sorted(counts, key=lambda word: (-counts[word], word)):
        usual.setdefault(_key(word), word)
    return {word: usual[_key(word)] for word in counts}


def _from_folder(folder: Path) -> list[Sample]:
    samples = [
        Sample(path, path.relative_to(folder).as_posix(), tidy(grade.name))
        for grade in folder.iterdir()
        if grade.is_dir() and not is_system_file(grade.name)
        for path in find_images(grade)
    ]
    if not samples:
        raise UsageError(
            f"{folder}: no subfolder holds a photo; "
            "put each grade's photos in a subfolder named after it, or give a label table"
        )
    return samples


def _from_table(table: Path) -> list[Sample]:
    photos = _Photos(table.parent)
    found: dict[Path, tuple[Label, Path]] = {}
    problems = []
    for label in read_labels(table):
        path = photos.find(label.file)
        first = found.setdefault(path.resolve(), (label, path))[0] if path else None
        if problem := _problem(label, first, table.parent):
            problems.append(f"{table}, {label.row}: {problem}")
    if problems:
        if (more := len(problems) - _PROBLEMS_SHOWN) > 0:
            problems[_PROBLEMS_SHOWN:] = [f"and {more} more"]
        raise TableError("\n".join(problems))
    return [
        Sample(path, photos.name(path), label.grade, label.group) for label, path in found.values()
    ]


def _problem(label: Label, first: Label | None, folder: Path) -> str | None:
    """What is wrong with a row. `first` is the earliest row about its photo, if that exists."""
    if not label.file:
        return f"grade '{label.grade}' has no file"
    if first is None:
        return f"cannot find '{label.file}' from {folder.absolute()}"
    if not label.grade:
        return f"'{label.file}' has no grade"
    if label.grade.startswith("#") and label.grade.endswith(("!", "?", "N/A")):
        return f"the grade of '{label.file}' is the spreadsheet error {label.grade}"
    here, there = PureWindowsPath(label.file), PureWindowsPath(first.file)
    if here.drive and there.drive and here != there:
        return f"'{label.file}' leads to the same photo as '{first.file}' in {first.row}"
    for column in ("grade", "group"):
        here, there = getattr(label, column), getattr(first, column)
        if _key(here) != _key(there):
            return f"'{label.file}' has {column} '{here}' here, but '{there}' in {first.row}"
    return None


class _Photos:
    """Finds the files that a table names, though it may have been written on another computer."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._listings: dict[Path, dict[str, list[Path]]] = {}

    def find(self, written: str) -> Path | None:
        written = written.strip('"')  # as Explorer's "Copy as path" gives it
        windows = PureWindowsPath(written)
        try:
            if (exact := self._folder / written.replace("\\", "/")).is_file():
                return exact
            # Of a full path from elsewhere, take the longest ending that exists here.
            starts = range(1, len(windows.parts)) if windows.anchor else [0]
            return next(filter(None, (self._follow(windows.parts[at:]) for at in starts)), None)
        except OSError:
            return None

    def name(self, path: Path) -> str:
        folder, path = self._folder.absolute(), path.absolute()
        return (path.relative_to(folder) if path.is_relative_to(folder) else path).as_posix()

    def _follow(self, parts: Iterable[str]) -> Path | None:
        """Step down from the folder, ignoring letter case wherever that leaves one choice."""
        path = self._folder
        for part in parts:
            matches = [path / part] if (path / part).exists() else self._alike(path, part)
            if len(matches) != 1:
                return None
            path = matches[0]
        return path if path.is_file() else None

    def _alike(self, folder: Path, name: str) -> list[Path]:
        if folder not in self._listings:
            listing = self._listings[folder] = {}
            for path in folder.glob("*"):
                listing.setdefault(_key(path.name), []).append(path)
        return self._listings[folder].get(_key(name), [])
