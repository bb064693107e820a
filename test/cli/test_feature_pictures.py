from importlib.util import find_spec

import numpy as np
import pytest
from support.plenoptic_reference import reference_plane

from marble_line.common.images import read_image, write_image
from marble_line.vision.drawing.veins import vein_overlay
from marble_line.vision.features.wavelets import texture_statistics

HAS_PLENOPTIC = find_spec("plenoptic") is not None


@pytest.fixture
def photo(tmp_path):
    plane = reference_plane()[:128, :128, None]
    write_image(tmp_path / "slab.png", (plane * [120, 110, 90] + 110).astype(np.uint8))
    return tmp_path / "slab.png"


def test_veins_writes_the_overlay(marble_line, photo, tmp_path):
    assert marble_line("veins", photo, "-o", tmp_path / "veins.png").returncode == 0
    overlay = read_image(tmp_path / "veins.png")
    np.testing.assert_array_equal(overlay, vein_overlay(read_image(photo)))


def test_the_photo_is_never_overwritten(marble_line, photo):
    before = photo.read_bytes()
    run = marble_line("veins", photo, "-o", photo)
    assert (run.returncode, photo.read_bytes()) == (2, before)
    assert "overwrite" in run.stderr


@pytest.mark.skipif(HAS_PLENOPTIC, reason="needs an install without the synthesis extra")
def test_synthesize_names_its_extra(marble_line, photo, tmp_path):
    run = marble_line("synthesize", photo, "-o", tmp_path / "pair.png")
    assert run.returncode == 2 and "'synthesis' extra" in run.stderr


@pytest.mark.skipif(not HAS_PLENOPTIC, reason="needs the synthesis extra")
def test_a_synthesis_has_the_statistics_but_not_the_pixels(marble_line, photo, tmp_path):
    run = marble_line("synthesize", photo, "-o", tmp_path / "pair.png", "--steps", 10)
    assert run.returncode == 0, run.stderr
    original, grown = np.hsplit(read_image(tmp_path / "pair.png")[..., 1] / 255, 2)
    shuffled = np.random.default_rng(0).permutation(original.ravel()).reshape(original.shape)
    goal, ours, chance = (
        np.array(list(texture_statistics(plane).values())) for plane in (original, grown, shuffled)
    )
    assert np.abs(ours - goal).mean() < 0.3 * np.abs(chance - goal).mean()
    assert abs(np.corrcoef(original.ravel(), grown.ravel())[0, 1]) < 0.5
