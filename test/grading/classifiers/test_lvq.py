import numpy as np
from sklearn.utils.estimator_checks import parametrize_with_checks

from marble_line.grading.classifiers.lvq import LVQ


@parametrize_with_checks([LVQ()])
def test_estimator_checks(estimator, check):
    check(estimator)


def test_a_grade_with_two_looks_gets_prototypes_for_both():
    centres = np.array([[-4, -4], [4, 4], [-4, 4], [4, -4]])
    looks = np.arange(200) % 4
    slabs = centres[looks] + np.random.default_rng(0).normal(size=(200, 2))
    lvq = LVQ().fit(slabs, np.where(looks < 2, "extra", "low"))
    assert list(lvq.predict(centres)) == ["extra", "extra", "low", "low"]
    assert lvq.predict_proba(centres).max(axis=1).min() > 0.95


def test_grades_that_cannot_be_told_apart_get_even_scores():
    slabs = np.random.default_rng(0).normal(size=(600, 3))
    lvq = LVQ().fit(slabs[:400], np.arange(400) % 2)
    assert lvq.predict_proba(slabs[400:]).max(axis=1).mean() < 0.6


def test_one_slab_of_a_grade_is_enough():
    lvq = LVQ().fit([[0.0], [0.1], [5.0]], ["A", "A", "B"])
    assert list(lvq.predict([[0.2], [4.0]])) == ["A", "B"]
