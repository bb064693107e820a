"""Find an edge to a fraction of a pixel, from the colours along lines that cross it."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from marble_line.vision.camera.lens import Points
from marble_line.vision.camera.light import LINEAR
from marble_line.vision.findings import Pixels

REACH = 8  # samples on each side of where the edge is expected
NEIGHBOURS = 7  # points that agree on which of several steps in colour is the edge
RIVAL = 0.4  # of the strongest step, for another to count
_DEPTHS = np.arange(-REACH, REACH + 1)
_PLATEAU = 2  # samples beyond a step, where the colours of its two sides are read


@dataclass(frozen=True)
class Crossings:
    """Where an edge was found near each of a row of points, with its contrast and width there."""

    points: Points
    contrast: NDArray[np.float32]  # levels between the two sides
    width: NDArray[np.float64]  # pixels over which one side turns into the other


def inward_normals(ring: Points) -> Points:
    """The unit normals that point into a clockwise outline of points x 2, with y downwards."""
    x, y = (np.roll(ring, -2, axis=0) - np.roll(ring, 2, axis=0)).T
    return np.column_stack([-y, x]) / (np.hypot(x, y)[:, None] + 1e-9)


def colours_at(rgb: Pixels, places: Points) -> Pixels:
    """The colours of the pixels nearest to `places`, of rows x columns x 2.

    A blend would shift an edge.
    """
    at, edge = places.astype(np.float32), cv2.BORDER_REPLICATE
    return np.asarray(cv2.remap(rgb, at, None, cv2.INTER_NEAREST, borderMode=edge))  # type: ignore[call-overload]


def find_crossings(
    rgb: Pixels, points: Points, inwards: Points, step: float, leeway: float
) -> Crossings:
    """The sharpest step in colour near each of a row of points, sampled every `step` pixels.

    A step counts for less the further it is from its point: for 60% at `leeway` pixels.
    """
    points = np.rint(points)
    lanes = (
        np.array([-1.0, 0.0, 1.0])[:, None, None, None] * step * (inwards[:, None, ::-1] * [1, -1])
    )
    places = points[:, None] + step * _DEPTHS[:, None] * inwards[:, None] + lanes
    samples = colours_at(rgb, places.reshape(-1, len(_DEPTHS), 2))
    levels, light = (
        each.reshape(3, len(points), -1, 3).sum(axis=0, dtype=np.float32) / 3
        for each in (samples, cv2.LUT(samples, LINEAR))
    )
    change = colour_distance(levels[:, 1:], levels[:, :-1])
    change *= np.exp(-0.5 * ((_DEPTHS[1:] - 0.5) * step / leeway) ** 2).astype(np.float32)
    agreed = cv2.blur(change, (1, NEIGHBOURS)) + 0.3 * change
    rows = np.arange(len(points))[:, None]
    # Of two strong steps, the inner is the face's edge, and the outer is the foot of a side face.
    within = agreed[:, _PLATEAU:-_PLATEAU]
    rising = np.diff(within, axis=1, prepend=0) >= 0
    peaks = rising & (within >= RIVAL * within.max(axis=1, keepdims=True))
    before = agreed.shape[1] - 1 - _PLATEAU - np.argmax(peaks[:, ::-1], axis=1)
    window = before[:, None] + np.arange(-_PLATEAU, _PLATEAU + 2)

    # Light adds, so the share of the window that has the inner colour says where the edge is.
    near = light[rows, window]
    inner = _progress(near).clip(0, 1)[:, 1:-1].sum(axis=1)
    depth = before - REACH + _PLATEAU + 0.5 - inner
    steepest = np.diff(_progress(light), axis=1)[rows, window[:, :-1]].max(axis=1)
    return Crossings(
        points=points + (step * depth)[:, None] * inwards,
        contrast=colour_distance(levels[rows, window[:, -1:]], levels[rows, window[:, :1]])[:, 0],
        width=step / np.maximum(steepest, 0.05),
    )


def colour_distance(first: NDArray, second: NDArray) -> NDArray[np.float32]:
    """The distance between colours in levels, so that an equal change of each channel
    counts once.
    """
    apart = np.subtract(first, second, dtype=np.float32)
    return np.sqrt(np.einsum("...c,...c->...", apart, apart) / 3)


def _progress(profiles: NDArray) -> NDArray:
    """How far each sample's colour has come from its profile's first towards its last."""
    moved = profiles - profiles[:, :1]
    along = np.einsum("psc,pc->ps", moved, moved[:, -1])
    return along / (along[:, -1:] + 1e-12)
