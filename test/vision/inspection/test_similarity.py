import cv2
import numpy as np
import pytest
from support.camera_scenes import CREAM, photographed_again, plain

from marble_line.common.images import find_images, read_image
from marble_line.sim.rendering.stone import synthetic_slab
from marble_line.vision.inspection.similarity import CLOSE, distances, signature


def apart(rgb, *others):
    return distances(signature(rgb), [signature(other) for other in others])


def test_turning_mirroring_and_resolution_change_little():
    larger = cv2.resize(CREAM, None, fx=2.5, fy=2.5, interpolation=cv2.INTER_CUBIC)
    assert apart(CREAM, np.rot90(CREAM), CREAM[::-1], larger).max() < CLOSE / 2


def test_a_nearer_shade_ranks_first_and_another_colour_is_not_close():
    tinted = [cv2.subtract(CREAM, (0, step, 2 * step, 0)) for step in (2, 8, 30)]
    near, further, other = apart(CREAM, *tinted)
    assert near < further < CLOSE < other


def test_like_markings_rank_first():
    slabs = [synthetic_slab(grade, (300, 400), n) for grade in ("extra", "low") for n in range(9)]
    found = apart(*slabs)
    assert np.median(found[:8]) < found[8:].min()


@pytest.mark.parametrize("rgb", [plain(0), np.full((3, 700, 3), 255, np.uint8), CREAM[:31, :47]])
def test_any_picture_has_a_signature_of_one_length(rgb):
    assert signature(rgb).shape == signature(CREAM).shape
    assert np.isfinite(signature(rgb)).all()


def test_no_signatures_give_no_distances():
    assert len(distances(signature(CREAM), [])) == 0


def test_a_real_tile_is_found_again_among_the_rest(real_data):
    rng = np.random.default_rng(0)
    stored, again = [], []
    for path in find_images(real_data / "ddom"):
        stored.append(signature(rgb := read_image(path)))
        again.append(signature(photographed_again(rgb, rng)))
    table = np.array([distances(one, stored) for one in again])
    ranks = (table < table.diagonal()[:, None]).sum(axis=1)
    close, cream = np.mean(table.diagonal() < CLOSE), distances(signature(CREAM), stored).min()
    print(f"top 5: {np.mean(ranks < 5):.1%}, first: {np.mean(ranks == 0):.1%}, close: {close:.1%}")
    assert np.mean(ranks < 5) >= 0.9
    assert close > 0.95
    assert cream > CLOSE
