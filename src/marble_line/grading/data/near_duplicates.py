"""Finds photos that are not independent: copies, and neighbouring saw cuts of one block.

Testing on a near duplicate of a taught slab flatters a model, so they are held out together.
"""

from collections.abc import Sequence

import cv2
import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from marble_line.common.images import decode_image
from marble_line.grading.data.feature_set import MeasuredSlab

DUPLICATE = 0.9  # two photos of one face correlate this well; neighbouring cuts do not
LOOK_ALIKE = 0.4

_SMALL_GROUP = 4
_SKETCH = (48, 32)


def pairwise_similarity(slabs: Sequence[MeasuredSlab]) -> np.ndarray:
    """For each pair of slabs, the best correlation of their patterns over the mirror images."""
    sketches = np.array([_sketch(slab.thumbnail_jpeg) for slab in slabs])
    flat = sketches.reshape(len(slabs), -1)
    best = flat @ flat.T
    for axes in (1, 2, (1, 2)):
        np.maximum(best, flat @ np.flip(sketches, axes).reshape(flat.shape).T, out=best)
    return best


def _sketch(thumbnail_jpeg: bytes) -> np.ndarray:
    grey = decode_image(thumbnail_jpeg).mean(axis=2, dtype=np.float32)
    small = cv2.resize(grey, _SKETCH, interpolation=cv2.INTER_AREA)
    pattern = (small - cv2.GaussianBlur(small, (0, 0), 1.5))[2:-2, 2:-2]
    return pattern / (np.linalg.norm(pattern) or 1)


def stated_groups(slabs: Sequence[MeasuredSlab]) -> np.ndarray:
    """A number per slab, shared within each group of the label table."""
    numbers: dict[str | int, int] = {}
    keys = [slab.sample.group or index for index, slab in enumerate(slabs)]
    return np.array([numbers.setdefault(key, index) for index, key in enumerate(keys)])


def duplicate_groups(
    slabs: Sequence[MeasuredSlab], alike: np.ndarray, truth: np.ndarray
) -> np.ndarray:
    """`stated_groups`, joined wherever slabs look alike.

    A grade that would be one single group could never be tested, so its slabs stay apart.
    """
    own = np.arange(len(slabs))
    most = max(_SMALL_GROUP, len(slabs) // 5)
    for least in (LOOK_ALIKE, DUPLICATE, np.inf):
        links = alike >= least
        if np.bincount(_joined(links)).max() <= most:  # or else it is the rig that looks alike
            break
    links[own, stated_groups(slabs)] = True
    groups = _joined(links)
    for grade in np.unique(truth):
        if len(np.unique(groups[truth == grade])) == 1:
            groups[truth == grade] = len(slabs) + own[truth == grade]
    return groups


def _joined(links: np.ndarray) -> np.ndarray:
    return connected_components(coo_array(links), directed=False)[1]
