"""What a slab may lie on, drawn at about two millimetres a pixel. The belt runs along x."""

from collections.abc import Callable
from typing import Literal

import numpy as np

from marble_line.sim.rendering.textures import Image, Plane, smooth_noise, streaks

Ground = Literal[
    "black_belt", "worn_belt", "green_belt", "white_belt", "rollers", "steel", "concrete", "planks"
]

BELT_COLOUR = (24, 25, 27)

Shape = tuple[int, int]


def draw_ground(kind: Ground, shape: Shape, rng: np.random.Generator) -> Image:
    """A picture of `shape` (rows, columns)."""
    return np.clip(_PAINTERS[kind](rng, shape), 0, 255).astype(np.uint8)


def _tinted(brightness: Plane, colour: tuple[int, int, int]) -> Plane:
    return brightness[..., None] * np.array(colour, np.float32)


def _black_belt(rng: np.random.Generator, shape: Shape) -> Plane:
    return _tinted(np.ones(shape, np.float32), BELT_COLOUR)


def _used_belt(colour: tuple[int, int, int]) -> Callable[[np.random.Generator, Shape], Plane]:
    """Rubber that is scuffed along its travel, with drifts of stone dust and crumbs."""

    def paint(rng: np.random.Generator, shape: Shape) -> Plane:
        rubber = _tinted(1 + 0.06 * streaks(rng, shape, (12, 4, 1)), colour)
        drifts = smooth_noise(rng, shape, (70, 25, 8, 2), 0.6) + streaks(rng, shape, (30, 5))
        dust = np.clip(rng.uniform(0.03, 0.14) * drifts, 0, 0.6)
        dust[rng.random(shape) < rng.uniform(0, 0.004)] = 0.7
        return rubber + dust[..., None] * (np.array([190, 186, 178], np.float32) - rubber)

    return paint


def _rollers(rng: np.random.Generator, shape: Shape) -> Plane:
    """Steel cylinders across the line, each with a highlight, and darkness between them."""
    pitch, filled = rng.uniform(22, 70), rng.uniform(0.5, 0.9)
    across = ((np.arange(shape[1]) / pitch + rng.random()) % 1 * 2 - 1) / filled
    facing = np.sqrt(np.clip(1 - across**2, 0, 1))
    highlight = rng.uniform(0.1, 0.7) * np.exp(-(((across - rng.uniform(-0.4, 0.4)) / 0.15) ** 2))
    wear = 1 + 0.05 * smooth_noise(rng, shape, (20, 5, 1), 0.8)
    return _tinted((0.1 + 0.8 * facing + highlight) * wear, (135, 138, 142))


def _steel(rng: np.random.Generator, shape: Shape) -> Plane:
    sheen = rng.uniform(0.03, 0.12) * smooth_noise(rng, shape, (160, 60), 0.4)
    return _tinted(1 + sheen + 0.025 * streaks(rng, shape, (3, 1)), (128, 131, 135))


def _concrete(rng: np.random.Generator, shape: Shape) -> Plane:
    mottle = 1 + rng.uniform(0.02, 0.06) * smooth_noise(rng, shape, (90, 35, 12, 4, 1), 0.9)
    mottle[rng.random(shape) < 0.006] *= 0.6
    return _tinted(mottle, (140, 137, 130))


def _planks(rng: np.random.Generator, shape: Shape) -> Plane:
    """The deck of a pallet: boards of differing tone, with dark gaps."""
    place = np.arange(shape[0]) / rng.uniform(35, 90) + rng.random()
    tone = rng.uniform(0.8, 1.15, int(place[-1]) + 1)[place.astype(int)]
    tone[place % 1 < rng.uniform(0.04, 0.3)] = 0.15
    return _tinted(tone[:, None] * (1 + 0.06 * streaks(rng, shape, (8, 3, 1))), (178, 143, 98))


_PAINTERS: dict[Ground, Callable[[np.random.Generator, Shape], Plane]] = {
    "black_belt": _black_belt,
    "worn_belt": _used_belt((44, 44, 46)),
    "green_belt": _used_belt((36, 112, 72)),
    "white_belt": _used_belt((226, 226, 220)),
    "rollers": _rollers,
    "steel": _steel,
    "concrete": _concrete,
    "planks": _planks,
}
