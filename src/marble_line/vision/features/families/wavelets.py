"""Portilla-Simoncelli texture statistics (Dislaire et al.)."""

import numpy as np

from marble_line.vision.features.extractor import FeatureExtractor
from marble_line.vision.features.wavelets import wavelet_features


def measure(rgb: np.ndarray, extractor: FeatureExtractor) -> dict[str, float]:
    """Measure Portilla and Simoncelli's statistics of each channel."""
    return wavelet_features(rgb, extractor.colour_space)
