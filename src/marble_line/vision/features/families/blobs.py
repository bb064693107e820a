"""Size and shape of veins and spots in a scale space (Dislaire et al.)."""

import numpy as np

from marble_line.vision.features.blobs import blob_features
from marble_line.vision.features.extractor import FeatureExtractor


def measure(rgb: np.ndarray, extractor: FeatureExtractor) -> dict[str, float]:
    """Measure the dark and light blobs of each channel, in the recipe's colour space."""
    return blob_features(rgb, extractor.colour_space)
