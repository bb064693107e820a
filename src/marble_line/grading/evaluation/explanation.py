"""Why a slab got its grade: where the evidence lies, and which taught slabs are most like it."""

from itertools import pairwise, product
from pathlib import Path

import cv2
import numpy as np
from matplotlib.figure import Figure

from marble_line.common.files import atomic_write
from marble_line.common.images import decode_image
from marble_line.common.parallel import no_progress, parallel_map
from marble_line.grading.model import Grade, Model

_PATCHES = 40
_NEAREST = 4
_FULL_COLOUR = 0.5  # log-odds, at least; so that a map with nothing to show stays pale


def heat_map(model: Model, slab: np.ndarray, grade: str) -> np.ndarray:
    """The log-odds of `grade` that each patch of a prepared slab adds, as rows x columns.

    Each patch in turn is painted over with the slab's plainest one, and the slab is graded again.
    That works for any recipe.
    """
    height, width, _ = slab.shape
    rows = max(2, round((_PATCHES * height / width) ** 0.5))
    columns = max(2, round(_PATCHES / rows))
    spans = (
        [slice(*ends) for ends in pairwise(np.linspace(0, length, count + 1).astype(int))]
        for length, count in ((height, rows), (width, columns))
    )
    patches = list(product(*spans))
    plainest = min((slab[patch] for patch in patches), key=_markedness)
    column = model.grades.index(grade)

    def log_odds(patch: tuple[slice, ...]) -> float:
        scores = model.probabilities(model.measure(_painted(slab, patch, plainest))) + 1e-12
        return float(np.log(scores[column] / np.delete(scores, column).sum()))

    without = np.reshape(parallel_map(log_odds, patches, "", no_progress), (rows, columns))
    return np.median(without) - without


def _detail(rgb: np.ndarray) -> np.ndarray:
    pixels = rgb.astype(np.float32)
    return pixels - cv2.blur(pixels, rgb.shape[1::-1])


def _markedness(rgb: np.ndarray) -> float:
    return float((_detail(rgb) ** 4).mean())


def _painted(slab: np.ndarray, patch: tuple[slice, ...], paint: np.ndarray) -> np.ndarray:
    """The patch keeps its own ground colour, and its edges are feathered to leave no seam."""
    feather = max(1, min(paint.shape[:2]) // 8)
    wider = tuple(slice(max(0, span.start - feather), span.stop + feather) for span in patch)
    old = slab[wider].astype(np.float32)
    height, width, _ = old.shape
    detail = np.pad(_detail(paint), [(0, height), (0, width), (0, 0)], "wrap")[:height, :width]
    new = cv2.blur(old, (width, height)) + detail
    down, across = (np.minimum(np.arange(n), np.arange(n)[::-1]) / feather for n in (height, width))
    share = np.minimum(np.minimum.outer(down, across), 1)[..., None]
    result = slab.copy()
    result[wider] = np.clip(np.rint(old + share * (new - old)), 0, 255)
    return result


def draw_explanation(
    path: Path, model: Model, rgb: np.ndarray, result: Grade, metres_per_pixel: float = 0.0
) -> None:
    """Write a picture of the slab, its heat map and the nearest taught slabs."""
    best = max(result.scores, key=result.scores.__getitem__)
    slab, _ = model.at_training_resolution(rgb, metres_per_pixel)
    heat = heat_map(model, slab, best)
    height, width, _ = slab.shape
    figure = Figure(figsize=(12, 1.3 + 8 * height / width), layout="constrained")
    top, bottom = figure.subfigures(2, squeeze=False, height_ratios=[2, 1.15]).flat
    plain, marked = top.subplots(1, 2)
    plain.set_title(f"{result.status}: {best} at {result.confidence:.0%}", parse_math=False)
    plain.imshow(slab)
    marked.set_title(f"Red speaks for {best}, blue against", parse_math=False)
    marked.imshow(cv2.cvtColor(slab, cv2.COLOR_RGB2GRAY), cmap="gray")
    limit = max(_FULL_COLOUR, np.abs(heat).max())
    extent = (-0.5, width - 0.5, height - 0.5, -0.5)
    shown = marked.imshow(
        heat, "bwr", vmin=-limit, vmax=limit, alpha=0.45, extent=extent, interpolation="bicubic"
    )
    top.colorbar(shown, ax=marked, label="log-odds", shrink=0.7)
    bottom.suptitle("Nearest taught slabs")
    examples = model.nearest(rgb, _NEAREST, metres_per_pixel=metres_per_pixel)
    for axes, example in zip(bottom.subplots(1, len(examples)), examples, strict=True):
        axes.imshow(decode_image(example.thumbnail_jpeg))
        axes.set_title(f"{example.grade}: {Path(example.name).name}", size=9, parse_math=False)
        axes.set_axis_off()
    plain.set_axis_off()
    marked.set_axis_off()
    with atomic_write(path) as scratch:
        figure.savefig(scratch, dpi=100)
