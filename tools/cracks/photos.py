"""The photos that the crack model learns from and is judged on, in folds that split no photo."""

import csv
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from marble_line.common.images import find_images, read_image
from marble_line.sim.rendering.stone import GRADES, synthetic_slab
from marble_line.vision.findings import Pixels

FOLDS = 3
SYNTHETIC_SLABS = 150


@dataclass(frozen=True)
class Photo:
    source: str  # mcs, mcs2, ddom or synthetic
    fold: int
    rgb: Pixels
    cracks: NDArray[np.bool_]


def load_photos(data: Path) -> list[Photo]:
    return [*_with_masks(data, "mcs"), *_with_masks(data, "mcs2"), *_ddom(data), *_synthetic()]


def _with_masks(data: Path, source: str) -> list[Photo]:
    folder = data / f"cracks-{source}"
    paths = find_images(folder / "images")
    # MCS patches are _<offset>_<offset>_<date>_<time>; shots of one minute may show one crack.
    shots = [path.stem.split("_", 3)[-1][:13] for path in paths]
    return [
        Photo(source, fold, read_image(path), _mask(folder / "masks" / f"{path.stem}.png"))
        for path, fold in zip(paths, _folds(shots), strict=True)
    ]


def _ddom(data: Path) -> list[Photo]:
    """Grade A has no masks, and is taken to be veined but sound."""
    with (data / "ddom-splits" / "groups.csv").open(newline="") as table:
        rows = [row for row in csv.DictReader(table) if row["grade"] == "A"]
    folds = _folds([row["group"] for row in rows])
    return [
        _sound("ddom", fold, read_image(data / "ddom" / row["file"]))
        for row, fold in zip(rows, folds, strict=True)
    ]


def _synthetic() -> list[Photo]:
    return [
        _sound("synthetic", seed // 3 % FOLDS, synthetic_slab(GRADES[seed % 3], (400, 600), seed))
        for seed in range(10**6, 10**6 + SYNTHETIC_SLABS)
    ]


def _sound(source: str, fold: int, rgb: Pixels) -> Photo:
    return Photo(source, fold, rgb, np.zeros(rgb.shape[:2], bool))


def _mask(path: Path) -> NDArray[np.bool_]:
    with Image.open(path) as palette_indices:
        return np.asarray(palette_indices) > 0


def _folds(groups: list[str]) -> list[int]:
    """Deal whole groups, largest first, to whichever fold is smallest."""
    sizes, fold_of = [0] * FOLDS, {}
    for group in sorted(set(groups), key=lambda name: (-groups.count(name), name)):
        fold_of[group] = sizes.index(min(sizes))
        sizes[fold_of[group]] += groups.count(group)
    return [fold_of[group] for group in groups]
