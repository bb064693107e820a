"""Graded photos: a folder with a subfolder per grade, or a label table."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path, PureWindowsPath
from urllib.parse import parse_qs, unquote, urlsplit

import numpy as np

from marble_line.common.errors import UsageError
from marble_line.common.images import (
    NO_OPTIONS,
    ReadOptions,
    find_images,
    is_system_file,
    note_on_other_formats,
    passed_over,
    read_image,
)
from marble_line.grading.data.label_table import Label, TableError, read_labels, tidy

_PROBLEMS_SHOWN = 10
_SPLITS = ("train", "training", "val", "valid", "validation", "test", "testing")
_MASKS = "ground_truth"  # where MVTec's layout keeps the masks of defects, which are not photos


@dataclass(frozen=True)
class Sample:
    """One graded photo. Samples that share a `group` are never split between folds."""

    path: Path
    name: str  # with forward slashes, relative to the folder or table
    grade: str
    group: str | None = None
    read_options: ReadOptions = NO_OPTIONS

    def read(self) -> np.ndarray:
        """Read the photo, as height x width x 3 `uint8` RGB."""
        return read_image(self.path, self.read_options)


def load_dataset(
    data: Path | str,
    read_options: ReadOptions = NO_OPTIONS,
    tell: Callable[[str], None] = lambda _: None,
) -> list[Sample]:
    """List the graded photos in a folder or a label table, sorted by name, without reading them.

    `tell` is given a sentence about any photos that were passed over.
    """
    data = Path(data)
    if not data.exists():
        raise UsageError(f"{data}: no such folder or table")
    samples = _from_folder(data, tell) if data.is_dir() else _from_table(data)
    grades = _usual_spellings(sample.grade for sample in samples)
    groups = _usual_spellings(sample.group or "" for sample in samples)
    return [
        replace(
            s, grade=grades[s.grade], group=groups[s.group or ""] or None, read_options=read_options
        )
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


def _from_folder(folder: Path, tell: Callable[[str], None]) -> list[Sample]:
    if note := note_on_other_formats(folder):
        tell(note)
    splits = _splits_in(folder)
    samples = [
        replace(sample, name=sample.path.relative_to(folder).as_posix())
        for part in splits or [folder]
        for sample in _graded_in(part)
    ]
    if not samples:
        raise UsageError(
            f"{folder}: no subfolder {'of its splits ' * bool(splits)}holds a photo; "
            "put each grade's photos in a subfolder named after it, or give a label table"
        )
    if splits:
        tell(f"{folder}: {', '.join(part.name for part in splits)} are read as one set")
    used = {sample.path for sample in samples}
    loose = [
        path
        for path in find_images(folder)
        if path not in used and not (splits and path.is_relative_to(folder / _MASKS))
    ]
    if note := passed_over(loose, folder, "that no folder gives a grade"):
        tell(note)
    return samples


def _subfolders(folder: Path) -> list[Path]:
    return sorted(
        each for each in folder.iterdir() if each.is_dir() and not is_system_file(each.name)
    )


def _splits_in(folder: Path) -> list[Path]:
    """Its `train`, `val` and `test` folders, if it is laid out so. A lone `test` may be a grade."""
    splits = [each for each in _subfolders(folder) if each.name.casefold() in _SPLITS]
    has_train = any(each.name.casefold().startswith("train") for each in splits)
    return splits if has_train or len(splits) > 1 else []


def _graded_in(folder: Path) -> list[Sample]:
    """The photos of a folder that has a subfolder for each grade, or Roboflow's table of them."""
    if (table := folder / "_classes.csv").is_file():
        return _from_table(table)
    grades = _subfolders(folder)
    for grade in grades:
        if (grade / _MASKS).is_dir() and _splits_in(grade):
            raise UsageError(f"{folder}: holds several data sets; name one, such as {grade}")
    return [Sample(path, "", tidy(grade.name)) for grade in grades for path in find_images(grade)]


def _from_table(table: Path) -> list[Sample]:
    photos = _Photos(table.parent)
    found: dict[Path, tuple[Label, Path]] = {}
    problems = []
    for label in read_labels(table):
        path = photos.find_uploaded(label.file) if label.uploaded else photos.find(label.file)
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
    if label.flaw:
        return f"'{label.file}' {label.flaw}"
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


def _upload_name(name: str) -> str:
    return re.sub(r"[^-\w.]", "", _key(name).replace(" ", "_"))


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

    def find_uploaded(self, address: str) -> Path | None:
        """Find the photo behind a Label Studio address, whose path is the server's own.

        An upload's name has gained a random prefix, and lost its spaces and most signs.
        """
        parts = urlsplit(address)
        written = parse_qs(parts.query).get("d", [unquote(parts.path)])[0]
        if found := self.find(f"/{written.lstrip('/')}"):
            return found
        name = PureWindowsPath(written).name
        if "/upload/" in written:
            name = re.sub(r"^[0-9a-f]{8}-", "", name)
        matches = self._by_upload_name.get(_upload_name(name), [])
        if len(matches) > 1:
            listed = " and ".join(self.name(path) for path in matches[:2])
            raise TableError(f"'{address}' could be either of {listed}; rename or move one")
        return matches[0] if matches else None

    @cached_property
    def _by_upload_name(self) -> dict[str, list[Path]]:
        photos: dict[str, list[Path]] = {}
        for path in find_images(self._folder):
            photos.setdefault(_upload_name(path.name), []).append(path)
        return photos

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
