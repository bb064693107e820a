"""Ridges, veins and spots across scales, measured along and across the stone's own grain.

All are measured on contrast, so the lamp's strength and colour play no part.
"""

import cv2
import numpy as np

from marble_line.vision.features.correlations import log_correlations
from marble_line.vision.features.flat_field import contrast
from marble_line.vision.features.hessian import RESPONSES, grain_direction, responses, shape_shares
from marble_line.vision.features.morphology import top_hat_maps
from marble_line.vision.features.variogram import variogram_features

Features = dict[str, float]

_OCTAVES = 4
_CELL = 8  # pixels
_FLOOR = 1e-3  # contrast too faint to matter; keeps logarithms finite
_POWERS = (1, 2, 4, 8)  # the higher, the more a mean is decided by the few boldest marks


def structure_features(rgb: np.ndarray, working: np.ndarray) -> Features:
    """Pattern from `working`, a resized copy of `rgb`; spots and fine veins from `rgb` itself."""
    pyramid = _pyramid(_grey_contrast(working), _OCTAVES + 2)
    grain = grain_direction(pyramid[0])
    red, blue = (contrast(cv2.pyrDown(working[..., channel])) for channel in (0, 2))
    stains = _pyramid(red - blue, _OCTAVES)
    cells = (
        _cells("fine", _pyramid(_grey_contrast(rgb), 2), grain, _CELL)
        | _cells("grey", pyramid, grain, _CELL)
        | _cells("stain", stains, grain, _CELL // 2)
    )
    features = _together([cells[name] for name in ("grey0", "grey1", "grey2", "grey3", "stain1")])
    for scale, maps in cells.items():
        for kind, values in zip(RESPONSES, maps, strict=True):
            features |= _power_means(f"veins/{scale}.{kind}", values)
            features[f"peaks/{scale}.{kind}"] = _log(values.max())
    for octave, plane in enumerate(pyramid[:_OCTAVES]):
        features |= _shapes(f"shapes/grey{octave}", plane)
        for kind, values in top_hat_maps(plane, grain).items():
            features |= _power_means(f"marks/grey{octave}.{kind}", values)
    for name, plane, cell, steps in (
        ("fine-spacing/grey0", pyramid[0], 2, 5),
        ("spacing/grey1", pyramid[1], 2, 4),
        ("spacing/grey2", pyramid[2], 1, 4),
        ("spacing/grey3", pyramid[3], 1, 3),
        ("stain-spacing/stain0", stains[0], 2, 3),
        ("stain-spacing/stain1", stains[1], 2, 3),
    ):
        features |= variogram_features(name, np.sqrt(responses(plane, grain, cell)), steps)
    return features


def _grey_contrast(rgb: np.ndarray) -> np.ndarray:
    return contrast(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY))


def _pyramid(plane: np.ndarray, octaves: int) -> list[np.ndarray]:
    planes = [plane]
    while len(planes) < octaves:
        planes.append(cv2.pyrDown(planes[-1]))
    return planes


def _cells(name: str, pyramid: list[np.ndarray], grain: float, cell: int) -> dict[str, np.ndarray]:
    return {
        f"{name}{octave}": responses(plane, grain, max(1, cell >> octave))
        for octave, plane in enumerate(pyramid)
    }


def _log(strength: float) -> float:
    return float(np.log(strength + _FLOOR))


def _power_means(name: str, values: np.ndarray) -> Features:
    values = values.ravel()
    squares = values * values
    fourths = squares * squares + 1e-15  # denormal numbers are slow
    sums = values.sum(), squares.sum(), fourths.sum(), np.einsum("i,i", fourths, fourths)
    return {
        f"{name}.p{power}": _log((total / values.size) ** (1 / power))
        for power, total in zip(_POWERS, sums, strict=True)
    }


def _shapes(name: str, plane: np.ndarray) -> Features:
    shares = np.cbrt(shape_shares(plane))
    return {f"{name}.{index}": share for index, share in enumerate(shares.ravel().tolist())}


def _together(octaves: list[np.ndarray]) -> Features:
    rows, columns = np.min([maps.shape[1:] for maps in octaves], axis=0)
    stack = np.vstack([maps[:, :rows, :columns] for maps in octaves]).reshape(-1, rows * columns)
    return log_correlations(np.cov(stack), floor=1e-5)
