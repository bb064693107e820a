"""How the surface of lightness bends: the Hessian, read as veins, spots and edges.

A dark vein curves upwards across itself and not along itself; a dark spot curves upwards both ways.
"""

import cv2
import numba
import numpy as np

#: What `responses` measures. Directions are those in which a vein runs, relative to the grain.
RESPONSES = (
    *(
        f"{tone}-{way}"
        for way in ("along", "across", "left", "right")
        for tone in ("dark", "light")
    ),
    *("dark-spot", "light-spot", "edge-along", "edge-across"),
)

_SHAPES = 8  # from light spot through light vein, saddle and dark vein to dark spot
_HEADINGS = 8
_STRENGTHS = 6  # doubling from `_FAINTEST`
_FAINTEST = 0.01


def grain_direction(plane: np.ndarray) -> float:
    """The angle of the normal to the lineation, in radians. Faint lines count as bold ones do."""
    half = cv2.pyrDown(plane)
    dx, dy = cv2.Scharr(half, -1, 1, 0), cv2.Scharr(half, -1, 0, 1)
    energy = dx * dx + dy * dy + 1e-4
    return float(
        np.arctan2((2 * dx * dy / energy).mean(), ((dx * dx - dy * dy) / energy).mean()) / 2
    )


def responses(plane: np.ndarray, grain: float, cell: int) -> np.ndarray:
    """The RMS of each of `RESPONSES` in square cells of `cell` pixels: 12 x rows x columns."""
    smooth = cv2.copyMakeBorder(
        cv2.GaussianBlur(plane, (3, 3), 0.6), 1, 1, 1, 1, cv2.BORDER_REFLECT
    )
    return _responses(smooth, grain, min(cell, *plane.shape))


@numba.njit(cache=True, nogil=True, fastmath=True)
def _responses(plane: np.ndarray, grain: float, cell: int) -> np.ndarray:
    rows, columns = (plane.shape[0] - 2) // cell, (plane.shape[1] - 2) // cell
    width = columns * cell
    cos, sin = np.float32(np.cos(grain)), np.float32(np.sin(grain))
    cos2, sin2 = cos * cos - sin * sin, (cos + cos) * sin
    zero, half = np.float32(0), np.float32(0.5)
    cells = np.empty((12, rows, columns), np.float32)
    signed, sums = np.empty((8, width), np.float32), np.empty((12, width), np.float32)
    for row in range(rows):
        sums[:] = 0
        for y in range(row * cell, (row + 1) * cell):
            above, here, below = plane[y], plane[y + 1], plane[y + 2]
            for x in range(width):  # Sobel's kernels
                left = above[x] + here[x] + here[x] + below[x]
                middle = above[x + 1] + here[x + 1] + here[x + 1] + below[x + 1]
                right = above[x + 2] + here[x + 2] + here[x + 2] + below[x + 2]
                top = above[x] + above[x + 1] + above[x + 1] + above[x + 2]
                centre = here[x] + here[x + 1] + here[x + 1] + here[x + 2]
                bottom = below[x] + below[x + 1] + below[x + 1] + below[x + 2]
                xx, yy = left + right - middle - middle, top + bottom - centre - centre
                xy = above[x] - above[x + 2] - below[x] + below[x + 2]
                mean, excess = (xx + yy) * half, (xx - yy) * half
                straight, skew = excess * cos2 + xy * sin2, xy * cos2 - excess * sin2
                bend = np.sqrt(excess * excess + xy * xy)
                signed[0, x], signed[1, x] = mean + straight, mean - straight
                signed[2, x], signed[3, x] = mean + skew, mean - skew
                signed[4, x] = max(mean - bend, zero) + min(mean + bend, zero)
                signed[5, x] = ((right - left) * cos + (bottom - top) * sin) * half
                signed[6, x] = ((bottom - top) * cos - (right - left) * sin) * half
            for kind in range(5):
                for x in range(width):
                    dark, light = max(signed[kind, x], zero), min(signed[kind, x], zero)
                    sums[2 * kind, x] += dark * dark
                    sums[2 * kind + 1, x] += light * light
            for kind in range(5, 7):
                for x in range(width):
                    sums[kind + 5, x] += signed[kind, x] * signed[kind, x]
        for kind in range(12):
            for column in range(columns):
                total = zero
                for x in range(cell):
                    total += sums[kind, column * cell + x]
                cells[kind, row, column] = np.sqrt(total) / cell
    return cells


def shape_shares(plane: np.ndarray) -> np.ndarray:
    """The share of pixels of each shape and heading that bend by at least each strength."""
    smooth = cv2.GaussianBlur(plane, (5, 5), 0.7)
    xx, yy, xy = (cv2.Sobel(smooth, -1, *order) for order in ((2, 0), (0, 2), (1, 1)))
    mean = (xx + yy) / 2
    sign = np.sign(mean)
    bend, heading = cv2.cartToPolar((xx - yy) / 2 * sign, xy * sign)
    strength, shape = cv2.cartToPolar(-mean, bend)
    heading += np.pi / _HEADINGS  # so that horizontal and vertical lie in the middle of a bin
    octave = np.log2(np.clip(strength / _FAINTEST, 1, 2 ** (_STRENGTHS - 0.5)))
    counts: np.ndarray = cv2.calcHist(
        [shape, heading, octave],
        [0, 1, 2],
        None,
        [_SHAPES, _HEADINGS + 1, _STRENGTHS],
        [0, np.pi, 0, 2 * np.pi * (1 + 1 / _HEADINGS), 0, _STRENGTHS],
    )
    counts[:, 0] += counts[:, -1]
    return np.cumsum(counts[:, :-1, ::-1], axis=2)[..., ::-1] / plane.size
