"""Hue and lightness."""

import numpy as np

from marble_line.vision.features.colour_percentiles import colour_percentiles
from marble_line.vision.features.extractor import FeatureExtractor


def measure(rgb: np.ndarray, extractor: FeatureExtractor) -> dict[str, float]:
    """Measure percentiles of the slab's hue and lightness."""
    return colour_percentiles(rgb)
