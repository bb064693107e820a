import cv2
import numpy as np
import pytest

from marble_line.vision.features.variogram import variogram_features


def scattered(blur=(1, 1)):
    """The same values every time, put in the order of noise that is blurred so far."""
    noise = np.random.default_rng(0).random((64, 64), np.float32)
    ranks = cv2.blur(noise, blur).argsort(axis=None).argsort()
    return np.sort(noise, axis=None)[ranks].reshape(1, 64, 64)


def test_clumps_and_streaks_are_told_from_an_even_scatter_of_the_same_marks():
    even, clumped, streaked = (
        variogram_features("m", scattered(b), 1) for b in ((1, 1), (7, 7), (15, 1))
    )
    assert even["m.0.step0"] == pytest.approx(np.log(2 / 3), abs=0.1)
    assert clumped["m.0.step0"] < even["m.0.step0"] - 0.8
    assert even["m.0.step0.across"] == pytest.approx(0, abs=0.1)
    assert streaked["m.0.step0.across"] < streaked["m.0.step0.down"] - 2


def test_the_strength_of_the_marks_plays_no_part():
    assert variogram_features("m", 5 * scattered(), 3) == pytest.approx(
        variogram_features("m", scattered(), 3), abs=0.01
    )


@pytest.mark.parametrize("shape", [(1, 1, 1), (2, 1, 9), (1, 8, 8)])
def test_empty_and_tiny_maps_give_numbers(shape):
    features = variogram_features("m", np.zeros(shape, np.float32), 4)
    assert len(features) == shape[0] * 4 * 5
    assert np.isfinite(list(features.values())).all()
