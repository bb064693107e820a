"""Write the folds that docs/accuracy.md uses: python tools/ddom_splits.py DATA FOLDS_P

DATA/ddom holds D-DOM's tiles, and FOLDS_P is the `folds.p` that comes with them.
"""

import argparse
import csv
import io
import json
import pickle
from pathlib import Path, PurePosixPath
from typing import NoReturn

import numpy as np

from marble_line import Recipe
from marble_line.common.files import write_atomically
from marble_line.grading.data import near_duplicates
from marble_line.grading.data.dataset import load_dataset
from marble_line.grading.data.feature_set import measure

Folds = dict[str, dict[str, list[str]]]


class _PlainData(pickle.Unpickler):
    """A pickle can name code to run; this one should hold only lists of text."""

    def find_class(self, module: str, name: str) -> NoReturn:
        raise pickle.UnpicklingError(f"not D-DOM's folds.p: it asks for {module}.{name}")


def official(folds_p: Path) -> Folds:
    def names(paths: list[str]) -> list[str]:
        return [str(PurePosixPath(path).relative_to("images")) for path in paths]

    folds = _PlainData(io.BytesIO(folds_p.read_bytes())).load()
    return {
        str(number): {"train": names(train), "test": names(test)}
        for number, (train, test, _, _) in enumerate(folds)
    }


def by_hour(names: np.ndarray, groups: np.ndarray) -> Folds:
    """Tiles are named by their time, as DDMMYYYYhhmmss."""
    stamps = [PurePosixPath(name).name for name in names]
    hours = np.array([f"{stamp[:2]}-{stamp[8:10]}" for stamp in stamps])
    return {
        hour: {
            "train": names[~np.isin(groups, groups[hours == hour])].tolist(),
            "test": names[hours == hour].tolist(),
        }
        for hour in sorted(set(hours.tolist()))
    }


def write_splits(data: Path, folds_p: Path) -> None:
    folder = data / "ddom-splits"
    if folder.exists():
        raise FileExistsError(f"{folder} is already there; move it away first")
    authors = official(folds_p)
    measured = measure(load_dataset(data / "ddom"), Recipe.load("sdh"))  # for its thumbnails
    samples = [slab.sample for slab in measured.slabs]
    groups = near_duplicates.duplicate_groups(
        measured.slabs, near_duplicates.pairwise_similarity(measured.slabs), measured.truth
    )
    hourly = by_hour(np.array([sample.name for sample in samples]), groups)

    table = io.StringIO()
    rows = [(each.name, each.grade, group) for each, group in zip(samples, groups, strict=True)]
    csv.writer(table).writerows([("file", "grade", "group"), *rows])
    write_atomically(folder / "groups.csv", table.getvalue().encode())
    write_atomically(folder / "official.json", json.dumps(authors).encode())
    write_atomically(folder / "by-hour.json", json.dumps(hourly).encode())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("folds_p", type=Path)
    try:
        write_splits(**vars(parser.parse_args()))
    except (OSError, pickle.UnpicklingError) as error:
        parser.error(str(error))
