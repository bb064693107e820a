"""A picture of the veins and spots that the `blobs` recipe measures."""

import cv2
import numpy as np

from marble_line.vision.features.blobs import find_blobs, reliefs
from marble_line.vision.features.colour_spaces import SPACES

DARK_VEIN = (230, 30, 30)
LIGHT_VEIN = (0, 110, 255)
SPOT = (255, 190, 0)

#: A vein is at least this many pixels long, and this many times as long as its mean width.
VEIN_LENGTH = 20
VEIN_SLENDERNESS = 4

_TINT = 0.55


def vein_overlay(rgb: np.ndarray) -> np.ndarray:
    """The photo with the blobs of its light-dark channel tinted by kind."""
    dark, light, grain = reliefs(SPACES["opponent"].finest_scale(rgb, 0))
    painted = rgb.copy()
    for relief, colour in (dark, DARK_VEIN), (light, LIGHT_VEIN):
        blobs = find_blobs(relief, grain)
        length = blobs.major_axis
        is_vein = (length >= VEIN_LENGTH) & (length**2 >= VEIN_SLENDERNESS * blobs.area)
        painted[np.isin(blobs.labels, blobs.numbers[is_vein])] = colour
        painted[np.isin(blobs.labels, blobs.numbers[~is_vein])] = SPOT
    return cv2.addWeighted(painted, _TINT, rgb, 1 - _TINT, 0)
