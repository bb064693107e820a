"""Synthetic Crema Marfil: a cream limestone with clouds, fossil flecks and thin veins.

One hidden number, how marked a slab is, sets all of those. Each grade draws it from a range that
overlaps the next grade's, as an expert's grades do.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from marble_line.sim.rendering.textures import (
    SUBPIXEL_BITS,
    Image,
    Plane,
    draw_line,
    random_walk,
    smooth_noise,
)

GRADES = ("extra", "commercial", "low")

_MARKING = dict(zip(GRADES, (0.15, 0.5, 0.85), strict=True))
_MARKING_SPREAD = 0.095

#: The share of each of red, green and blue that a stone has of the cream one's.
TINTS = {"cream": (1.0, 1.0, 1.0), "grey": (0.6, 0.65, 0.74)}

_CREAM = np.array([227.0, 216.0, 196.0])
# What one unit of each layer adds to red, green and blue.
_CLOUD = (-1.0, -1.15, -1.4)
_OCHRE = (-0.8, -1.05, -1.3)
_CALCITE = (0.6, 0.85, 1.35)
_GRAIN = (1.0, 1.0, 1.05)


def synthetic_slab(grade: str, shape: tuple[int, int], seed: int, stone: str = "cream") -> Image:
    """A slab of `shape` (rows, columns), drawn at about a millimetre a pixel."""
    rng = np.random.default_rng([seed, GRADES.index(grade)])
    shape = (shape[0], shape[1])
    marking = float(np.clip(rng.normal(_MARKING[grade], _MARKING_SPREAD), 0, 1.1))
    area = shape[0] * shape[1] / 240_000
    clouds = smooth_noise(rng, shape, (96, 48, 24, 12, 6), 0.72) * (1.2 + 2.8 * marking)
    patchy = np.clip(0.75 + 0.4 * smooth_noise(rng, shape, (40, 14, 5), 0.7), 0, 1.6)
    ochre = _veins(rng, shape, rng.poisson((0.5 + 11 * marking**2) * area**0.5)) * patchy
    ochre *= 15 + 22 * marking
    ochre += _flecks(rng, shape, int((120 + 700 * marking) * area)) * (20 + 30 * marking)
    calcite = _veins(rng, shape, rng.poisson((0.6 + 3 * marking) * area**0.5)) * patchy * 15
    calcite += _flecks(rng, shape, int(600 * area)) * 24
    grain = smooth_noise(rng, shape, (3, 1), 0.9) * (1.0 + 0.9 * marking)
    ground = _CREAM + rng.normal(0, 2.2) + np.multiply(_CLOUD, rng.normal(6 * marking, 2.0))
    mix = (
        np.column_stack([_CLOUD, _OCHRE, _CALCITE, _GRAIN, ground])
        * np.array(TINTS[stone])[:, None]
    )
    return np.asarray(
        cv2.convertScaleAbs(cv2.transform(cv2.merge([clouds, ochre, calcite, grain]), mix))
    )


def add_crack(rgb: Image, seed: int) -> Image:
    """A copy with a dark, jagged hairline that runs in from one edge."""
    rng = np.random.default_rng(seed)
    line = _crack_line(rng, rgb.shape[:2])
    shadow = draw_line(np.zeros(rgb.shape[:2], np.uint8), line, 255).astype(np.float32) / 255
    opening = np.clip(0.62 + 0.1 * smooth_noise(rng, rgb.shape[:2], (30, 4), 0.8), 0.35, 0.85)
    return (rgb * (1 - shadow * opening)[..., None] + 0.5).astype(np.uint8)


def _crack_line(rng: np.random.Generator, shape: tuple[int, ...]) -> NDArray[np.float64]:
    """The points, as x and y, of a crack from an edge towards the middle."""
    size = np.array(shape[::-1], float)
    start = rng.uniform(0.2, 0.8, 2)
    start[rng.integers(2)] = rng.integers(2)
    x, y = (0.5 - start) * size
    steps = max(int(rng.uniform(0.45, 0.8) * size.min() / 4), 2)
    return random_walk(rng, start * size, np.arctan2(y, x), steps, bend=0.03, jitter=0.35)


def _veins(rng: np.random.Generator, shape: tuple[int, int], count: int) -> Plane:
    """Branching veins that share a rough direction, each in a soft stain."""
    canvas = np.zeros(shape, np.uint8)
    bedding = rng.uniform(0, np.pi)
    for _ in range(count):
        heading = bedding + rng.normal(0, 0.45) + np.pi * rng.integers(2)
        steps = int(rng.uniform(0.12, 0.36) * max(shape)) + 2
        trunk = random_walk(rng, np.zeros(2), heading, steps, bend=0.07, jitter=0.4)
        trunk += rng.uniform(0, 1, 2) * shape[::-1] - trunk[steps // 2]
        level = rng.uniform(110, 255)
        for fork in rng.integers(steps, size=rng.poisson(2)):
            twig = random_walk(
                rng, trunk[fork], heading + rng.normal(0, 0.7), steps // 4 + 2, 0.12, 0.4
            )
            draw_line(canvas, twig, 0.55 * level)
        draw_line(canvas, trunk, level, 1 + (rng.random() < 0.2))
    lines = canvas.astype(np.float32) / 255
    stain = cv2.blur(cv2.blur(lines, (7, 7)), (9, 9))
    return np.asarray(cv2.scaleAdd(stain, 1.3, cv2.GaussianBlur(lines, (5, 5), 0.8)))


def _flecks(rng: np.random.Generator, shape: tuple[int, int], count: int) -> Plane:
    """Fossil fragments: mostly specks, with a few as long as a grain of rice."""
    canvas = np.zeros(shape, np.uint8)
    centres = rng.uniform(0, 1, (count, 1, 2)) * shape[::-1]
    shards = centres + rng.normal(0, 1, (count, 3, 2)) * rng.lognormal(-0.3, 0.6, (count, 1, 1))
    fixed = np.rint(shards * 2**SUBPIXEL_BITS).astype(np.int32)
    for group, level in zip(
        np.split(fixed, [count // 2, count * 9 // 10]), (80, 140, 255), strict=True
    ):
        cv2.polylines(canvas, list(group), True, (level,), 1, cv2.LINE_AA, SUBPIXEL_BITS)
    return np.asarray(cv2.GaussianBlur(canvas.astype(np.float32) / 255, (3, 3), 0.7))
