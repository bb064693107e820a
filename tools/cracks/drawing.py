"""Cracks, and what passes for them, drawn on a square crop of logarithms.

A crack is sharp and jagged. A scratch is as sharp but smooth, a vein as jagged but soft, and a
stain is no line at all. Strengths are multiples of the crop's own grain.
"""

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.special import expit

Plane = NDArray[np.float32]

MASK_RADIUS = 3.0  # pixels; about as wide as the public sets draw a hairline
_WARM = np.array([1, 0, -1], np.float32)


class _Line:
    """A wandering line across the crop, at any angle. A quarter of them end inside it."""

    def __init__(self, side: int, rng: Generator, bend: float, jag: float) -> None:
        self._rng, self._samples = rng, 4 * side  # two to a pixel, over twice the side
        x = np.arange(side, dtype=np.float32) - side / 2
        angle = rng.uniform(0, 2 * np.pi)
        cos, sin = np.float32([np.cos(angle), np.sin(angle)])
        along = x * cos + x[:, None] * sin
        aside = x[:, None] * cos - x * sin + rng.uniform(-0.35, 0.35) * side
        self._place = np.rint(2 * (along + side)).astype(np.intp)
        course = bend * (14 * self._wave(300) + 3 * self._wave(100))
        path = course + jag * (self._wave(40) + 0.55 * self._wave(16) + 0.3 * self._wave(7))
        slant = np.hypot(1, 2 * np.gradient(path))
        end = rng.uniform(1.8, 2.8) * side if rng.random() < 0.25 else np.inf
        self._drawn = expit((end - np.arange(self._samples, dtype=np.float32)) / 12)
        #: Signed, in pixels.
        self.distance = (aside - path[self._place]) / slant[self._place]

    def mask(self) -> Plane:
        band = np.clip(MASK_RADIUS + 0.5 - np.abs(self.distance), 0, 1)
        return band * (self._drawn > 0.5)[self._place]

    def ridge(self, width: float, offset: float = 0.0, fading: float = 1.0) -> Plane:
        """About 1 at `offset` from the line, and stronger or fainter here and there."""
        slow, fast = self._rng.uniform((0.1, 0.05), (0.4, 0.35)).tolist()
        strength = np.maximum(1 + fading * (slow * self._wave(90) + fast * self._wave(14)), 0)
        across = np.minimum(np.square((self.distance - offset) / width), 40)
        return np.exp(-across / 2) * (strength * self._drawn)[self._place]

    def _wave(self, period: int) -> Plane:
        knots = self._rng.standard_normal((1, self._samples // period + 2), np.float32)
        return cv2.resize(knots, (self._samples, 1), interpolation=cv2.INTER_CUBIC)[0]


def draw_hairline(image: Plane, rng: Generator) -> Plane:
    """Add a thin crack, open and dark or filled and pale, and return its mask."""
    line = _Line(len(image), rng, bend=rng.uniform(0.2, 1.2), jag=ratio(rng, 0.7, 2))
    grain, pale = _grain(image), rng.random() < 0.2
    depth = grain * ratio(rng, 2.4, 9) * (0.8 if pale else -1)
    core = line.ridge(rng.uniform(0.6, 1.5) if pale else ratio(rng, 0.45, 0.95))
    _add(image, core * depth, np.sign(depth) * rng.uniform(-0.05, 0.5))
    if rng.random() < 0.5:  # the lip that catches the light
        lip = line.ridge(rng.uniform(0.6, 1.4), rng.uniform(1.2, 2.6), fading=1.5)
        _add(image, lip * (-depth * rng.uniform(0.2, 0.8)), rng.uniform(-0.1, 0.35))
    if rng.random() < 0.6:  # crushed or stained stone beside it
        width = ratio(rng, 1.5, 7)
        halo = line.ridge(width, rng.uniform(-width, width), fading=2)
        halo *= expit(2 * line.distance) if rng.random() < 0.5 else 1
        _add(image, halo * (grain * rng.uniform(-1.5, 3)), rng.uniform(-0.1, 0.35))
    return line.mask()


def draw_scratch(image: Plane, rng: Generator) -> None:
    line = _Line(len(image), rng, bend=0.7 * rng.random() ** 2, jag=rng.uniform(0, 0.15))
    grain, width = _grain(image), ratio(rng, 0.5, 1.6)
    groove = line.ridge(width, fading=0.5)
    if rng.random() < 0.6:
        groove -= line.ridge(width, rng.uniform(1, 3), fading=0.5) * rng.uniform(0, 1.2)
    _add(image, groove * (grain * rng.uniform(-4, 6)), rng.uniform(-0.1, 0.3))
    if rng.random() < 0.4:  # the step that a saw leaves
        step = expit(line.distance) * line.ridge(ratio(rng, 4, 60), fading=0.5)
        _add(image, step * (grain * rng.uniform(-3, 3)), 0)


def draw_vein(image: Plane, rng: Generator) -> None:
    line = _Line(len(image), rng, bend=rng.uniform(0.2, 1.2), jag=rng.uniform(0, 1.6))
    depth = _grain(image) * ratio(rng, 1, 6) * rng.choice([-1, 1])
    _add(image, line.ridge(ratio(rng, 1.6, 5), fading=0.7) * depth, rng.uniform(-0.3, 0.3))


def draw_stain(image: Plane, rng: Generator) -> None:
    """Blots with soft edges, from red rust to yellow."""
    coarse, fine = (
        cv2.resize(
            rng.standard_normal((cells, cells), np.float32),
            image.shape[:2],
            interpolation=cv2.INTER_CUBIC,
        )
        for cells in (rng.integers(3, 7), 16)
    )
    blots = expit((coarse + fine * rng.uniform(0.1, 0.35) - 0.8) * rng.uniform(2, 8))
    absorbed = np.float32([rng.uniform(-0.2, 0.5), rng.uniform(0, 0.6), 1])
    image -= blots[..., None] * absorbed * ratio(rng, 0.08, 0.8)


def ratio(rng: Generator, least: float, most: float) -> float:
    """Drawn evenly on a logarithmic scale."""
    return least * (most / least) ** rng.random()


def _add(image: Plane, mark: Plane, warmth: float) -> None:
    for channel, share in enumerate(1 + warmth * _WARM):
        image[..., channel] += mark * share


def _grain(image: Plane) -> float:
    return max(float(np.std(image[..., 1] - cv2.blur(image[..., 1], (7, 7)))), 0.008)
