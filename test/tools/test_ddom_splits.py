import json
import pickle
import runpy
from pathlib import Path

import numpy as np
import pytest

from marble_line.common.images import write_image
from marble_line.grading.data.dataset import load_dataset
from marble_line.grading.data.fold_file import read_folds
from marble_line.sim.rendering.stone import synthetic_slab

write_splits = runpy.run_path(str(Path(__file__).parents[2] / "tools/ddom_splits.py"))[
    "write_splits"
]

NAMES = [
    "A/09072020080000_0.jpg",
    "B/09072020085959_0.jpg",
    "A/09072020090000_0.jpg",
    "B/09072020090100_0.jpg",
    "A/10072020080000_0.jpg",
    "B/10072020080100_0.jpg",
]


@pytest.fixture
def data(tmp_path):
    """Six tiles, of which the third is the mirror image of the first."""
    tiles = [synthetic_slab("low", (160, 240), seed) for seed in range(6)]
    tiles[2] = np.ascontiguousarray(tiles[0][::-1])
    for name, tile in zip(NAMES, tiles, strict=True):
        write_image(tmp_path / "ddom" / name, tile)
    paths = [f"./images/{name}" for name in NAMES]
    (tmp_path / "folds.p").write_bytes(pickle.dumps([(paths[:4], paths[4:], [], [])]))
    return tmp_path


def test_an_hour_is_held_out_with_its_look_alikes(data):
    write_splits(data, data / "folds.p")
    hourly = json.loads((data / "ddom-splits/by-hour.json").read_text())
    assert list(hourly) == ["09-08", "09-09", "10-08"]
    assert hourly["09-08"] == {"train": sorted(NAMES[3:]), "test": NAMES[:2]}
    (official,) = read_folds(data / "ddom-splits/official.json", load_dataset(data / "ddom"))
    assert (list(official.train), list(official.test)) == (sorted(NAMES[:4]), NAMES[4:])
    with pytest.raises(FileExistsError):
        write_splits(data, data / "folds.p")


def test_a_pickle_that_names_code_is_refused(data):
    (data / "folds.p").write_bytes(pickle.dumps(print))
    with pytest.raises(pickle.UnpicklingError, match=r"builtins\.print"):
        write_splits(data, data / "folds.p")
    assert not (data / "ddom-splits").exists()
