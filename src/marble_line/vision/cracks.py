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

from marble_line.vision.crack_network import SHIPPED, crack_logits, other_poses, second_look
from marble_line.vision.findings import Chip, Crack, Pixels

# Logits. A streak is followed through FAINT pixels, and its mask is the LIKELY ones and its spine.
FAINT, LIKELY, STRONG, CERTAIN = -1.0, 0.0, 2.0, 4.0
SUSPICIOUS = 60.0  # what a streak's logits must add up to, counted from LIKELY to STRONG
GAP = 8  # pixels between pieces that still count as one streak
SPINE_WIDTH = 6  # pixels; as the public sets draw a hairline
SAWN = 0.01  # a streak that bends less is a saw mark, unless it is darker than SHALLOW
DARK, SHALLOW, GAPING = 0.04, 0.08, 0.2


@dataclass(frozen=True)
class Streak:
    corner: NDArray  # x and y of the top left of `likely`
    likely: NDArray[np.bool_]
    spine: NDArray  # x and y of each point, in squares of four pixels
    length: float  # pixels, each counted by how sure the network is
    area: float  # likewise
    bend: float  # its spread across its own axis, over that along it
    darkness: float  # as a share of the light beside it

    def lies_in(self, chip: Chip, metres_per_pixel: float) -> bool:
        reach = np.hypot(chip.length, chip.depth) / 2 / metres_per_pixel + 2 * GAP
        return bool(np.hypot(*(2 * self.spine - (chip.x, chip.y)).T).max() <= reach)

    def draw(self, mask: Pixels) -> None:
        (left, top), (rows, columns) = self.corner, self.likely.shape
        box = mask[top : top + rows, left : left + columns]
        box |= self.likely[: len(box), : box.shape[1]]
        cv2.polylines(
            mask, [4 * self.spine.astype(np.int32) + 1], False, (1,), SPINE_WIDTH, shift=1
        )


@dataclass(frozen=True)
class Limits:
    """A crack is a long streak, or a broad and dark one. A stain is broad, but not dark."""

    length: float = 240.0
    area: float = 300.0

    def passes(self, streak: Streak) -> bool:
        if streak.darkness >= GAPING:
            return streak.area >= self.area / 4 or streak.length >= self.length
        if streak.bend < SAWN and streak.darkness < SHALLOW:
            return False
        return streak.length >= self.length or (streak.area >= self.area and streak.darkness > DARK)


NEAR_MISS = Limits(length=150, area=200)


def find_cracks(
    rgb: Pixels, metres_per_pixel: float = 0.0, chips: Sequence[Chip] = ()
) -> tuple[tuple[Crack, ...], NDArray[np.bool_]]:
    """The cracks, longest first, and a mask of them. The dark edge of a chip is no crack."""
    cracks, mask = [], np.zeros(rgb.shape[:2], np.uint8)
    for streak in filter(Limits().passes, find_streaks(rgb)):
        if metres_per_pixel and any(streak.lies_in(chip, metres_per_pixel) for chip in chips):
            continue
        cracks.append(_describe(2 * streak.spine + 0.5, metres_per_pixel))
        streak.draw(mask)
    cracks.sort(key=lambda crack: -crack.length_pixels)
    return tuple(cracks), mask.view(bool)


def find_streaks(rgb: Pixels, model: Path = SHIPPED) -> list[Streak]:
    """All that may be a crack. Only a slab with at least a near miss gets the second look."""
    logits = crack_logits(rgb, model)
    if not (suspects := list(_suspects(logits))):
        return []
    darkness = _darkness(rgb)
    streaks = [_measure(*suspect, darkness) for suspect in suspects]
    if other_poses(rgb) and any(map(NEAR_MISS.passes, streaks)):
        suspects = list(_suspects(second_look(rgb, logits, model)))
        return [_measure(*suspect, darkness) for suspect in suspects]
    return streaks


def _darkness(rgb: Pixels) -> NDArray:
    # The darkest level near each place, so that a spine need not hit a hairline exactly.
    darkest = cv2.erode(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), np.ones((5, 5), np.uint8))[::2, ::2]
    return 1 - (darkest + np.float32(16)) / (cv2.blur(darkest, (21, 21)) + np.float32(16))


def _suspects(logits: NDArray[np.float32]) -> Iterator[tuple[NDArray, NDArray[np.float32]]]:
    """The top left corner of each streak's box, and the logits in it: NaN outside the streak."""
    bridge = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (GAP // 2 + 1,) * 2)
    joined = cv2.dilate((logits > FAINT).view(np.uint8), bridge)
    _, labels, boxes, _ = cv2.connectedComponentsWithStats(joined)
    likely = logits > LIKELY
    evidence = np.bincount(labels[likely], np.minimum(logits[likely], STRONG) - LIKELY)
    for label in np.flatnonzero(evidence >= SUSPICIOUS):
        left, top, columns, rows, _ = boxes[label]
        box = np.s_[top : top + rows, left : left + columns]
        yield boxes[label, :2], np.where(labels[box] == label, logits[box], np.float32("nan"))


def _measure(corner: NDArray, within: NDArray[np.float32], darkness: NDArray) -> Streak:
    logits = np.nan_to_num(within, nan=FAINT)
    path = _spine(~np.isnan(within), logits)
    steps = 2 * np.hypot(*np.diff(path, axis=0, prepend=path[:1]).T)
    along, across = np.linalg.svd(path - path.mean(axis=0), compute_uv=False)
    x, y = path.T
    return Streak(
        corner=2 * corner,
        likely=cv2.resize(logits, None, fx=2, fy=2) > LIKELY,
        spine=path + corner,
        length=float(steps @ np.interp(logits[y, x], (FAINT, STRONG), (0, 1))),
        area=4 * float(np.interp(logits, (STRONG, CERTAIN), (0, 1)).sum()),
        bend=float(across / along),
        darkness=float(darkness[y + corner[1], x + corner[0]].mean()),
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
