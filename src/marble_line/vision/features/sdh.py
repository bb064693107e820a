"""Texture from the sum and difference histograms (SDH) of neighbouring pixels."""

from itertools import pairwise

import cv2
import numba
import numpy as np

from marble_line.vision.features.colour_spaces import SPACES
from marble_line.vision.threads import map_in_threads, thread_count

STATISTICS = ("mean", "variance", "energy", "correlation", "entropy", "contrast", "homogeneity")
SCALE_STATISTICS = ("mean", "energy", "entropy", "contrast", "homogeneity")
SCALES = 6

_BINS = 511
_DIRECTIONS = 4  # right, down, down-right, down-left


def sdh_features(rgb: np.ndarray, colour_space: str = "kl") -> dict[str, float]:
    """Martínez-Alajarín et al.: seven statistics a channel, named like `i1_contrast`."""
    space = SPACES[colour_space]
    threads = thread_count(rgb.size // 3)
    edges = sorted({len(rgb) * band // threads for band in range(threads + 1)})

    def count_band(band: tuple[int, int]) -> np.ndarray:
        top, bottom = band
        with_next_row = rgb[top : bottom + 1]
        return np.array([_count(space.plane(with_next_row, c), bottom - top) for c in range(3)])

    counts = np.add.reduce(
        map_in_threads(count_band, list(pairwise(edges)), threads), dtype=np.uint32
    )
    return {
        f"{channel}_{name}": value
        for channel, channel_counts in zip(space.channels, counts, strict=True)
        for name, value in _statistics(channel_counts).items()
    }


def sdh_scale_features(rgb: np.ndarray, colour_space: str = "opponent") -> dict[str, float]:
    """Dislaire et al.: five statistics a channel at six scales, like `light_dark_s0_contrast`.

    Each scale is the one before it, blurred and halved.
    """
    return SPACES[colour_space].measure(rgb, _over_scales)


def _over_scales(plane: np.ndarray) -> dict[str, float]:
    features: dict[str, float] = {}
    for scale in range(SCALES):
        statistics = _statistics(_count(cv2.convertScaleAbs(plane), len(plane)))
        features |= {f"s{scale}_{name}": statistics[name] for name in SCALE_STATISTICS}
        plane = cv2.pyrDown(plane)
    return features


def _statistics(counts: np.ndarray) -> dict[str, float]:
    return dict(zip(STATISTICS, _summarise(counts), strict=True))


@numba.njit(cache=True, nogil=True)
def _summarise(counts: np.ndarray) -> tuple[float, ...]:
    """The `STATISTICS` of the histograms, each normalised and then averaged over directions."""
    sums, differences = np.zeros(_BINS), np.zeros(_BINS)
    pairs = [counts[direction, 0].sum() for direction in range(_DIRECTIONS)]
    directions = np.count_nonzero(np.array(pairs))  # a picture one pixel wide lacks some
    for direction in range(_DIRECTIONS):
        weight = 1 / (directions * max(pairs[direction], 1))
        for at in range(_BINS):
            sums[at] += weight * counts[direction, 0, at]
            differences[at] += weight * counts[direction, 1, at]
    level = np.arange(_BINS)
    step = level - 255
    mean = (level * sums).sum() / 2
    sum_variance = ((level - 2 * mean) ** 2 * sums).sum()
    contrast = (step**2 * differences).sum()
    return (
        mean,
        (sum_variance + contrast) / 2,
        (sums**2).sum() * (differences**2).sum(),
        (sum_variance - contrast) / 2,
        _entropy(sums) + _entropy(differences),
        contrast,
        (differences / (1 + step**2)).sum(),
    )


@numba.njit(cache=True, nogil=True)
def _entropy(shares: np.ndarray) -> float:
    entropy = 0.0
    for share in shares:
        if share:
            entropy -= share * np.log(share)
    return entropy


def _count(plane: np.ndarray, rows: int) -> np.ndarray:
    """Direction x (sum, difference) x bin counts of the pairs that start in the first `rows`.

    Filling a joint histogram and folding it afterwards takes one increment a pair, not two.
    It spans only the levels that occur, which in a colour channel of marble are few.
    """
    lowest, highest = map(int, cv2.minMaxLoc(plane)[:2])
    levels = highest - lowest + 1
    padded = levels + (16 - levels) % 32  # or the busy diagonal would crowd a few cache sets
    joint = np.zeros((_DIRECTIONS, levels, padded), np.uint32)
    _fill(plane, rows, lowest, joint)
    return _fold(joint, lowest)


@numba.njit(cache=True, nogil=True)
def _fill(plane: np.ndarray, rows: int, lowest: int, joint: np.ndarray) -> None:
    height, width = plane.shape
    right, down = joint[0].ravel(), joint[1].ravel()
    down_right, down_left = joint[2].ravel(), joint[3].ravel()
    # Unsigned indices spare numba a test for negative ones.
    stride = np.uint64(joint.shape[2])
    origin = np.uint64(lowest * joint.shape[2] + lowest)
    for y in range(min(rows, height - 1)):
        upper, lower = plane[y], plane[y + 1]
        a_row, c = upper[0] * stride - origin, lower[0]
        down[a_row + c] += 1
        for x in range(1, width):  # the square  a b  over  c d
            b, d = upper[np.uint64(x)], lower[np.uint64(x)]
            b_row = b * stride - origin
            right[a_row + b] += 1
            down_right[a_row + d] += 1
            down[b_row + d] += 1
            down_left[b_row + c] += 1
            a_row, c = b_row, d
    if rows == height:
        last = plane[height - 1]
        for x in range(1, width):
            right[last[x - 1] * stride - origin + last[x]] += 1
    if plane.size == 1:  # a lone pixel is its own neighbour
        right[0] = 1


@numba.njit(cache=True, nogil=True)
def _fold(joint: np.ndarray, lowest: int) -> np.ndarray:
    counts = np.zeros((_DIRECTIONS, 2, _BINS), np.uint32)
    levels = joint.shape[1]
    for direction in range(_DIRECTIONS):
        for first in range(levels):
            row = joint[direction, first]
            sums = counts[direction, 0, 2 * lowest + first :]
            differences = counts[direction, 1, 255 - first :]
            for second in range(levels):
                sums[second] += row[second]
            for second in range(levels):
                differences[second] += row[second]
    return counts
