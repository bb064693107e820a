"""Sum and difference histograms at six scales (Dislaire et al.)."""

import numpy as np

from marble_line.vision.features.extractor import FeatureExtractor
from marble_line.vision.features.sdh import sdh_scale_features


def measure(rgb: np.ndarray, extractor: FeatureExtractor) -> dict[str, float]:
    """Measure five texture statistics of each channel at six scales."""
    return sdh_scale_features(rgb, extractor.colour_space)
