"""Pick out a slab's sawn sides from its outline, and fit a curve to each.

Lists of four hold the top, right, bottom and left sides. In a side's own axes, `along` runs
clockwise round the slab and `across` points into it.
"""

from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from marble_line.vision.camera.lens import Points
from marble_line.vision.medians import median

Indices = NDArray[np.intp]

FACING = np.cos(np.radians(28))  # a side's points face its way at least this well
SHORTEST = 0.22  # of the slab's extent; less of a side than this may be part of a break
MOST_BOW = 0.1  # of a side's length, through any lens
BARRELS = (-0.15, 0.45)  # the least and the most that a lens may have
_KNOTS = np.linspace(0.03, 0.97, 9)
_TRIPLES = np.array(list(combinations(range(len(_KNOTS)), 3)))
_STIFFNESS = np.diag([1e-9, 1e-9, 1e-3, 1e-2, 1e-2])  # keeps a curve tame past its last point


@dataclass(frozen=True)
class Side:
    """One side of a slab, as a gentle curve in its own axes."""

    axes: Points  # 2 x 2: the directions of `along` and of `across`
    middle: float  # along
    half: float  # of its length
    curve: list[float]  # `across` as a polynomial in (along - middle) / half, highest first
    sawn: bool = True  # False for a line that stands in for a side that is broken or out of view

    def depth(self, points: Points) -> NDArray[np.float64]:
        """How far inside this side each point is."""
        along, across = self.axes @ points.T
        return across - self._at(
            np.minimum(np.maximum((along - self.middle) / self.half, -1.3), 1.3)
        )

    def _at(self, share: Any) -> Any:
        across = 0.0
        for coefficient in self.curve:
            across = across * share + coefficient
        return across

    def nearest(self, points: Points) -> Points:
        """The points of this side that lie beside these."""
        return points - self.depth(points)[..., None] * self.axes[1]

    @property
    def direction(self) -> Points:
        """The unit vector along the side, clockwise round the slab."""
        chord = np.array([2 * self.half, self._at(1) - self._at(-1)]) @ self.axes
        return chord / np.hypot(*chord)

    @property
    def bow(self) -> float:
        """How far its middle lies outside the line between its ends."""
        return (self._at(-1) + self._at(1)) / 2 - self._at(0)


def side_axes(inwards: Points) -> Points:
    """The axes of the four sides, 4 x 2 x 2, from the way that most of the outline faces."""
    quadrupled = (inwards @ [1, 1j]) ** 4
    heading = quadrupled[
        np.argmax(np.exp(3 * (quadrupled[::3, None] / quadrupled).real).sum(1)) * 3
    ]
    heading = quadrupled @ np.exp((quadrupled / heading).real)
    along = np.exp(1j * np.angle(heading) / 4) * 1j ** np.arange(4)
    return np.array([[along.real, along.imag], [-along.imag, along.real]]).transpose(2, 0, 1)


def smooth_run(
    points: Points, inwards: Points, usable: NDArray[np.bool_], axes: Points, tolerance: float
) -> Indices:
    """The most points that lie on one gentle curve with the slab behind it, by RANSAC."""
    along, across = axes @ points.T
    extent = np.ptp(along)
    facing = np.flatnonzero(usable & (inwards @ axes[1] > FACING))
    if len(facing) < len(_KNOTS):
        return facing[:0]
    facing = facing[np.argsort(along[facing])]
    terms = np.vander((along - along.min()) / extent, 3)
    triples = facing[(_KNOTS * len(facing)).astype(int)][_TRIPLES]
    curves = _parabolas(terms[triples.T, 1], across[triples.T])
    depths = across - curves @ terms.T
    fit = np.maximum(1 - (depths[:, facing] / tolerance) ** 2, 0)
    score = fit.sum(axis=1) - (depths < -3 * tolerance).sum(axis=1) / 2
    score[np.abs(curves[:, 0]) / 4 > MOST_BOW * extent] = -np.inf
    run = facing[fit[np.argmax(score)] > 0]
    spacing = median(np.hypot(*np.diff(points, axis=0).T))
    enough = np.isfinite(score.max()) and len(run) >= max(SHORTEST * extent / spacing, 6)
    return run if enough else run[:0]


def _parabolas(x: NDArray, y: NDArray) -> NDArray:
    """The coefficients, highest first, through each column's three points."""
    first, second = np.diff(y, axis=0) / (np.diff(x, axis=0) + 1e-9)
    bend = (second - first) / (x[2] - x[0] + 1e-9)
    slope = first - bend * (x[0] + x[1])
    return np.array([bend, slope, y[0] - x[0] * (slope + bend * x[0])]).T


def estimate_barrel(runs: list[Points], axes: Points, pixel: float) -> float:
    """Estimate `EstimatedLens.barrel` from the bow of each side's points.

    The points and the size of a `pixel` are in that lens's units. Under its model a straight edge
    at `offset` from the centre is seen on the circle across = slope * along + offset * (1 - barrel
    * r ** 2).
    """
    evidence, weight = 0.0, (5 * pixel) ** 2  # so that a bow too slight to measure counts as none
    for points, own in zip(runs, axes, strict=True):
        if len(points):
            along, across = own @ points.T
            inland = np.abs(along - (along.max() + along.min()) / 2) < np.ptp(along) / 2 - 2 * pixel
            if inland.sum() < 5:
                continue
            along, across = along[inland], across[inland]  # a blurred corner would pass for a bow
            both, mean = np.array([across, along**2 + across**2]), along.mean()
            means, along = both.mean(axis=1), along - mean
            slopes = both @ along / (along @ along)
            stray, squared = both - means[:, None] - np.outer(slopes, along)
            curl = stray @ squared / (squared @ squared + 1e-12)
            offset = (means - slopes * mean) @ (1, -curl)
            evidence -= offset * (stray @ squared)
            weight += offset**2 * (squared @ squared)
    return float(np.clip(evidence / weight, *BARRELS))


def fit_side(run: Points, axes: Points, outline: Points) -> Side:
    """A curve through most of `run`. Points that stray from the rest have no say."""
    ends = outline @ axes[0]
    middle, half = (ends.max() + ends.min()) / 2, np.ptp(ends) / 2
    along, across = axes @ run.T
    terms = np.vander((along - middle) / half, len(_STIFFNESS), increasing=True)
    # Only a side that is seen from end to end can show how it bends.
    stiffness = _STIFFNESS * len(run) * (0.003 if np.ptp(along) > 1.6 * half else 3.0)
    stiffness *= max((100 / half) ** 2, 1)  # on a short side, a slight bend is only noise
    weights = inland = np.where(np.abs(along - middle) < half - 3, 1.0, 1e-3)  # not at a corner
    for _ in range(3):
        weighted = terms.T * weights
        curve = np.linalg.solve(weighted @ terms + stiffness, weighted @ across)
        stray = np.abs(across - terms @ curve)
        if stray.max() < 0.3:
            break
        weights = inland * np.maximum(1 - (stray / (0.3 + 6 * median(stray))) ** 2, 0) ** 2
    return Side(axes, float(middle), float(half), curve[::-1].tolist())


def roughness_of(run: Points, axes: Points) -> float:
    """How far points typically lie from the arc that fits them best."""
    along, across = axes @ (run - run.mean(axis=0)).T
    terms = np.vander(along / np.ptp(along), 3)
    arc = np.linalg.solve(terms.T @ terms + 1e-9 * np.eye(3), terms.T @ across)
    return float(median(np.abs(across - terms @ arc)))


def complete_sides(sides: list[Side | None], axes: Points, outline: Points) -> list[Side]:
    """Close the rectangle with lines that just hold the outline, square to the sides seen."""
    closed = []
    for number, side in enumerate(sides):
        if side is None:
            along, across = axes[number]
            for turns in (1, 3, 2):
                if other := sides[(number + turns) % 4]:
                    x, y = other.direction
                    along = {1: np.array([y, -x]), 2: np.array([-x, -y]), 3: np.array([-y, x])}[
                        turns
                    ]
                    across = np.array([-along[1], along[0]])
            line = Side(np.array([along, across]), 0.0, 1.0, [float((outline @ across).min())])
            side = replace(line, sawn=False)
        closed.append(side)
    return closed


def corners_of(sides: list[Side], outline: Points) -> Points:
    """Where each side begins: clockwise from the top left."""
    corners = []
    for before, side in zip(sides[-1:] + sides[:-1], sides, strict=True):
        corner = outline[np.argmin(outline @ (side.axes[1] + before.axes[1]))]
        for _ in range(4):
            corner = side.nearest(before.nearest(corner))
        corners.append(corner)
    return np.array(corners)
