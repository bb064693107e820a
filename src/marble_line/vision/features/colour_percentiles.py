"""Colour features: percentiles of hue, kept apart from lightness, which follows the lamp."""

import cv2
import numpy as np

_PERCENTILES = (2, 10, 25, 50, 75, 90, 98)
_SKETCH_PIXELS = 20_000


def colour_percentiles(rgb: np.ndarray) -> dict[str, float]:
    """Percentiles of log colour ratios (`hue/`), which no dimming changes, and of log lightness."""
    step = max(1, round((rgb.size / 3 / _SKETCH_PIXELS) ** 0.5))
    sketch = cv2.blur(rgb, (3, 3))[::step, ::step].reshape(-1, 3)
    red, green, blue = np.log(sketch.T + 2.0)
    channels = {
        "hue/red-green": red - green,
        "hue/blue-yellow": blue - (red + green) / 2,
        "lightness/grey": (red + green + blue) / 3,
    }
    return {
        f"{name}.p{percentile}": float(value)
        for name, values in channels.items()
        for percentile, value in zip(_PERCENTILES, np.percentile(values, _PERCENTILES), strict=True)
    }
