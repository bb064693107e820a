"""Variograms of response maps, which say whether marks lie evenly, in clumps or in streaks."""

import math

import cv2
import numpy as np

_WAYS = ("down", "across", "falling", "rising")
_FLOOR = 1e-3  # a mean response too faint to matter


def variogram_features(name: str, maps: np.ndarray, steps: int) -> dict[str, float]:
    """How fast each response map changes, in all and in four ways, over distances that double."""
    features = {}
    for index, response in enumerate(maps):
        plane = response / (response.mean() + _FLOOR)
        for step in range(steps):
            changes = _changes(plane)
            prefix, overall = f"{name}.{index}.step{step}", sum(changes) / len(changes)
            features[prefix] = overall
            for way, change in zip(_WAYS, changes, strict=True):
                features[f"{prefix}.{way}"] = change - overall
            plane = cv2.pyrDown(plane)
    return features


def _changes(plane: np.ndarray) -> list[float]:
    """The logarithm of the mean squared difference between neighbours, for each of `_WAYS`."""
    pairs = (
        (plane[1:], plane[:-1]),
        (plane[:, 1:], plane[:, :-1]),
        (plane[1:, 1:], plane[:-1, :-1]),
        (plane[1:, :-1], plane[:-1, 1:]),
    )
    return [
        math.log(cv2.norm(one, other, cv2.NORM_L2SQR) / max(one.size, 1) + 1e-6)
        for one, other in pairs
    ]
