"""Stones and grounds of every kind that we can draw or have photos of, for the training scenes."""

import csv
import zlib
from pathlib import Path
from typing import get_args

import cv2
import numpy as np

from marble_line.common.images import find_images, read_image
from marble_line.sim.rendering.grounds import Ground, draw_ground
from marble_line.sim.rendering.stone import GRADES, synthetic_slab
from marble_line.sim.rendering.textures import draw_line, random_walk, smooth_noise, streaks

SIDE = 384
SHAPE = (SIDE, SIDE)

#: Grounds that no stone looks like, so that a picture of one alone shows no slab.
UNMISTAKABLE = ("black_belt", "worn_belt", "green_belt", "rollers", "planks")


def is_held_out(group: str) -> bool:
    """A third of D-DOM's groups of look-alikes is kept from training, to measure on."""
    return zlib.crc32(group.encode()) % 3 == 0


def ddom_tiles(data: Path, held_out: bool) -> list[Path]:
    with (data / "ddom-splits" / "groups.csv").open(newline="") as table:
        rows = list(csv.DictReader(table))
    return [data / "ddom" / row["file"] for row in rows if is_held_out(row["group"]) == held_out]


def real_stones(data: Path) -> list[list[np.ndarray]]:
    """The photos of each public set."""
    cracked = (find_images(data / f"cracks-{name}" / "images") for name in ("mcs", "mcs2"))
    return [list(map(read_image, paths)) for paths in (ddom_tiles(data, False), *cracked)]


def as_levels(picture):
    return np.clip(picture, 0, 255).astype(np.uint8)


def any_colour(rng, saturation=0.12):
    level = rng.choice([rng.uniform(8, 70), rng.uniform(60, 245), rng.uniform(150, 245)])
    warmth = rng.normal(0.3, 1) * np.array([1, 0.1, -1]) + rng.normal(0, 0.4, 3)
    return np.clip(level * np.exp(saturation * rng.exponential() * warmth), 0, 255)


def recoloured(rng, rgb):
    """The same markings on another ground colour, stronger, weaker or reversed."""
    mean = np.array(cv2.mean(rgb)[:3])
    contrast = rng.lognormal(0, 0.45) * rng.choice([1, 1, 1, -1])
    matrix = np.column_stack([contrast * np.eye(3), any_colour(rng) - contrast * mean])
    return cv2.transform(rgb, matrix)


def painted(rng, base, cover, colour=None):
    colour = any_colour(rng) if colour is None else colour
    return base + np.clip(cover, 0, 1)[..., None] * (np.float32(colour) - base)


def noise(rng, largest, fade=0.6):
    sizes = tuple(size for size in (200, 90, 40, 18, 8, 4, 2, 1) if size <= largest)
    return smooth_noise(rng, SHAPE, sizes, fade)


def warped(rng, picture, amount):
    y, x = np.indices(SHAPE, np.float32)
    x, y = (np.float32(axis + amount * noise(rng, 90, 0.45)) for axis in (x, y))
    return cv2.remap(picture, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)


def scribbles(rng, count, thickest, steps=120):
    canvas = np.zeros(SHAPE, np.uint8)
    bend, jitter = rng.uniform(0, 0.15), rng.uniform(0, 0.5)
    for _ in range(count):
        start, heading = rng.uniform(0, SIDE, 2), rng.uniform(0, 7)
        line = random_walk(rng, start, heading, rng.integers(2, steps), bend, jitter)
        draw_line(canvas, line, rng.uniform(120, 255), int(rng.integers(1, thickest + 1)))
    return canvas / np.float32(255)


def fragments(rng, base, count, size, spread):
    """Overlapping angular pieces, as in breccia, terrazzo and gravel."""
    canvas = as_levels(base)
    palette = [base[0, 0] + spread * (any_colour(rng) - base[0, 0]) for _ in range(4)]
    for _ in range(count):
        corners = rng.uniform(0, SIDE, 2) + rng.normal(0, size * rng.lognormal(0, 0.5), (7, 2))
        colour = palette[rng.integers(4)] * rng.uniform(0.85, 1.15)
        cv2.fillConvexPoly(canvas, cv2.convexHull(np.int32(corners)), colour.tolist(), cv2.LINE_AA)
    return warped(rng, np.float32(canvas), size / 8)


def drawn_stone(rng):
    """Plain ceramic, or stone with any mix of clouds, bands, veins, grains, pores and marks."""
    if rng.random() < 0.1:
        cream = synthetic_slab(GRADES[rng.integers(3)], SHAPE, int(rng.integers(10**6, 10**9)))
        return recoloured(rng, cream) if rng.random() < 0.6 else cream
    face = np.full((*SHAPE, 3), any_colour(rng), np.float32)
    strength = rng.choice([0.0, 0.3, 0.6, 1.0], p=[0.15, 0.3, 0.3, 0.25])
    if rng.random() < 0.2:
        size = rng.choice([2, 5, 12, 25])
        face = fragments(rng, face, int(min(12000 / size**1.5, 1500)), size, strength)
    if rng.random() < 0.5:
        clouds = noise(rng, rng.choice([200, 90, 40]), rng.uniform(0.5, 0.8)) - rng.uniform(0, 1.5)
        face = painted(rng, face, strength * np.clip(clouds * rng.lognormal(-0.3, 1.2), 0, 1))
    if rng.random() < 0.25:
        bands = streaks(rng, SHAPE, (int(rng.integers(6, 60)), 5, 2)) * rng.lognormal(-0.7, 0.8)
        face = painted(rng, face, strength * np.clip(warped(rng, bands, rng.uniform(0, 12)), 0, 1))
    if rng.random() < 0.35:
        ridges = np.abs(noise(rng, rng.choice([200, 90]), 0.5)) / rng.uniform(0.03, 0.3)
        face = painted(rng, face, strength * np.exp(-ridges) * (1 + 0.5 * noise(rng, 90)))
    if rng.random() < 0.45:
        veins = warped(rng, scribbles(rng, rng.integers(1, 20), rng.choice([2, 4, 14])), 4)
        face = painted(rng, face, strength * cv2.GaussianBlur(veins, (0, 0), rng.uniform(0.4, 2)))
    for _ in range(rng.choice([0, 0, 1, 3])):
        grains = noise(rng, rng.choice([2, 4, 8]), 0.7) - rng.uniform(0.2, 2)
        face = painted(rng, face, strength * np.clip(2 * grains, 0, 1))
    if rng.random() < 0.06:  # a printed pattern
        motif = as_levels(fragments(rng, face, 30, 40, strength))
        motif = cv2.resize(motif, (size := int(rng.integers(20, 90)), size))
        face = np.float32(np.pad(motif, [(0, SIDE - size), (0, SIDE - size), (0, 0)], "symmetric"))
    if rng.random() < 0.3:
        marks = scribbles(rng, rng.integers(1, 10), 10, steps=rng.choice([3, 30]))
        face = painted(rng, face, marks, any_colour(rng, 0.4))
    return as_levels(face * (1 + rng.uniform(0, 0.03) * noise(rng, 18, 0.9))[..., None])


def drawn_ground(rng):
    """A ground, and whether it is unmistakable."""
    if rng.random() < 0.55:
        kind = rng.choice(get_args(Ground))
        ground = draw_ground(kind, SHAPE, rng)
        if rng.random() < 0.35:
            return recoloured(rng, ground), False
        gain = rng.uniform(0.6, 1.35) * rng.lognormal(0, 0.06, 3)
        return as_levels(ground * gain), kind in UNMISTAKABLE
    ground = np.full((*SHAPE, 3), any_colour(rng, 0.3), np.float32)
    y, x = np.indices(SHAPE, np.float32)
    match rng.integers(7):
        case 0:  # floor tiles, bricks or a grating
            pitch = rng.uniform(8, 150, 2)
            x += (y // pitch[1] % 2) * pitch[0] * rng.choice([0, 0.5])
            joints = np.minimum(x % pitch[0], y % pitch[1]) < rng.uniform(1, 5)
            ground = painted(rng, ground, joints * np.float32(rng.uniform(0.3, 1)))
        case 1:  # tread plate, mesh or weave
            waves = np.sin(x / rng.uniform(0.7, 5)) * np.sin(y / rng.uniform(0.7, 5))
            ground = painted(rng, ground, (waves - rng.uniform(0, 0.6)) * rng.uniform(0.3, 2))
        case 2:  # narrow belts, slats or ribs
            stripes = (y / rng.uniform(6, 160) + rng.random()) % 1 < rng.uniform(0.1, 0.6)
            ground = painted(rng, ground, stripes * np.float32(rng.uniform(0.2, 1)))
        case 3:  # creased cloth
            ground *= (1 + 0.2 * np.abs(warped(rng, streaks(rng, SHAPE, (40, 15)), 20)))[..., None]
        case 4:
            ground = np.float32(drawn_stone(rng))
        case 5:  # rubble, which is lit from one side
            ground = fragments(rng, ground, 900, rng.uniform(2, 12), rng.uniform(0.1, 0.6))
            ground *= np.exp(rng.uniform(0, 0.35) * noise(rng, 8, 0.7))[..., None]
    mottle = rng.uniform(0, 0.1) * noise(rng, rng.choice([200, 40, 8]), rng.uniform(0.5, 1))
    return as_levels(ground * (1 + mottle)[..., None]), False
