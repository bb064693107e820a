"""Synthetic grading jobs in which different things decide: pattern, colour, tone or one spot.

Each job yields (grade, rgb).
"""

import cv2
import numpy as np

from marble_line.common.images import write_image
from marble_line.grading.data.dataset import load_dataset
from marble_line.sim.rendering.stone import GRADES, add_crack, synthetic_slab


def write_job(folder, job):
    """Save a job as a folder with a subfolder per grade, and list it."""
    for index, (grade, rgb) in enumerate(job):
        write_image(folder / grade / f"{index:04}.png", rgb)
    return load_dataset(folder)


def scaled(rgb, gain):
    return np.clip(np.rint(rgb * np.asarray(gain, np.float32)), 0, 255).astype(np.uint8)


def pattern_job(each, shape=(200, 300), seed=0):
    """The simulator's three grades, under a lamp that changes from slab to slab."""
    rng = np.random.default_rng(seed)
    for grade in GRADES * each:
        slab = synthetic_slab(grade, shape, rng.integers(2**31))
        yield grade, scaled(slab, rng.uniform(0.85, 1.05) * rng.normal(1, 0.01, 3))


def variety_job(varieties, each, shape=(128, 128), seed=0):
    """Varieties that differ in colour alone; the pattern of each slab is a matter of chance."""
    rng = np.random.default_rng(seed)
    for variety in range(varieties):
        colour = np.random.default_rng(variety)
        tint = colour.uniform(0.3, 0.9) * colour.uniform(0.8, 1.2, 3)
        for _ in range(each):
            slab = synthetic_slab(GRADES[rng.integers(3)], shape, rng.integers(2**31))
            yield f"variety{variety:02}", scaled(slab, tint * rng.normal(1, 0.01, 3))


def tone_job(each, shape=(128, 128), seed=0):
    """One stone sorted into light and dark, an eighth apart."""
    rng = np.random.default_rng(seed)
    for grade, gain in [("light", 0.97), ("dark", 0.85)] * each:
        slab = synthetic_slab(GRADES[rng.integers(3)], shape, rng.integers(2**31))
        yield grade, scaled(slab, gain)


def defect_job(counts, shape=(256, 256), seed=0):
    """`counts` of sound, pit, stain and crack: one small defect on any pattern."""
    rng = np.random.default_rng(seed)
    for grade, count in counts.items():
        for _ in range(count):
            slab = synthetic_slab(GRADES[rng.integers(3)], shape, rng.integers(2**31))
            yield grade, with_defect(scaled(slab, rng.uniform(0.85, 1.05)), grade, rng)


def with_defect(rgb, kind, rng):
    if kind == "sound":
        return rgb
    if kind == "crack":
        return add_crack(rgb, rng.integers(2**31))
    radius, shade = {"pit": (3, (0.4, 0.4, 0.4)), "stain": (7, (0.03, 0.14, 0.25))}[kind]
    centre = (rng.uniform(0.1, 0.9, 2) * rgb.shape[1::-1]).astype(int).tolist()
    spot = cv2.circle(np.zeros(rgb.shape[:2], np.float32), centre, radius, 1.0, -1)
    return scaled(rgb, 1 - cv2.GaussianBlur(spot, (0, 0), radius / 3)[..., None] * shade)
