"""Pooled middle layers of a pretrained network, at the model's working resolution."""

import numpy as np

from marble_line.vision.features.extractor import FeatureExtractor


def measure(rgb: np.ndarray, extractor: FeatureExtractor) -> dict[str, float]:
    """Measure statistics of the ResNet's channels."""
    assert extractor.backbone is not None
    return extractor.backbone.features(extractor.working_copy(rgb))
