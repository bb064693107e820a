"""What training tells the quality manager: what to expect, and what to check."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from marble_line.common.errors import ImageError
from marble_line.grading.classifiers import metrics
from marble_line.grading.classifiers.confidence import Tradeoff, threshold_for_review
from marble_line.grading.data.feature_set import FeatureSet
from marble_line.grading.model_card import ExpectedPerformance, SuspectLabel
from marble_line.grading.preprocessing import BadImage
from marble_line.grading.training.cross_validation import Evaluation

_ENOUGH_SLABS = 5
_REVIEW_SHARES = (0, 0.1, 0.2, 0.3, 0.5)
_SUSPECT_CONFIDENCE = 0.7
_MOST_LISTED = 10


def expected_performance(
    held_out: Evaluation, threshold: float, copies: np.ndarray
) -> ExpectedPerformance:
    """Summarise a cross-validation for the model's card.

    `copies` says for each pair of slabs whether they show the same face.
    """
    measured, confidence, right = held_out.measured, held_out.confidence, held_out.right
    extreme = np.abs(held_out.truth - held_out.predicted) == len(measured.grades) - 1
    return ExpectedPerformance(
        accuracy=held_out.accuracy,
        interval=held_out.interval,
        confusion=held_out.confusion.tolist(),
        chosen=Tradeoff.at(threshold, confidence, right),
        tradeoffs=tradeoffs(held_out, threshold),
        best_to_worst=int(extreme.sum()),
        best_to_worst_unreviewed=int((extreme & (confidence >= threshold)).sum()),
        suspects=_suspects(held_out),
        warnings=[*_warnings(held_out), *_duplicates(measured, copies)],
        unreadable=[str(error) for error in measured.left_out if isinstance(error, ImageError)],
    )


def tradeoffs(held_out: Evaluation, *chosen: float) -> list[Tradeoff]:
    """Errors against review share, at some usual shares and at any `chosen` threshold."""
    confidence, right = held_out.confidence, held_out.right
    thresholds = {threshold_for_review(share, confidence) for share in _REVIEW_SHARES} | {*chosen}
    return [Tradeoff.at(threshold, confidence, right) for threshold in sorted(thresholds)]


def _suspects(held_out: Evaluation) -> list[SuspectLabel]:
    rows = held_out.predictions()
    return [
        SuspectLabel(
            name=r["file"], label=r["truth"], predicted=r["predicted"], confidence=r["confidence"]
        )
        for r in (rows[row] for row in held_out.misgraded()[:_MOST_LISTED])
        if r["confidence"] >= _SUSPECT_CONFIDENCE
    ]


def _warnings(held_out: Evaluation) -> Iterator[str]:
    measured = held_out.measured
    yield from (f"left out {error}" for error in measured.left_out if isinstance(error, BadImage))
    counts = Counter(slab.sample.grade for slab in measured.slabs)
    if few := [f"{g} ({counts[g]})" for g in measured.grades if counts[g] < _ENOUGH_SLABS]:
        yield f"fewer than {_ENOUGH_SLABS} slabs of {', '.join(few)}; add more before trusting it"
    balanced = metrics.balanced_accuracy(held_out.confusion)
    if metrics.interval(balanced, len(measured.slabs))[0] <= 1 / len(measured.grades):
        yield "not clearly better than guessing; add slabs and check their labels"


def _duplicates(measured: FeatureSet, copies: np.ndarray) -> Iterator[str]:
    pairs = np.argwhere(np.triu(copies, k=1))
    for pair in pairs[:_MOST_LISTED]:
        one, other = (measured.slabs[index].sample for index in pair)
        clash = "" if one.grade == other.grade else f", graded {one.grade} and {other.grade}"
        yield f"duplicates: {one.name} and {other.name} show the same face{clash}"
    if len(pairs) > _MOST_LISTED:
        yield f"duplicates: {len(pairs) - _MOST_LISTED} more pairs"
