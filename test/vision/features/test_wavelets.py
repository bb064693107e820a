import json

import numpy as np
import pytest
from support.plenoptic_reference import STORED, plenoptic_statistics, reference_plane

from marble_line.common.images import find_images, read_image
from marble_line.vision.features.colour_spaces import SPACES
from marble_line.vision.features.wavelets import texture_statistics, wavelet_features


def assert_agree(ours, theirs):
    """plenoptic reads its filters from look-up tables, which accounts for the tolerance."""
    assert len(ours) == 710
    for name, value in theirs.items():
        tiny = name.endswith(("variance", "std"))
        assert ours[name] == pytest.approx(value, rel=1e-3, abs=0 if tiny else 1e-3), name
    assert ours.keys() == theirs.keys()


def test_statistics_agree_with_stored_numbers_from_plenoptic():
    assert_agree(texture_statistics(reference_plane()), json.loads(STORED.read_text()))


def test_statistics_agree_with_plenoptic_on_marble(real_data):
    pytest.importorskip("plenoptic", reason="needs the synthesis extra")
    rgb = read_image(find_images(real_data / "ddom")[0])
    plane = SPACES["opponent"].plane(rgb, 0)[:672, :384] / 255
    assert_agree(texture_statistics(plane), plenoptic_statistics(plane))


def test_an_odd_size_is_trimmed_evenly():
    plane = reference_plane()
    framed = np.pad(plane, ((3, 4), (7, 7)), constant_values=1)
    assert texture_statistics(framed) == texture_statistics(plane)


def test_uneven_light_is_not_taken_for_a_vein_along_the_edge():
    even = np.dstack([reference_plane() * 40 + 60] * 3)
    ramp = np.linspace(0, 100, len(even))[:, None, None]
    plain, lit = (wavelet_features(rgb.astype(np.uint8)) for rgb in (even, even + ramp))
    for orientation in range(4):
        name = f"light_dark_s1_o{orientation}_magnitude_std"
        assert lit[name] == pytest.approx(plain[name], rel=0.05)


def test_each_opponent_channel_has_all_710():
    rgb = np.dstack([reference_plane() * 255] * 3).astype(np.uint8)
    features = wavelet_features(rgb)
    assert len(features) == 3 * 710
    assert features["light_dark_variance"] > 10 * features["blue_yellow_variance"]
