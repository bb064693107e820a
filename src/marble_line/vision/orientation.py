"""Turns each slab to one standard orientation, so that how it lay cannot change its grade."""

import cv2
import numpy as np

#: Whether to transpose, then mirror top to bottom, then mirror left to right.
Pose = tuple[bool, bool, bool]

_SKETCH_PIXELS = 160


def upright(rgb: np.ndarray) -> np.ndarray:
    """The same picture for all eight turns and mirror images of a slab.

    The long side lies along x, the grain rises to the right, and the left is the lighter side.
    """
    return turn(rgb, pose_of(rgb))


def pose_of(rgb: np.ndarray) -> Pose:
    """Which of the eight turns and mirror images brings a slab to the standard orientation."""
    height, width, _ = rgb.shape
    shrink = min(1.0, _SKETCH_PIXELS / min(height, width))
    size = round(width * shrink), round(height * shrink)
    green = cv2.extractChannel(rgb, 1).astype(np.float32)
    sketch = cv2.resize(green, size, interpolation=cv2.INTER_AREA)
    dx, dy = cv2.Sobel(sketch, cv2.CV_64F, 1, 0), cv2.Sobel(sketch, cv2.CV_64F, 0, 1)
    transpose = bool(np.vdot(dx, dx) > np.vdot(dy, dy)) if height == width else height > width
    profile = sketch.mean(axis=int(transpose), dtype=np.float64)
    mirror_x = bool(profile @ np.linspace(-1, 1, len(profile)) > 0)
    return transpose, mirror_x != bool(np.vdot(dx, dy) < 0), mirror_x


def turn(image: np.ndarray, pose: Pose) -> np.ndarray:
    """Turn and mirror a picture as `pose` says."""
    transpose, mirror_y, mirror_x = pose
    if transpose:
        image = cv2.transpose(image)
    if mirror_y or mirror_x:
        image = cv2.flip(image, -1 if mirror_y and mirror_x else int(mirror_x))
    return image


def turn_back(image: np.ndarray, pose: Pose) -> np.ndarray:
    """Undo `turn`."""
    transpose, mirror_y, mirror_x = pose
    return turn(image, (True, mirror_x, mirror_y) if transpose else pose)
