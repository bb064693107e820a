"""Sum and difference histograms of neighbouring pixels (Martínez-Alajarín et al.)."""

import numpy as np

from marble_line.vision.features.extractor import FeatureExtractor
from marble_line.vision.features.sdh import sdh_features


def measure(rgb: np.ndarray, extractor: FeatureExtractor) -> dict[str, float]:
    """Measure seven texture statistics of each channel, in the recipe's colour space."""
    return sdh_features(rgb, extractor.colour_space)
