"""Calibrates probabilities by temperature scaling, and chooses the confidence that
avoids review.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import log_softmax, softmax

#: By default a slab needs this confidence, lowered towards `_LEAST` to review at most `_SHARE`.
_USUAL, _LEAST, _SHARE = 0.7, 0.5, 0.2


def balancing_weights(grades: np.ndarray) -> np.ndarray:
    """A weight per slab, with a mean of 1, that gives every grade the same total."""
    weights = 1 / np.bincount(grades)[grades]
    return weights / weights.mean()


def fit_inverse_temperature(scores: np.ndarray, grades: np.ndarray) -> float:
    """The factor that makes `softmax(factor * scores)` likeliest on held-out slabs.

    As in Platt's method, each label is doubted a little, so that a few slabs graded without an
    error do not give certainty.
    """
    from scipy.optimize import minimize_scalar  # slow to load, and only teaching needs it

    doubt = 1 / (len(grades) + 2)
    targets = np.eye(scores.shape[1])[grades] * (1 - doubt) + doubt / scores.shape[1]
    targets *= balancing_weights(grades)[:, None]

    def loss(log_factor: float) -> float:
        return -float(np.vdot(targets, log_softmax(np.exp(log_factor) * scores, axis=1)))

    best = minimize_scalar(loss, bounds=(-3, 7), method="bounded", options={"xatol": 0.01})
    return float(np.exp(best.x))


def log_scores(probabilities: np.ndarray) -> np.ndarray:
    """The logarithms of probabilities, kept finite."""
    return np.log(np.maximum(probabilities, 1e-12))


def scale_temperature(probabilities: np.ndarray, sharpness: float) -> np.ndarray:
    """Calibrate probabilities, of shape (..., grades), with a fitted inverse temperature.

    A `sharpness` above 1 makes them more confident.
    """
    return softmax(sharpness * log_scores(probabilities), axis=-1)


@dataclass(frozen=True)
class Tradeoff:
    """What a confidence threshold did to held-out slabs."""

    threshold: float
    review_share: float
    error_rate: float  # among the slabs graded automatically

    @classmethod
    def at(cls, threshold: float, confidence: np.ndarray, right: np.ndarray) -> "Tradeoff":
        """Measure a threshold, given each held-out slab's confidence and whether its grade was
        right.
        """
        sure = confidence >= threshold
        return cls(
            threshold, float(1 - sure.mean()), float((~right[sure]).sum() / max(1, sure.sum()))
        )


def threshold_for_review(share: float, confidence: np.ndarray) -> float:
    """The threshold that sends at most `share` of the slabs to review."""
    return float(np.quantile(confidence, share, method="lower")) if share else 0.0


def threshold_for_errors(rate: float, confidence: np.ndarray, right: np.ndarray) -> float | None:
    """The lowest threshold with at most `rate` errors among the rest, if any has so few."""
    for threshold in [0.0, *np.unique(confidence).tolist()]:
        if Tradeoff.at(threshold, confidence, right).error_rate <= rate:
            return threshold
    return None


def default_threshold(confidence: np.ndarray) -> float:
    """A threshold of 70%, lowered as far as 50% to keep the review share within a fifth."""
    return float(np.clip(threshold_for_review(_SHARE, confidence), _LEAST, _USUAL))
