from itertools import product

import numpy as np
import pytest

from marble_line.vision.features.colour_spaces import SPACES

CORNERS = np.array([list(product((0, 255), repeat=3))], np.uint8)
COLOURS = np.random.default_rng(0).integers(0, 256, (40, 101, 3), dtype=np.uint8)


def planes(rgb, name):
    return np.dstack([SPACES[name].plane(rgb, channel) for channel in range(3)])


@pytest.mark.parametrize("name", SPACES)
def test_the_full_possible_range_becomes_0_to_255(name):
    matrix = SPACES[name].matrix
    extremes = CORNERS[0] @ matrix.T
    exact = 255 * (COLOURS @ matrix.T - extremes.min(axis=0)) / np.ptp(extremes, axis=0)
    assert np.abs(planes(COLOURS, name) - exact).max() < 0.501
    assert planes(CORNERS, name)[0].min(axis=0).tolist() == [0, 0, 0]
    assert planes(CORNERS, name)[0].max(axis=0).tolist() == [255, 255, 255]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("rgb", [200, 100, 50]),
        ("xyz", [152, 124, 53]),
        ("yiq", [124, 191, 133]),
        ("kl", [117, 203, 115]),
    ],
)
def test_a_colour_worked_out_from_the_papers_equations(name, expected):
    assert planes(np.array([[[200, 100, 50]]], np.uint8), name)[0, 0].tolist() == expected


def test_exact_halves_all_round_up():
    red, _, blue = np.moveaxis(COLOURS.astype(int), 2, 0)
    np.testing.assert_array_equal(SPACES["kl"].plane(COLOURS, 1), (red - blue + 256) // 2)


def test_opponent_colour_is_coarser_than_light():
    shapes = [SPACES["opponent"].finest_scale(COLOURS, channel).shape for channel in range(3)]
    assert shapes == [(40, 101), (20, 51), (10, 26)]


def test_views_work_and_stay_writable():
    np.testing.assert_array_equal(
        planes(COLOURS[::-2, 3:], "yiq"), planes(COLOURS, "yiq")[::-2, 3:]
    )
    assert COLOURS.flags.writeable


@pytest.mark.parametrize("wrong", [COLOURS / 255, COLOURS[..., 0], COLOURS[:0]])
def test_other_arrays_are_refused(wrong):
    with pytest.raises(ValueError, match="uint8"):
        SPACES["kl"].plane(wrong, 0)
