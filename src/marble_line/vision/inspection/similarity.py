"""How alike two slabs look: a short signature of shade and texture, and distances between them.

A signature is the same after a quarter turn or a mirroring, and at any resolution.
"""

from itertools import pairwise

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from marble_line.vision.findings import Pixels
from marble_line.vision.inspection.shade import Lab, ground_colour

#: Signatures of different versions must not be compared.
VERSION = 1

#: Slabs further apart than this do not look alike.
CLOSE = 1.0

Plane = NDArray[np.float32]

AREA = 288**2  # pixels in the copy that texture is read from
TRIM = 0.02  # of each side, where photos often show a little of the table
SCALES = 5  # octaves of detail
QUANTILES = np.array([0.003, 0.02, 0.1, 0.9, 0.98, 0.997])
LAYOUT = 4  # waves across the slab that describe where its markings are

# What each part counts for, scaled so that CLOSE is 1.
SHADE = np.array([0.028, 0.056, 0.056])  # lightness counts half: it is what the light changes most
CONTRAST, MARKS, GRAIN, HEADING, SPREAD = 1.3, 0.5, 2.7, 1.3, 0.1


def signature(rgb: Pixels, lab: Lab | None = None) -> NDArray[np.float32]:
    """Describe a slab's shade and texture as a short vector.

    Pass `lab` if its ground colour is known.
    """
    pyramid = [_log_grey(rgb)]
    for _ in range(SCALES):
        pyramid.append(np.asarray(cv2.pyrDown(pyramid[-1])))
    bands = [fine - cv2.pyrUp(coarse, None, fine.shape[::-1]) for fine, coarse in pairwise(pyramid)]
    marks = np.concatenate([_marks(band) for band in bands])
    grain = np.array([_grain(band) for band in bands[:-1]])
    markings = (bands[0], np.maximum(bands[1], 0), np.minimum(bands[1], 0))  # fine, light, dark
    parts = [
        SHADE * (lab or ground_colour(rgb)),
        [CONTRAST * marks.mean()],
        MARKS * (marks - marks.mean()),
        GRAIN * np.abs(grain),
        HEADING * np.abs(np.r_[grain.real, grain.imag]),
        *(SPREAD * _layout(band) for band in markings),
    ]
    return np.concatenate(parts).astype(np.float32)


def distances(signature: ArrayLike, signatures: ArrayLike) -> NDArray[np.float32]:
    """The distance from one signature to each row of `signatures`."""
    one = np.asarray(signature, np.float32)
    apart = np.asarray(signatures, np.float32).reshape(-1, len(one)) - one
    return np.sqrt(np.einsum("ij,ij->i", apart, apart))


def _log_grey(rgb: Pixels) -> Plane:
    """In logarithms, brighter or uneven light adds only what the bands then take away."""
    height, width, _ = rgb.shape
    rows, columns = int(TRIM * height), int(TRIM * width)
    grey = cv2.cvtColor(rgb[rows : height - rows, columns : width - columns], cv2.COLOR_RGB2GRAY)
    zoom = min((AREA / grey.size) ** 0.5, 1.0)
    size = [max(round(side * zoom), 32) for side in grey.shape[::-1]]
    return np.log(cv2.resize(grey.astype(np.float32), size, interpolation=cv2.INTER_AREA) + 14)


def _marks(band: Plane) -> NDArray:
    """How strong the dark and the light markings of one size are, from the rare to the common."""
    ordered = np.sort(band, axis=None)
    tails = ordered[(QUANTILES * band.size).astype(int)] - ordered[band.size // 2]
    return np.log(np.abs(tails) + 1e-3)


def _grain(band: Plane) -> complex:
    """Length: how far the markings run one way, from 0 to 1. Angle: twice their direction."""
    x, y = cv2.Scharr(band, -1, 1, 0), cv2.Scharr(band, -1, 0, 1)
    strength = cv2.magnitude(x, y) + 1e-3
    u, v = x / strength, y / strength
    return complex(np.vdot(u, x) - np.vdot(v, y), 2 * np.vdot(u, y)) / strength.sum()


def _layout(band: Plane) -> NDArray:
    """How the markings are spread over the face, whichever way up it lies."""
    busy = np.log(cv2.resize(band**2, (8, 8), interpolation=cv2.INTER_AREA) + 1e-6)
    waves = np.abs(cv2.dct(busy)[:LAYOUT, :LAYOUT])
    stronger = np.maximum(waves, waves.T)[np.triu_indices(LAYOUT)]
    weaker = np.minimum(waves, waves.T)[np.triu_indices(LAYOUT, 1)]
    return np.concatenate([stronger[1:], weaker])
