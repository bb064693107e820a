"""Augments a few photos to measure how features shift when the camera, not the stone, changes.

Focus, noise and compression often differ between the days on which each grade was photographed. A
classifier would learn that, and fail on the line. Given these shifts, it ignores them.
"""

import cv2
import numpy as np

from marble_line.common.images import decode_image, encode_image
from marble_line.vision.features.extractor import FeatureExtractor

_FEWEST, _MOST, _ONE_IN = 3, 16, 16  # slabs whose shifts is measured


def slabs_to_augment(count: int) -> set[int]:
    """The indices of the few slabs, among `count`, whose photos are augmented."""
    wanted = min(max(count // _ONE_IN, _FEWEST), _MOST)
    return set(np.linspace(0, count - 1, wanted).astype(int).tolist())


def feature_shifts(
    extractor: FeatureExtractor, slab: np.ndarray, features: np.ndarray
) -> np.ndarray:
    """How a slab's `features` change under each augmentation, as augmentations x features."""
    augmented = [
        _turned(slab, 1),
        _turned(_turned(slab, 5), -5)[1:-1, 1:-1],
        cv2.GaussianBlur(slab, (5, 5), 0.5),
        _noisy(slab),
        _compressed(slab),
    ]
    changed = np.array([list(extractor.features(rgb).values()) for rgb in augmented])
    return (changed - features).astype(np.float32)


def _turned(rgb: np.ndarray, steps: int) -> np.ndarray:
    """By 3 pixels a step over the length: resampled, as when a skewed slab is straightened."""
    height, width, _ = rgb.shape
    turn = cv2.getRotationMatrix2D((width / 2, height / 2), np.degrees(3 * steps / width), 1)
    return cv2.warpAffine(rgb, turn, (width, height), None, cv2.INTER_CUBIC, cv2.BORDER_REPLICATE)


def _noisy(rgb: np.ndarray) -> np.ndarray:
    noise = np.random.default_rng(0).integers(-2, 3, rgb.shape, np.int8)
    return cv2.add(rgb, noise, dtype=cv2.CV_8U)


def _compressed(rgb: np.ndarray) -> np.ndarray:
    return decode_image(encode_image(rgb, ".jpg"))
