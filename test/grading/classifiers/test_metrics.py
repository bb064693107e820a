import numpy as np
import pytest

from marble_line.grading.classifiers import confidence, metrics
from marble_line.grading.evaluation import tables

# Martínez-Alajarín et al.: the matrices of Figure 6, then CC and the rows of Table III.
PAPER = {
    "YIQ": (
        [[100, 0, 0], [4, 96, 0], [0.4, 0, 99.6]],
        98.5,
        [[2.2, 0, 100, 97.8, 95.8, 100], [0, 4, 96, 100, 100, 98], [0, 0.4, 99.6, 100, 100, 99.8]],
    ),
    "K-L": (
        [[99.6, 0.4, 0], [2.8, 97.2, 0], [0, 0, 100]],
        98.9,
        [
            [1.4, 0.4, 99.6, 98.6, 97.3, 99.8],
            [0.2, 2.8, 97.2, 99.8, 99.6, 98.6],
            [0, 0, 100, 100, 100, 100],
        ],
    ),
}


@pytest.mark.parametrize("space", PAPER)
def test_figure_6_gives_table_3(space):
    confusion, correct, table = map(np.array, PAPER[space])
    rates = np.column_stack([metrics.rates(confusion)[name] for name in metrics.RATES])
    assert 100 * metrics.accuracy(confusion) == pytest.approx(correct, abs=0.05)
    assert 100 * rates == pytest.approx(table, abs=0.05)


def test_a_grade_that_is_never_given_has_no_predictive_value():
    confusion = np.array([[9, 0], [1, 0]])
    assert np.isnan(metrics.rates(confusion)["PPV"][1])
    assert metrics.balanced_accuracy(confusion) == 0.5


def test_wilson_interval():
    assert metrics.interval(81 / 263, 263) == pytest.approx((0.2553, 0.3662), abs=1e-4)
    assert metrics.interval(1.0, 10) == pytest.approx((0.7225, 1), abs=1e-4)


def test_sharpness_undoes_overconfidence():
    rng = np.random.default_rng(0)
    logits = rng.normal(0, 1.5, (5000, 3))
    grades = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)
    assert confidence.fit_inverse_temperature(4 * logits, grades) == pytest.approx(0.25, rel=0.06)


def test_a_few_right_answers_do_not_give_certainty():
    scores = np.eye(2)[[0, 0, 1, 1]]
    assert confidence.fit_inverse_temperature(scores, np.array([0, 0, 1, 1])) < np.log(0.95 / 0.05)


def test_thresholds_keep_what_was_asked_for():
    sure = np.linspace(0.5, 0.95, 10)
    right = np.array([0, 1, 0, 1, 1, 1, 1, 1, 1, 1], bool)
    by_errors = confidence.Tradeoff.at(confidence.threshold_for_errors(0, sure, right), sure, right)
    assert (by_errors.review_share, by_errors.error_rate) == pytest.approx((0.3, 0))
    by_review = confidence.Tradeoff.at(confidence.threshold_for_review(0.25, sure), sure, right)
    assert (by_review.review_share, by_review.error_rate) == pytest.approx((0.2, 1 / 8))
    assert confidence.threshold_for_errors(0, sure, ~right) is None


def test_no_error_rate_is_claimed_where_every_slab_goes_to_review():
    sure, right = np.array([0.4, 0.45]), np.array([False, True])
    rows = [confidence.Tradeoff.at(threshold, sure, right) for threshold in (0, 0.5)]
    assert tables.tradeoff_table(rows).rows == [["0.0%", "0.0%", "50.0%"], ["50.0%", "100.0%", "-"]]
