"""Region covariance features, which say which filter responses occur in the same places."""

from itertools import combinations_with_replacement

import numpy as np


def log_correlations(covariance: np.ndarray, floor: float) -> dict[str, float]:
    """The matrix logarithm of the correlations. Modes with less variance than `floor` are noise."""
    covariance = covariance + 1e-9 * np.eye(len(covariance))
    spreads = np.sqrt(np.diag(covariance))
    variances, axes = np.linalg.eigh(covariance / spreads / spreads[:, None])
    logarithm = (axes * np.log(np.maximum(variances, 0) + floor)) @ axes.T
    pairs = combinations_with_replacement(range(len(covariance)), 2)
    values = logarithm[np.triu_indices(len(covariance))].tolist()
    return {f"together/{i}.{j}": value for (i, j), value in zip(pairs, values, strict=True)}
