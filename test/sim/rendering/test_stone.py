import numpy as np
import pytest

from marble_line.sim.rendering.stone import GRADES, add_crack, synthetic_slab


@pytest.mark.parametrize("shape", [(1, 1), (30, 61), (400, 300)])
def test_a_seed_repeats_its_slab(shape):
    slab = synthetic_slab("low", shape, 7)
    assert (slab.shape, slab.dtype) == ((*shape, 3), np.uint8)
    assert np.array_equal(slab, synthetic_slab("low", shape, 7))
    assert not np.array_equal(slab, synthetic_slab("low", shape, 8))
    assert add_crack(slab, 0).shape == slab.shape


def test_lower_grades_are_more_marked_and_neighbours_overlap():
    extra, commercial, low = (
        [synthetic_slab(grade, (150, 200), seed)[..., 2].std() for seed in range(40)]
        for grade in GRADES
    )
    assert np.median(extra) < np.median(commercial) < np.median(low)
    assert max(extra) > min(commercial)
    assert max(commercial) > min(low)


def test_a_crack_is_a_thin_dark_line_on_a_copy():
    slab = synthetic_slab("extra", (300, 400), 0)
    darker = slab[..., 1].astype(int) - add_crack(slab, 0)[..., 1]
    assert darker.min() == 0
    assert 100 < (darker > 50).sum() < 800
