"""The noise and the lines that synthetic stone and synthetic grounds are drawn from."""

import cv2
import numpy as np
from numpy.typing import NDArray

Image = NDArray[np.uint8]
Plane = NDArray  # of floats

SUBPIXEL_BITS = 4


def smooth_noise(
    rng: np.random.Generator, shape: tuple[int, ...], sizes: tuple[int, ...], fade: float
) -> Plane:
    """Noise with blotches of each size in pixels, largest first, each `fade` times as strong."""
    total: Plane = np.zeros((2, 2), np.float32)
    for octave, size in enumerate(sizes):
        grid = (shape[0] // size + 2, shape[1] // size + 2)
        noise = (rng.random(grid, np.float32) - 0.5) * (3.46 * fade**octave)
        total = cv2.resize(total, grid[::-1], interpolation=cv2.INTER_CUBIC) + noise
    return np.asarray(cv2.resize(total, shape[::-1], interpolation=cv2.INTER_CUBIC))


def streaks(rng: np.random.Generator, shape: tuple[int, ...], sizes: tuple[int, ...]) -> Plane:
    """Noise that is drawn out along x, as wear, brushing and wood grain are."""
    squeezed = smooth_noise(rng, (shape[0], shape[1] // 30 + 2), sizes, 0.8)
    return np.asarray(cv2.resize(squeezed, shape[::-1], interpolation=cv2.INTER_CUBIC))


def random_walk(
    rng: np.random.Generator, start: NDArray, heading: float, steps: int, bend: float, jitter: float
) -> NDArray[np.float64]:
    """The points, as x and y, of a wandering line with steps of four pixels."""
    headings = heading + np.cumsum(rng.normal(0, bend, steps)) + rng.normal(0, jitter, steps)
    moves = 4 * np.column_stack([np.cos(headings), np.sin(headings)])
    return start + np.cumsum(moves, axis=0) - moves[0]


def draw_line(canvas: Image, points: NDArray, level: float, thickness: int = 1) -> Image:
    """Draw an antialiased line through points of x and y, and return the canvas."""
    fixed = np.rint(points * 2**SUBPIXEL_BITS).astype(np.int32)
    cv2.polylines(canvas, [fixed], False, (level,), thickness, cv2.LINE_AA, SUBPIXEL_BITS)
    return canvas
