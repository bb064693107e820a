import cv2
import numpy as np
import pytest
from scipy import ndimage
from skimage.measure import regionprops

from marble_line.vision.drawing.veins import DARK_VEIN, LIGHT_VEIN, SPOT, vein_overlay
from marble_line.vision.features.blobs import CORE, blob_features, find_blobs, granulometry, reliefs
from marble_line.vision.features.scale_space import SIGMAS, covers, responses, sharpened_image


def grain(strength=2.0):
    return np.random.default_rng(0).normal(150, strength, (201, 255)).astype(np.float32)


def as_rgb(plane):
    return np.dstack([np.rint(plane).astype(np.uint8)] * 3)


def test_responses_agree_with_scipys_laplacian_of_gaussian():
    plane = sum(sigma * ndimage.gaussian_filter(grain(30) - 150, sigma) for sigma in SIGMAS)
    for sigma, response in zip(SIGMAS, responses(plane), strict=True):
        exact = -(sigma**2) * ndimage.gaussian_laplace(plane, sigma, mode="mirror", truncate=6)
        assert (response - exact)[48:-48, 48:-48].std() < 0.02 * exact.std(), sigma


@pytest.mark.parametrize("sigma", SIGMAS)
@pytest.mark.parametrize("contrast", [-60, 60])
def test_a_disc_is_found_at_its_scale_place_and_strength(sigma, contrast):
    y, x = np.indices((201, 255))
    disc = np.clip(sigma * 2**0.5 + 0.5 - np.hypot(y - 99, x - 131), 0, 1)
    plane = (150 + contrast * disc).astype(np.float32)
    stack = np.array(list(responses(plane))) / contrast
    scale, *place = np.unravel_index(stack.argmax(), stack.shape)
    assert SIGMAS[scale] == sigma
    np.testing.assert_allclose(place, (99, 131), atol=1)
    top, bottom = covers(plane)
    strongest = top if contrast > 0 else bottom
    assert strongest[99, 131] == pytest.approx(contrast * 2 / np.e, rel=0.15)


def test_sharpening_flattens_uneven_light():
    ramp = np.tile(np.linspace(100, 200, 400, dtype=np.float32), (150, 1))
    assert np.abs(sharpened_image(ramp)[:, 80:-80]).max() < 0.05


def test_the_threshold_follows_the_grain_and_not_the_veins():
    plain = reliefs(grain(3))[2]
    assert reliefs(grain(9))[2] == pytest.approx(3 * plain, rel=0.01)
    assert reliefs(cv2.line(grain(3), (20, 20), (60, 50), 100, 2))[2] < 1.25 * plain


def test_a_dark_spot_has_no_light_halo():
    plane = cv2.circle(np.full((201, 255), 150, np.float32), (120, 100), 10, 90, -1)
    dark, light, strength = reliefs(plane)
    assert sharpened_image(plane).max() > CORE * strength
    assert find_blobs(dark, strength).area == pytest.approx([np.pi * 10**2], rel=0.05)
    assert not len(find_blobs(light, strength).area)


def test_a_vein_is_followed_where_it_fades_but_a_faint_one_is_not_begun():
    relief = np.zeros((20, 60), np.float32)
    relief[5], relief[15], relief[5, 3] = 2, 2, 4
    assert find_blobs(relief, grain=1).area.tolist() == [60]


def test_blob_shapes_agree_with_scikit_image():
    blobs = find_blobs(10.0 * (ndimage.gaussian_filter(grain(), (1, 3)) > 150.4), grain=1)
    regions = [region for region in regionprops(blobs.labels) if region.area >= 5]
    assert len(regions) > 20
    np.testing.assert_array_equal(blobs.area, [region.area for region in regions])
    np.testing.assert_allclose(blobs.major_axis, [region.axis_major_length for region in regions])
    np.testing.assert_allclose(blobs.eccentricity, [r.eccentricity for r in regions], atol=1e-5)


def test_granulometry_sorts_mass_by_size():
    relief = np.zeros((100, 100), np.float32)
    relief[10:14, 10:14], relief[40:60, 40:60] = 50, 10
    assert granulometry(relief) == pytest.approx([0, 0.08, 0, 0, 0.4])


def test_a_dark_vein_shows_in_the_dark_features():
    plain = blob_features(as_rgb(grain()))
    veined = blob_features(as_rgb(cv2.line(grain(), (50, 100), (200, 100), 125, 2)))
    assert plain["light_dark_dark_max_major_axis"] < 20
    # The ellipse with the moments of a line is longer than it by 2 / sqrt(3).
    assert veined["light_dark_dark_max_major_axis"] == pytest.approx(150 * 2 / 3**0.5, rel=0.15)


def test_the_overlay_tells_veins_from_spots():
    plane = cv2.line(grain(4), (20, 30), (230, 30), 110, 2)
    plane = cv2.circle(cv2.line(plane, (20, 170), (230, 170), 190, 2), (120, 100), 5, 110, -1)
    rgb = as_rgb(plane)
    overlay = vein_overlay(rgb)
    for y, colour in (30, DARK_VEIN), (100, SPOT), (170, LIGHT_VEIN):
        np.testing.assert_allclose(overlay[y, 120], (rgb[y, 120] + np.array(colour)) / 2, atol=12)
    assert (overlay == rgb).all(axis=2).mean() > 0.6
