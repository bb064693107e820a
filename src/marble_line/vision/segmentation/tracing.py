"""From a rough silhouette to a slab's outline, by the edges in the frame's own pixels."""

from copy import deepcopy
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import label, median_filter

from marble_line.vision.camera.lens import EstimatedLens, LensModel, Points
from marble_line.vision.findings import Pixels
from marble_line.vision.medians import median
from marble_line.vision.segmentation.edges import Crossings, find_crossings, inward_normals
from marble_line.vision.segmentation.outline import Outline, points_round
from marble_line.vision.segmentation.sides import (
    Indices,
    Side,
    complete_sides,
    corners_of,
    estimate_barrel,
    fit_side,
    roughness_of,
    side_axes,
    smooth_run,
)
from marble_line.vision.segmentation.silhouette import SPACING, Silhouette

# In cells, which are the pixels of the network's thumbnail.
ON_SIDE = 0.6  # how far a point of a sawn side may stray from it
RAGGED = 0.1  # how far it may do so in the mean
GAP = 1.5  # a shallower gap is left to the search for chips
NEAR_RIM = 2.0  # within this, the network may not see whether there is any ground
ROUNDING = 2.5  # how much of a sharp corner the network may cut off

FAINT = 5.0  # levels; an edge of less contrast cannot be traced
CLEAR = 20.0  # levels
CROOKED = 0.025  # of its length; a side that bows more once the lens is undone is a break


def trace_outline(rgb: Pixels, rough: Silhouette, known_lens: LensModel | None) -> Outline:
    """Refine a rough outline to a fraction of a pixel. Without a `known_lens`, one is estimated."""
    cell, inwards = rough.cell, inward_normals(rough.points)
    seen = find_crossings(rgb, rough.points, inwards, max(cell / 3, 1), max(cell, 1.5))
    rough = _settle_rim(rough, seen.contrast, rgb)
    traced = ~rough.on_rim & (seen.contrast > FAINT)
    seen = replace(seen, points=np.where(traced[:, None], seen.points, rough.points))

    axes = side_axes(inwards[~rough.on_rim] if (~rough.on_rim).any() else inwards)
    tolerance = max(ON_SIDE * cell, 1.0)
    runs = [smooth_run(seen.points, inwards, ~rough.on_rim, own, tolerance) for own in axes]
    lens, sides = _fit(rgb, seen.points, runs, axes, known_lens)
    while (
        false := _false_side(sides, runs, lens.undistort(seen.points), seen.contrast, cell)
    ) is not None:
        runs[false] = runs[false][:0]
        lens, sides = _fit(rgb, seen.points, runs, axes, known_lens)
    if cell > 1:
        seen, runs = _look_closer(rgb, lens, sides, seen, runs, rough)
        lens, sides = _fit(rgb, seen.points, runs, axes, known_lens)

    ideal, on_sides = lens.undistort(seen.points), np.concatenate(runs)
    corners = corners_of(sides, ideal)
    spread, edge_width = 0.0, 1.0
    if len(on_sides):
        strays = [side.depth(ideal[run]) for side, run in zip(sides, runs, strict=True)]
        spread = 1.5 * float(median(np.abs(np.concatenate(strays))))
        edge_width = float(median(seen.width[on_sides]))
    edge, in_gap = _edge(rgb, lens, sides, corners, ideal, seen.contrast, rough)
    # Beside a gap, the rectangle may leave the frame though the stone does not.
    rectangle = lens.distort(points_round(sides, corners))
    outside = (rectangle < 0) | (rectangle > np.subtract(rgb.shape[1::-1], 1))
    return Outline(
        lens=lens,
        sides=sides,
        corners=corners,
        edge=edge,
        in_gap=in_gap,
        cut_by_frame=bool(rough.on_rim.any() if in_gap.any() else outside.any()),
        cell=cell,
        margin=0.3 * edge_width + 2.5 * max(spread, 0.06),
        scatter=spread * (4 / max(len(on_sides), 1)) ** 0.5,
        edge_width=edge_width,
        touches_another=rough.touches_another,
        on_rim=float(rough.on_rim.mean()),
        clearly_seen=tuple(np.sum(seen.contrast[run] > CLEAR) * rough.spacing for run in runs),
    )


def _look_closer(
    rgb: Pixels,
    lens: LensModel,
    sides: list[Side],
    seen: Crossings,
    runs: list[Indices],
    rough: Silhouette,
) -> tuple[Crossings, list[Indices]]:
    """Find the points of each sawn side again, pixel by pixel, along its fitted curve."""
    seen, runs = deepcopy(seen), list(runs)
    ideal, inwards = lens.undistort(seen.points), inward_normals(rough.points)
    for number, side in enumerate(sides):
        if side.sawn:
            near = np.abs(side.depth(ideal)) < 2 * max(ON_SIDE * rough.cell, 1.0)
            near &= ~rough.on_rim & (inwards @ side.axes[1] > 0.9)
            run = np.union1d(np.flatnonzero(near), runs[number])
            run = run[np.argsort(ideal[run] @ side.axes[0])]
            fine = _along(rgb, lens, side, ideal[run], max(rough.cell / 3, 1.5))
            if (clear := fine.contrast > FAINT).sum() >= max(6, len(run) / 3):
                runs[number] = run = run[clear]
                seen.points[run], seen.width[run] = fine.points[clear], fine.width[clear]
    return seen, runs


def _settle_rim(rough: Silhouette, contrast: NDArray, rgb: Pixels) -> Silhouette:
    """Beside the frame's rim, the slab ends where an edge shows, and elsewhere runs out of view."""
    last = np.subtract(rgb.shape[1::-1], 1)
    low, high = rough.points < NEAR_RIM * rough.cell, rough.points > last - NEAR_RIM * rough.cell
    near = (low | high).any(axis=1)
    usual = float(median(contrast[~near])) if np.mean(near) < 0.9 else 0.0
    needed = np.where(rough.on_rim, max(4 * FAINT, usual / 2), max(FAINT, usual / 6))
    on_rim = near & (median_filter(contrast, 5, mode="wrap") < needed)
    at_rim = np.where(low, 0, np.where(high, last, rough.points))
    return replace(rough, points=np.where(on_rim[:, None], at_rim, rough.points), on_rim=on_rim)


def _fit(
    rgb: Pixels, points: Points, runs: list[Indices], axes: Points, lens: LensModel | None
) -> tuple[LensModel, list[Side]]:
    if lens is None:
        plain = EstimatedLens(rgb.shape[1], rgb.shape[0])
        scaled = (points - plain.centre) / plain.radius
        barrel = estimate_barrel([scaled[run] for run in runs], axes, 1 / plain.radius)
        lens = EstimatedLens(plain.width, plain.height, barrel)
    ideal = lens.undistort(points)
    sawn = [
        fit_side(ideal[run], own, ideal) if len(run) else None
        for run, own in zip(runs, axes, strict=True)
    ]
    return lens, complete_sides(sawn, axes, ideal)


def _false_side(
    sides: list[Side], runs: list[Indices], ideal: Points, contrast: NDArray, cell: float
) -> int | None:
    """Which side, if any, is a break: it is ragged, curved, or askew while the rest are square."""
    roughness = {
        number: roughness_of(ideal[run], side.axes)
        for number, (side, run) in enumerate(zip(sides, runs, strict=True))
        if side.sawn and median(contrast[run]) > max(CLEAR, median(contrast) / 2)
    }
    for number, own in roughness.items():
        patchy = len(runs[number]) * SPACING * cell < 0.75 * 2 * sides[number].half
        if patchy and own > max(RAGGED * cell, 0.4, 3 * min(roughness.values())):
            return number
    directions = np.array([side.direction for side in sides])
    cosines = np.abs((directions * np.roll(directions, 1, axis=0)).sum(axis=1))
    for number, side in enumerate(sides):
        own, others = np.roll(cosines, -number).reshape(2, 2)
        if side.sawn and own.min() > 0.12 + 3 * others.max():
            return number
    bows = [abs(side.bow) / (2 * side.half) for side in sides]
    return int(np.argmax(bows)) if max(bows) > CROOKED else None


def _along(rgb: Pixels, lens: LensModel, side: Side, beside: Points, leeway: float) -> Crossings:
    """What crosses a side, beside some ideal points."""
    on_side = side.nearest(beside)
    seen, inside = lens.distort(np.array([on_side, on_side + side.axes[1]]))
    inwards = (inside - seen) / np.hypot(*(inside - seen).T)[:, None]
    return find_crossings(rgb, seen, inwards, 1.0, leeway)


def _edge(
    rgb: Pixels,
    lens: LensModel,
    sides: list[Side],
    corners: Points,
    ideal: Points,
    contrast: NDArray,
    rough: Silhouette,
) -> tuple[Points, NDArray[np.bool_]]:
    """The sawn sides where they are there, and the traced points where stone is missing."""
    depths = np.array([side.depth(ideal) for side in sides])
    nearest, depth = depths.argmin(axis=0), depths.min(axis=0)
    sawn = np.array([side.sawn for side in sides])[nearest]
    in_gap = ~sawn | (rough.on_rim & (depth > rough.cell))
    # Stretches are numbered from a point on a side, so that none is split in two.
    start = int(np.argmin(depth))
    stretches = np.roll(label(np.roll(depth > ON_SIDE * rough.cell, -start))[0], start)
    for number in np.unique(stretches[depth > GAP * rough.cell]):
        stretch = stretches == number
        deep = stretch & (depth > GAP * rough.cell) & sawn & ~rough.on_rim
        on_sides = [
            _along(rgb, lens, sides[each], ideal[deep & (nearest == each)], 1.0).contrast
            for each in np.unique(nearest[deep])
        ]
        # A dark patch in the stone is no gap, since the sawn edge still shows beside it. Nor is a
        # vein where that edge is faint: a small gap's border is as clear as most of the outline.
        needed = 2 * FAINT + (
            0.3 * median(contrast) if depth[stretch].max() < 5 * rough.cell else 0
        )
        in_gap |= stretch & (
            not on_sides or median(contrast[deep]) > needed + 1.5 * median(np.concatenate(on_sides))
        )

    edge = ideal.copy()
    for number, side in enumerate(sides):
        on_side = (~in_gap & (nearest == number)) | (depths[number] < 0)
        edge[on_side] = side.nearest(edge[on_side])
    for corner in corners:
        away = np.hypot(*(edge - corner).T)
        around = away < max(ROUNDING * rough.cell, away.min() + rough.cell)
        if not in_gap[around].any():
            edge[around] = corner
    distinct = (edge != np.roll(edge, 1, axis=0)).any(axis=1)
    return edge[distinct], in_gap[distinct]
