"""Morphological top-hats, by short lines and a small square, for marks that the grain does not
explain.
"""

import cv2
import numpy as np

_HEADINGS = 8
_REACH = 5  # pixels to each side of a line's middle


def top_hat_maps(plane: np.ndarray, grain: float) -> dict[str, np.ndarray]:
    """Maps of how far dark and light marks of each kind stand out from their surroundings."""
    around = cv2.blur(cv2.blur(plane, (15, 15)), (15, 15))
    lighter = cv2.GaussianBlur(plane, (5, 5), 0.7) - around
    lines = [_line(grain + step * np.pi / _HEADINGS) for step in range(_HEADINGS)]
    found: dict[str, np.ndarray] = {}
    for tone, signed in (("dark", -lighter), ("light", lighter)):
        height = np.maximum(signed, 0)
        veins = [cv2.morphologyEx(height, cv2.MORPH_OPEN, line) for line in lines]
        blots = cv2.morphologyEx(height, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
        along = np.maximum(np.maximum(veins[-1], veins[1]), veins[0])
        crossing = veins[2:-1]
        maps = {f"crossing{step}": vein - along for step, vein in enumerate(crossing)} | {
            "any": height,
            "off-grain": height - along,
            "speck": height - np.maximum.reduce([along, *crossing]),
            "blot": blots,
            "lone-blot": blots - along,
            "hairline": along - blots,
        }
        found |= {f"{tone}-{kind}": np.maximum(values, 0) for kind, values in maps.items()}
    return found


def _line(normal: float) -> np.ndarray:
    tip = np.rint(_REACH * np.array([-np.sin(normal), np.cos(normal)])).astype(int)
    element = np.zeros((2 * _REACH + 1,) * 2, np.uint8)
    return cv2.line(element, (_REACH - tip).tolist(), (_REACH + tip).tolist(), (1,))
