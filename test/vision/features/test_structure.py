import cv2
import numpy as np
import pytest
from support.stone_jobs import scaled

from marble_line.sim.rendering.stone import synthetic_slab
from marble_line.vision.features.colour_percentiles import colour_percentiles
from marble_line.vision.features.flat_field import contrast
from marble_line.vision.features.hessian import RESPONSES, grain_direction, responses
from marble_line.vision.features.morphology import top_hat_maps
from marble_line.vision.features.structure import structure_features
from marble_line.vision.orientation import upright


def vein(normal, depth=-0.3):
    y, x = np.mgrid[-48:48, -48:48]
    return np.float32(depth * np.exp(-((x * np.cos(normal) + y * np.sin(normal)) ** 2) / 4))


@pytest.mark.parametrize("grain", [0.0, 0.6, -1.0])
def test_veins_are_told_apart_by_tone_and_by_their_angle_to_the_grain(grain):
    def strongest(plane):
        return RESPONSES[responses(plane, grain, 2)[:10, 4:-4, 4:-4].max(axis=(1, 2)).argmax()]

    assert grain_direction(vein(grain)) == pytest.approx(grain, abs=0.05)
    assert strongest(vein(grain)) == "dark-along"
    assert strongest(vein(grain + np.pi / 2)) == "dark-across"
    assert strongest(vein(grain, depth=0.3)) == "light-along"


def test_a_spot_is_not_a_vein():
    spot = vein(0) * vein(np.pi / 2, depth=1)
    of_spot, of_vein = (
        responses(plane, 0.0, 2)[RESPONSES.index("dark-spot")].max() for plane in (spot, vein(0))
    )
    assert of_spot > 10 * of_vein
    of_spot, of_vein = (
        top_hat_maps(plane, 0.0)["dark-off-grain"].max() for plane in (spot, vein(0))
    )
    assert of_spot > 10 * of_vein


def test_contrast_takes_out_a_lighting_gradient():
    ramp = np.linspace(220, 120, 300).round().astype(np.uint8)[None].repeat(200, axis=0)
    assert np.abs(contrast(ramp)).max() < 0.03


def test_a_dimmer_lamp_changes_only_lightness():
    slab = synthetic_slab("low", (200, 300), 1)
    bright, dim = (
        structure_features(s, s) | colour_percentiles(s) for s in (slab, scaled(slab, 0.8))
    )
    change = {name: abs(dim[name] - bright[name]) for name in bright}
    assert np.median([change[name] for name in change if name.startswith("veins/grey")]) < 0.01
    assert change["hue/blue-yellow.p50"] < 0.01
    assert change["lightness/grey.p50"] == pytest.approx(-np.log(0.8), abs=0.01)


def test_a_speck_that_the_working_copy_loses_is_seen_at_full_resolution():
    slab = synthetic_slab("extra", (600, 900), 0)
    specked = cv2.circle(slab.copy(), (400, 300), 1, (60, 60, 60), -1)
    working = cv2.resize(slab, (150, 100), interpolation=cv2.INTER_AREA)
    clean, marked = (
        structure_features(s, working)["peaks/fine0.dark-spot"] for s in (slab, specked)
    )
    assert marked > clean + 1


@pytest.mark.parametrize("shape", [(120, 190), (333, 333), (401, 250)])
def test_all_eight_poses_give_one_picture(shape):
    slab = synthetic_slab("commercial", shape, 3)
    for face in (slab, slab[::-1]):
        for turns in range(4):
            assert np.array_equal(upright(np.rot90(face, turns).copy()), upright(slab))
