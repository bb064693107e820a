"""Ridges, veins and spots along and across the grain."""

import numpy as np

from marble_line.vision.features.extractor import FeatureExtractor, without_rim
from marble_line.vision.features.structure import structure_features


def measure(rgb: np.ndarray, extractor: FeatureExtractor) -> dict[str, float]:
    """Measure the pattern at the working resolution, and fine veins and spots at the full one."""
    return structure_features(without_rim(rgb), extractor.working_copy(rgb))
