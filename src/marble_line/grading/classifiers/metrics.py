"""Figures of merit from a confusion matrix: rows are true grades, columns given grades."""

import numpy as np

RATES = ("FP", "FN", "SE", "SP", "PPV", "NPV")


def confusion_matrix(truth: np.ndarray, predicted: np.ndarray, grade_count: int) -> np.ndarray:
    """Count the slabs of each true grade that were given each grade."""
    counts = np.bincount(truth * grade_count + predicted, minlength=grade_count**2)
    return counts.reshape(grade_count, grade_count)


def accuracy(confusion: np.ndarray) -> float:
    """The share of slabs that were given their true grade."""
    return float(np.trace(confusion) / confusion.sum())


def balanced_accuracy(confusion: np.ndarray) -> float:
    """The mean sensitivity of the grades that were tested."""
    return float(np.nanmean(rates(confusion)["SE"]))


def rates(confusion: np.ndarray) -> dict[str, np.ndarray]:
    """Each of `RATES` for each grade against all others; NaN where nothing was there to count."""
    tp = np.diag(confusion)
    fn, fp = confusion.sum(axis=1) - tp, confusion.sum(axis=0) - tp
    tn = confusion.sum() - tp - fn - fp
    pairs = [(fp, tn), (fn, tp), (tp, fn), (tn, fp), (tp, fp), (tn, fn)]
    with np.errstate(invalid="ignore"):
        return {name: part / (part + rest) for name, (part, rest) in zip(RATES, pairs, strict=True)}


def interval(share: float, slabs: int) -> tuple[float, float]:
    """Wilson's 95% interval for a share that was measured on so many slabs."""
    pull = 1.96**2 / slabs
    centre = (share + pull / 2) / (1 + pull)
    half = np.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return float(max(0, centre - half)), float(min(1, centre + half))
