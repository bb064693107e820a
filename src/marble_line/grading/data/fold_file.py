"""Reads cross-validation folds that a user gives as a JSON file."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from marble_line.common import schema
from marble_line.common.errors import UsageError
from marble_line.common.schema import Schema, setting
from marble_line.grading.classifiers.splitters import Fold
from marble_line.grading.data.dataset import Sample

_MAX_FILE_BYTES = 200_000_000


class NamedFold(Schema):
    """One fold, by the names of its photos."""

    train: list[str] | None = setting(None, "Photos to learn from; all the others if left out.")
    test: list[str] = setting(..., "Photos to test on.", min_length=1)


def read_folds(path: Path, samples: Sequence[Sample]) -> list[NamedFold]:
    """Read `{fold: {"train": [file, ...], "test": [file, ...]}}`, or a list of such folds."""
    try:
        if path.stat().st_size > _MAX_FILE_BYTES:
            raise UsageError(f"{path}: larger than the limit of {_MAX_FILE_BYTES:,} bytes")
        content = json.loads(path.read_bytes())
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from error
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path}: not valid JSON: {error}") from error
    content = dict(enumerate(content)) if isinstance(content, list) else content
    if not isinstance(content, dict) or not content:
        raise UsageError(f'{path}: expected {{"fold": {{"train": [files], "test": [files]}}, ...}}')
    known = {sample.name for sample in samples}
    return [_checked(fold, known, f"{path}, fold {key}") for key, fold in content.items()]


def _checked(content: object, known: set[str], source: str) -> NamedFold:
    fold = schema.validate(NamedFold, content, source)
    test = {_posix(name) for name in fold.test}
    train = known - test if fold.train is None else {_posix(name) for name in fold.train}
    if missing := (train | test) - known:
        raise UsageError(f"{source}: '{min(missing)}' is not in the data, as '{min(known)}' is")
    if shared := train & test:
        raise UsageError(f"{source}: '{min(shared)}' is in both train and test")
    return NamedFold(train=sorted(train), test=sorted(test))


def _posix(name: str) -> str:
    return name.replace("\\", "/").removeprefix("./")


def given_folds(folds: Sequence[NamedFold], names: Sequence[str]) -> list[Fold]:
    """The folds as indices into `names`, which lacks any photo that could not be measured."""
    indices = [
        (
            np.flatnonzero(np.isin(names, fold.train or [])),
            np.flatnonzero(np.isin(names, fold.test)),
        )
        for fold in folds
    ]
    return [fold for fold in indices if len(fold[1])]
