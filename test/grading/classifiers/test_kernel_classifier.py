import numpy as np
import pytest
from sklearn.utils.estimator_checks import check_estimator

from marble_line.grading.classifiers.kernel_classifier import WeightedKernelClassifier


def job(counts, seed):
    """Two features tell the grades apart, and 300 do not."""
    rng = np.random.default_rng(seed)
    grades = np.repeat(range(len(counts)), counts)
    features = rng.normal(size=(len(grades), 302))
    features[:, :2] += 3 * np.array([[0, 0], [1, 0], [0, 1]])[grades]
    return features / 2, grades


PARTS = ["signal"] * 2 + ["noise"] * 300


def test_scikit_learn_checks():
    check_estimator(WeightedKernelClassifier(), on_skip=None)


def test_the_part_that_decides_gets_the_weight_and_a_rare_grade_is_found():
    kernel = WeightedKernelClassifier(PARTS).fit(*job([100, 20, 5], 0))
    features, grades = job([100, 100, 100], 1)
    assert dict(zip(kernel.part_names_, kernel.part_weights_, strict=True))["signal"] > 0.8
    assert (kernel.predict(features) == grades)[grades == 2].mean() > 0.7


def test_random_labels_give_no_confidence():
    features, grades = job([30, 30, 30], 0)
    kernel = WeightedKernelClassifier(PARTS).fit(
        features, np.random.default_rng(0).permutation(grades)
    )
    assert kernel.predict_proba(job([50, 50, 50], 1)[0]).max(axis=1).mean() < 0.45


def test_drift_does_not_change_the_scores():
    features, grades = job([30, 30], 0)
    features[:, 2:] += 0.3 * grades[:, None]  # each grade was photographed with its own focus
    drift = np.r_[0, 0, np.full(300, 0.3)][None]
    naive, aware = (
        WeightedKernelClassifier().fit(features, grades, shifts=d) for d in (None, drift)
    )
    slabs = job([50], 1)[0]

    def change(kernel):
        return (kernel.predict_proba(slabs + drift) - kernel.predict_proba(slabs))[:, 1].mean()

    assert change(naive) > 0.3
    assert change(aware) == pytest.approx(0, abs=0.03)


@pytest.mark.parametrize("seed", range(5))
def test_lightness_decides_where_it_is_best_though_other_parts_echo_it(seed):
    rng = np.random.default_rng(seed)
    grades = np.repeat([0, 1], 12)
    features = 2 * grades[:, None] - 1 + rng.normal(size=(24, 3)) * (0.15, 0.6, 0.6)
    kernel = WeightedKernelClassifier(["colour/lightness", "echo", "echo"]).fit(features, grades)
    assert kernel.part_weights_[0] > 0.4
