"""Find where a slab departs from its own edge: breaks, chips, and flakes off the top."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, partial

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import map_coordinates, maximum_filter1d, median_filter

from marble_line.vision.findings import Chip, Pixels
from marble_line.vision.medians import median
from marble_line.vision.segmentation.edges import colour_distance
from marble_line.vision.segmentation.face import Face

Mask = NDArray[np.uint8]
Box = tuple[slice, slice]

SMALLEST_CHIP = 0.0015  # metres along the edge
SHORTEST_CHIP, SHORTEST_CORNER, SHORTEST_FLAKE = 3, 6, 12  # pixels
LEAST_CONTRAST = 14.0  # levels from the stone beside it
STARK = 100.0  # likewise
CHIP_SHARE, FLAKE_SHARE = 0.4, 0.85  # of the contrast of the stone's own markings
MOST_ON_A_SIDE = 12  # places that are looked at


@dataclass(frozen=True)
class ChipCandidate:
    """Something of another colour at an edge. `grain` and `step` are shares of its contrast."""

    mask: Mask
    length: int
    depth: int
    contrast: float  # levels
    grain: float  # of the stone beside it
    step: float  # within a few pixels of its border, nearly all the way round
    is_ground: bool

    def is_chip(self, markings: float) -> bool:
        """Whether it is the ground, seen through a bite in the edge."""
        clean = self.is_ground and self.grain < 0.25 and self.step > 0.6
        return clean and _stands_out(self.step * self.contrast, self.length, CHIP_SHARE * markings)

    def is_flake(self, markings: float) -> bool:
        """Whether it is shaped like a shell, and stands out more than the stone's own
        `markings`.
        """
        shell = max(4, self.length / 10) <= self.depth <= 1.2 * self.length
        clean = self.length >= SHORTEST_FLAKE and self.grain < 0.3 and self.step > 0.7
        return (
            shell
            and clean
            and _stands_out(self.step * self.contrast, self.length, FLAKE_SHARE * markings)
        )


def _stands_out(contrast: float, length: int, levels: float) -> bool:
    """A long border is less likely to be chance than a short one, so it needs less contrast."""
    return contrast > LEAST_CONTRAST and contrast * (min(length, 60) / 25) ** 0.5 > levels


def find_chips(frame: Pixels, face: Face, pixels: Pixels) -> tuple[tuple[Chip, ...], Mask | None]:
    """The chips in pixels, largest first, and a mask of where there is no stone, if anywhere."""
    gaps = face.gaps()
    damage = np.zeros(pixels.shape[:2], np.uint8) if gaps is None else gaps.copy()
    hidden = face.out_of_frame() if face.outline.cut_by_frame else None
    markings = cache(partial(_strongest_markings, pixels))
    for turns, side in enumerate(face.outline.sides):
        if not side.sawn:
            continue
        ground = partial(_ground_beside, frame, face, turns)
        for box, patch in _patches(np.rot90(pixels, turns), ground, markings):
            if is_chip := patch.is_chip(markings()):
                gaps = np.zeros_like(damage) if gaps is None else gaps
                np.rot90(gaps, turns)[box] |= patch.mask
            if is_chip or patch.is_flake(markings()):
                np.rot90(damage, turns)[box] |= patch.mask
    if not all(side.sawn for side in face.outline.sides):
        damage = np.asarray(cv2.morphologyEx(damage, cv2.MORPH_OPEN, np.ones((2, 2), np.uint8)))
    if hidden is not None:
        damage &= ~hidden
        gaps = hidden if gaps is None else gaps | hidden
    contours, _ = cv2.findContours(damage, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    chips = [chip for contour in contours if (chip := _describe(contour, face))]
    return tuple(sorted(chips, key=lambda chip: -chip.length)), gaps


def in_metres(chips: tuple[Chip, ...], metres_per_pixel: float) -> tuple[Chip, ...]:
    """Convert chips from pixels to metres, and keep those that are large enough to count."""
    return tuple(
        replace(chip, length=chip.length * metres_per_pixel, depth=chip.depth * metres_per_pixel)
        for chip in chips
        if chip.length * metres_per_pixel >= SMALLEST_CHIP
    )


def _ground_beside(frame: Pixels, face: Face, side: int, shares: NDArray) -> Pixels:
    """The colours outside the top, right, bottom or left side, at shares of its way clockwise."""
    right, bottom = face.columns - 1, face.rows - 1
    start, end = np.array([[0, 0], [right, 0], [right, bottom], [0, bottom], [0, 0]])[
        side : side + 2
    ]
    outwards = np.array([[0, -1], [1, 0], [0, 1], [-1, 0]])[side] * (2 * face.outline.margin + 2)
    return face.colours(frame, start + outwards + np.outer(shares, end - start))


def _patches(
    stone: Pixels, ground: Callable[[NDArray], Pixels], markings: Callable[[], float]
) -> Iterator[tuple[Box, ChipCandidate]]:
    """Each patch of another colour that the top edge cuts through."""
    rim = cv2.reduce(np.ascontiguousarray(stone[:2]), 0, cv2.REDUCE_AVG)
    columns = rim.shape[1]
    coarse = cv2.resize(rim, (min(columns, 128), 1), interpolation=cv2.INTER_AREA)
    mirrored = cv2.copyMakeBorder(coarse, 0, 0, 20, 20, cv2.BORDER_REFLECT)
    usual = cv2.resize(cv2.medianBlur(mirrored, 41)[:, 20:-20], (columns, 1))
    apart = colour_distance(rim[0], usual[0])
    unusual = apart > max(0.8 * LEAST_CONTRAST, 2 * float(median(apart)))
    if not unusual.any():
        return
    unusual |= median_filter(unusual, 5)
    # A sharp bite stands apart from any faint shading that it happens to lie in.
    if (stark := apart > STARK).any():
        unusual &= stark | ~maximum_filter1d(stark, 7)
    runs = np.flatnonzero(np.diff(unusual, prepend=False, append=False)).reshape(-1, 2)
    runs = runs[runs[:, 1] - runs[:, 0] >= SHORTEST_CHIP]
    if not len(runs):
        return
    runs = np.array(sorted(runs, key=lambda run: -apart[slice(*run)].sum())[:MOST_ON_A_SIDE])
    for (start, stop), beside in zip(runs, ground(runs.mean(axis=1) / columns), strict=True):
        length, peak = stop - start, float(apart[start:stop].max())
        like_ground = colour_distance(rim[0, start:stop], beside).min() < 0.4 * peak
        if not _stands_out(peak, length, (CHIP_SHARE if like_ground else FLAKE_SHARE) * markings()):
            continue
        box = np.s_[: 2 * length + 6, max(start - length // 2 - 4, 0) : stop + length // 2 + 4]
        run, ends = slice(start - box[1].start, stop - box[1].start), (start == 0, stop == columns)
        if patch := _patch(np.ascontiguousarray(stone[box]), run, ends, beside):
            yield box, patch


def _patch(
    box: Pixels, run: slice, ends: tuple[bool, bool], ground: NDArray
) -> ChipCandidate | None:
    """A vein that meets the edge runs on. A chip is widest there, and ends within the box."""
    step = len(box) // 40 + 1
    colour = median(box[:2, run].reshape(-1, 3)).astype(float)
    around = median(box[::step, ::step].reshape(-1, 3)).astype(float)
    if (contrast := float(colour_distance(colour, around))) < LEAST_CONTRAST:
        return None
    towards = (colour - around) / (3 * contrast**2)
    share = cv2.transform(box.astype(np.float32), np.r_[towards, -around @ towards][None])
    # A median cuts off the veins that run into a large patch.
    marked = cv2.medianBlur(
        (share > 0.5).view(np.uint8), min((run.stop - run.start) // 12 * 2 + 1, 31)
    )
    _, labels = cv2.connectedComponents(marked, connectivity=4)
    if not len(on_edge := labels[0, run][labels[0, run] > 0]):
        return None
    mask = (labels == np.bincount(on_edge).argmax()).view(np.uint8)
    left, _, length, depth = cv2.boundingRect(mask)
    runs_on = (left == 0 and not ends[0]) or (left + length == box.shape[1] and not ends[1])
    bite = mask.sum() >= 0.4 * length * depth and mask[0].sum() >= 0.7 * length
    if runs_on or not bite or not 2 <= depth < len(box):
        return None
    if any(ends) and max(length, depth) < SHORTEST_CORNER:  # many slabs have eased corners
        return None
    outside = cv2.distanceTransform(1 - mask, cv2.DIST_L2, 3)
    blur = 1.5 + length / 60
    beside = share[(outside > blur) & (outside < blur + 3 + length / 8)]
    if not len(beside):
        return None
    return ChipCandidate(
        mask=mask * np.uint8(255),
        length=length,
        depth=depth,
        contrast=contrast,
        grain=float(np.sqrt(np.mean(beside**2))),
        step=_step(share, mask, blur + 0.5),
        is_ground=bool(colour_distance(colour, ground) < 0.3 * contrast),
    )


def _step(share: NDArray, mask: Mask, reach: float) -> float:
    """The rise in `share` across the mask's border, which three quarters of that border reach."""
    soft = cv2.GaussianBlur(mask.astype(np.float32), (0, 0), reach, borderType=cv2.BORDER_REPLICATE)
    y, x = np.nonzero(mask - cv2.erode(mask, None))  # type: ignore[call-overload]
    inwards = np.array([slope[y, x] for slope in np.gradient(soft)])
    inwards /= np.hypot(*inwards) + 1e-9
    inner, outer = (
        map_coordinates(share, (y, x) + away * inwards, order=1, mode="nearest")
        for away in (reach - 0.5, -reach - 0.5)
    )
    return float(np.quantile(inner - outer, 0.25))


def _strongest_markings(pixels: Pixels) -> float:
    """How far the stone's own veins and spots stray from the colour round them, in levels."""
    step = max(pixels.shape) // 200 + 1
    edge = min(pixels.shape[:2]) // 12  # where the chips are
    inland = pixels[edge : len(pixels) - edge, edge : pixels.shape[1] - edge]
    sample = np.ascontiguousarray(inland[::step, ::step])
    return float(np.quantile(colour_distance(sample, cv2.medianBlur(sample, 15)), 0.998))


def _describe(contour: NDArray, face: Face) -> Chip | None:
    left, top, across, down = cv2.boundingRect(contour)
    on_side = top == 0 or top + down == face.rows
    on_end = left == 0 or left + across == face.columns
    corner = on_side and on_end
    length, depth = (across, down) if (across > down if corner else on_side) else (down, across)
    if not (on_side or on_end) or length < SHORTEST_CHIP or depth < 2:
        return None
    trimmed = face.outline.margin * (1 + corner)
    x, y = left + (across - 1) / 2, top + (down - 1) / 2
    return Chip(x, y, length + trimmed, depth + trimmed, corner)
