"""Finds photos that are not independent: copies, and neighbouring saw cuts of one block.

Testing on a near duplicate of a taught slab flatters a model, so they are held out together.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from marble_line.common.images import decode_image
from marble_line.common.parallel import Progress, no_progress, parallel_map
from marble_line.grading.classifiers.splitters import Fold
from marble_line.grading.data.feature_set import FeatureSet, MeasuredSlab
from marble_line.vision.inspection.keypoints import STORED, KeypointQuery, Keypoints, keypoint_query

DUPLICATE = 0.9  # two photos of one face correlate this well; neighbouring cuts do not
LOOK_ALIKE = 0.4

_SMALL_GROUP = 4
_SKETCH = (48, 32)
_CANDIDATES, _AGREEING_KEYPOINTS = 4, 12
_ROBOFLOW_NAME = re.compile(r"(.+)\.rf\.[0-9a-zA-Z]{16,}\.\w+")


@dataclass(frozen=True)
class Grouping:
    """Which slabs must be held out together, for `train` and `evaluate` alike."""

    groups: np.ndarray  # a number for each slab
    copies: np.ndarray  # slabs x slabs: whether two different photos show the same face

    def copies_across(self, folds: Iterable[Fold]) -> int:
        """How many photos are tested in a fold that also learns from a copy of them."""
        leaked = (test[self.copies[np.ix_(test, train)].any(axis=1)] for train, test in folds)
        return len({index for indices in leaked for index in indices.tolist()})


def group_slabs(measured: FeatureSet, progress: Progress = no_progress) -> Grouping:
    """Group the slabs that are copies, that look alike, or that the label table puts together."""
    slabs = measured.slabs
    alike = pairwise_similarity(slabs)
    copies = _same_source(slabs) | _same_markings(slabs, progress)
    groups = duplicate_groups(slabs, alike, measured.truth, copies)
    copies |= (alike >= DUPLICATE) & (groups[:, None] == groups)
    np.fill_diagonal(copies, False)
    return Grouping(groups, copies)


def _same_source(slabs: Sequence[MeasuredSlab]) -> np.ndarray:
    """The pairs with equal pixels, or of one grade and with the name of one photo before export."""

    def source(slab: MeasuredSlab) -> str:
        exported = _ROBOFLOW_NAME.fullmatch(slab.sample.path.name)
        return f"{slab.sample.grade}/{exported[1]}" if exported else slab.digest

    by_name, by_pixels = np.array(list(map(source, slabs))), np.array([s.digest for s in slabs])
    return (by_name[:, None] == by_name) | (by_pixels[:, None] == by_pixels)


def _same_markings(slabs: Sequence[MeasuredSlab], progress: Progress) -> np.ndarray:
    """The pairs whose keypoints match, which survives a flip, turn, crop or change of light."""

    def describe(slab: MeasuredSlab) -> list[KeypointQuery]:
        rgb = decode_image(slab.thumbnail_jpeg)
        return [keypoint_query(view, is_cut_out=True) for view in (rgb, rgb[:, ::-1].copy())]

    views = parallel_map(describe, slabs, "Looking for copies", progress)
    stored = [Keypoints(view.codes[:STORED], view.poses[:STORED]) for view, _ in views]
    codes = np.concatenate([each.codes for each in stored])
    ends = np.cumsum([len(each.codes) for each in stored])
    links = np.zeros((len(slabs), len(slabs)), bool)
    for index in range(len(slabs)):
        for view in views.pop(0):  # which frees each one's large look-up table
            votes = view.votes(codes, ends)
            votes[index] = 0
            for other in np.argsort(-votes)[: min(_CANDIDATES, np.count_nonzero(votes))]:
                links[index, other] |= view.count_inliers(stored[other]) >= _AGREEING_KEYPOINTS
    # Marks that most photos share are on the lens or the rig.
    of_the_rig = np.bincount(_joined(links)).max() > max(_SMALL_GROUP, len(slabs) // 2)
    return np.zeros_like(links) if of_the_rig else links | links.T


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
    slabs: Sequence[MeasuredSlab],
    alike: np.ndarray,
    truth: np.ndarray,
    copies: np.ndarray | bool = False,
) -> np.ndarray:
    """`stated_groups`, joined wherever slabs look alike or are known `copies`.

    A grade that would be one single group could never be tested, so its slabs stay apart.
    """
    own = np.arange(len(slabs))
    most = max(_SMALL_GROUP, len(slabs) // 5)
    for least in (LOOK_ALIKE, DUPLICATE, np.inf):
        links = alike >= least
        if np.bincount(_joined(links)).max() <= most:  # or else it is the rig that looks alike
            break
    links |= copies
    links[own, stated_groups(slabs)] = True
    groups = _joined(links)
    for grade in np.unique(truth):
        if len(np.unique(groups[truth == grade])) == 1:
            groups[truth == grade] = len(slabs) + own[truth == grade]
    return groups


def _joined(links: np.ndarray) -> np.ndarray:
    return connected_components(coo_array(links), directed=False)[1]
