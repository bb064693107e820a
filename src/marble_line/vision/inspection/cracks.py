"""Find cracks among the streaks that the network marks, by their length, course and darkness."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import dijkstra
from scipy.special import expit

from marble_line.vision.findings import Chip, Crack, Pixels
from marble_line.vision.inspection.crack_network import (
    SHIPPED,
    augmented_logits,
    crack_logits,
    other_poses,
)

# Logits. A streak is followed through FAINT pixels, and its mask is the LIKELY ones and its spine.
FAINT, LIKELY, STRONG, CERTAIN = -1.0, 0.0, 2.0, 4.0
SUSPICIOUS = 60.0  # what a streak's logits must add up to, counted from LIKELY to STRONG
GAP = 8  # pixels between pieces that still count as one streak
SPINE_WIDTH = 6  # pixels; as the public sets draw a hairline
SAWN = 0.01  # a streak that bends less is a saw mark, unless it is darker than SHALLOW
DARK, SHALLOW, GAPING = 0.04, 0.08, 0.2
SLENDER = 4.0  # times as long as it is wide
LONGEST_SPECK = 120  # pixels
EDGE_BAND = 0.02  # of the slab's short side, in which a bevel or a side face may show


@dataclass(frozen=True)
class CrackCandidate:
    """One connected region that the network marks, with the measurements that decide on it."""

    corner: NDArray  # x and y of the top left of `likely`
    likely: NDArray[np.bool_]
    spine: NDArray  # x and y of each point, in squares of four pixels
    length: float  # pixels, each counted by how sure the network is
    area: float  # likewise
    bend: float  # its spread across its own axis, over that along it
    darkness: float  # as a share of the light beside it
    slenderness: float  # the length of its dark core over the width; infinite if it has none

    @property
    def is_speck(self) -> bool:
        """Whether what is dark in it is a dot or a blot, and not long and thin."""
        return self.slenderness < SLENDER

    def draw(self, mask: Pixels) -> None:
        """Paint the region into a mask."""
        (left, top), (rows, columns) = self.corner, self.likely.shape
        box = mask[top : top + rows, left : left + columns]
        box |= self.likely[: len(box), : box.shape[1]]
        cv2.polylines(
            mask, [4 * self.spine.astype(np.int32) + 1], False, (1,), SPINE_WIDTH, shift=1
        )


@dataclass(frozen=True)
class CrackLimits:
    """The least length and area of a crack.

    A crack is a long streak, or a broad and dark one. A stain is broad, but not dark.
    """

    length: float = 240.0
    area: float = 300.0

    def passes(self, streak: CrackCandidate) -> bool:
        """Whether a candidate counts as a crack."""
        if streak.is_speck:
            return False
        if streak.darkness >= GAPING:
            return streak.area >= self.area / 4 or streak.length >= self.length
        if streak.bend < SAWN and streak.darkness < SHALLOW:
            return False
        return streak.length >= self.length or (streak.area >= self.area and streak.darkness > DARK)


NEAR_MISS = CrackLimits(length=150, area=200)


@dataclass(frozen=True)
class StoneEdges:
    """Where the stone ends in a picture of a slab that is cut from the ground."""

    shape: tuple[int, ...]
    gaps: NDArray[np.uint8] | None
    chips: Sequence[Chip]
    unit: float  # of the chips' lengths, to a pixel

    def excluded(self) -> NDArray[np.bool_]:
        """For each square of four pixels, whether it is in a gap, or at a side or a break."""
        band = round(min(max(EDGE_BAND * min(self.shape), GAP), 2 * GAP) / 2)
        rows, columns = ((side + 1) // 2 for side in self.shape)
        near = np.ones((rows, columns), bool)
        near[band:-band, band:-band] = False
        if self.gaps is not None:
            near |= cv2.dilate(self.gaps[::2, ::2], np.ones((band + 1,) * 2, np.uint8)) > 0
        return near

    def explain(self, streak: CrackCandidate) -> bool:
        """Whether a streak is only the rim of a chip."""
        small = (chip for chip in self.chips if chip.depth / self.unit < min(self.shape) / 6)
        return any(self._in_chip(2 * streak.spine, chip) for chip in small)

    def _in_chip(self, points: NDArray, chip: Chip) -> bool:
        reach = np.hypot(chip.length, chip.depth) / 2 / self.unit + 2 * GAP
        return bool(np.hypot(*(points - (chip.x, chip.y)).T).max() <= reach)


def find_cracks(
    rgb: Pixels, metres_per_pixel: float = 0.0, edges: StoneEdges | None = None
) -> tuple[tuple[Crack, ...], NDArray[np.bool_]]:
    """Find the cracks in a slab's picture. Return them, longest first, and a mask of its size.

    Nothing that lies along `edges` is taken for a crack.
    """
    cracks, mask = [], np.zeros(rgb.shape[:2], np.uint8)
    for streak in filter(
        CrackLimits().passes, find_candidates(rgb, excluded=edges.excluded() if edges else None)
    ):
        if edges and edges.explain(streak):
            continue
        cracks.append(_describe(2 * streak.spine + 0.5, metres_per_pixel))
        streak.draw(mask)
    cracks.sort(key=lambda crack: -crack.length_pixels)
    return tuple(cracks), mask.view(bool)


def find_candidates(
    rgb: Pixels, model: Path = SHIPPED, excluded: NDArray[np.bool_] | None = None
) -> list[CrackCandidate]:
    """Find every region that may be a crack.

    Test-time augmentation is spent only on a slab that has at least a near miss.
    """
    logits = crack_logits(rgb, model)
    if not (suspects := list(_suspects(logits, excluded))):
        return []
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    darkness = _darkness(grey)
    streaks = [_measure(*suspect, grey, darkness) for suspect in suspects]
    if other_poses(rgb) and any(map(NEAR_MISS.passes, streaks)):
        suspects = list(_suspects(augmented_logits(rgb, logits, model), excluded))
        return [_measure(*suspect, grey, darkness) for suspect in suspects]
    return streaks


def _darkness(grey: NDArray) -> NDArray:
    # The darkest level near each place, so that a spine need not hit a hairline exactly.
    darkest = cv2.erode(grey, np.ones((5, 5), np.uint8))[::2, ::2]
    return 1 - (darkest + np.float32(16)) / (cv2.blur(darkest, (21, 21)) + np.float32(16))


def _slenderness(grey: NDArray, spine: NDArray) -> float:
    """Of the dark marks that a short streak runs through, which are those at half its depth."""
    if np.ptp(spine, axis=0).max() > LONGEST_SPECK:
        return np.inf
    left, top = np.maximum(spine.min(axis=0) - 3 * GAP, 0)
    right, bottom = spine.max(axis=0) + 3 * GAP
    box = cv2.GaussianBlur(grey[top:bottom, left:right], (3, 3), 0)
    on_spine = cv2.polylines(np.zeros_like(box), [spine - (left, top)], False, (1,), 5) > 0
    stone, darkest = np.quantile(box, 0.7), box[on_spine].min()
    if darkest > (1 - GAPING) * stone:
        return np.inf
    _, labels = cv2.connectedComponents((box < (stone + darkest) / 2).view(np.uint8))
    core = np.isin(labels, labels[on_spine]) & (labels > 0)
    width = 2 * cv2.distanceTransform(core.view(np.uint8), cv2.DIST_L2, 5).max() - 1
    short, long = sorted(cv2.minAreaRect(cv2.findNonZero(core.view(np.uint8)))[1])
    at_rim = (left == 0 and core[:, 0].any()) or (top == 0 and core[0].any())
    at_rim |= (right >= grey.shape[1] and core[:, -1].any()) or (
        bottom >= len(grey) and core[-1].any()
    )
    if at_rim or np.hypot(*np.ptp(spine, axis=0)) > long + 4 * GAP:
        return np.inf  # it is only what shows of a crack, or the deepest part of one
    return float(min(core.sum() / width**2, 2 * (long + 1) / (short + 1)))  # a ring is thin too


def _suspects(
    logits: NDArray[np.float32], excluded: NDArray[np.bool_] | None
) -> Iterator[tuple[NDArray, NDArray[np.float32]]]:
    """The top left corner of each streak's box, and the logits in it: NaN outside the streak."""
    if excluded is not None:
        logits = np.where(excluded, np.float32(FAINT), logits)
    bridge = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (GAP // 2 + 1,) * 2)
    joined = cv2.dilate((logits > FAINT).view(np.uint8), bridge)
    _, labels, boxes, _ = cv2.connectedComponentsWithStats(joined)
    likely = logits > LIKELY
    evidence = np.bincount(labels[likely], np.minimum(logits[likely], STRONG) - LIKELY)
    for label in np.flatnonzero(evidence >= SUSPICIOUS):
        left, top, columns, rows, _ = boxes[label]
        box = np.s_[top : top + rows, left : left + columns]
        yield boxes[label, :2], np.where(labels[box] == label, logits[box], np.float32("nan"))


def _measure(
    corner: NDArray, within: NDArray[np.float32], grey: NDArray, darkness: NDArray
) -> CrackCandidate:
    logits = np.nan_to_num(within, nan=FAINT)
    path = _spine(~np.isnan(within), logits)
    steps = 2 * np.hypot(*np.diff(path, axis=0, prepend=path[:1]).T)
    along, across = np.linalg.svd(path - path.mean(axis=0), compute_uv=False)
    x, y = path.T
    return CrackCandidate(
        corner=2 * corner,
        likely=cv2.resize(logits, None, fx=2, fy=2) > LIKELY,
        spine=path + corner,
        length=float(steps @ np.interp(logits[y, x], (FAINT, STRONG), (0, 1))),
        area=4 * float(np.interp(logits, (STRONG, CERTAIN), (0, 1)).sum()),
        bend=float(across / along),
        darkness=float(darkness[y + corner[1], x + corner[0]].mean()),
        slenderness=_slenderness(grey, 2 * (path + corner)),
    )


def _spine(region: NDArray[np.bool_], logits: NDArray[np.float32]) -> NDArray:
    """Points, as x and y, along the likeliest way between a region's two furthest ends."""
    y, x = np.nonzero(region)
    nodes = np.full((region.shape[0] + 1, region.shape[1] + 2), -1, np.int32)
    nodes[y, x + 1] = np.arange(len(x))
    neighbours = np.array(
        [nodes[y, x + 2], nodes[y + 1, x], nodes[y + 1, x + 1], nodes[y + 1, x + 2]]
    )
    way, node = np.nonzero(neighbours >= 0)
    cost = np.array([1, 2**0.5, 1, 2**0.5])[way] * (1 + 3 * expit(-logits[y, x] / 2))[node]
    graph = csr_matrix((cost, (node, neighbours[way, node])), shape=(len(x), len(x)))
    likely = logits[y, x] > LIKELY
    start = np.argmax(dijkstra(graph, directed=False, indices=0) * likely)
    distance, previous = dijkstra(graph, directed=False, indices=start, return_predecessors=True)
    path = [np.argmax(distance * likely)]
    while path[-1] != start:
        path.append(previous[path[-1]])
    return np.column_stack([x[path], y[path]])


def _describe(path: NDArray, metres_per_pixel: float) -> Crack:
    corners = cv2.approxPolyDP(path.astype(np.float32), 2.0, closed=False)
    pixels = cv2.arcLength(corners, closed=False)
    x, y = path[len(path) // 2].tolist()
    return Crack(x, y, pixels * metres_per_pixel, pixels, tuple(corners.ravel().tolist()))
