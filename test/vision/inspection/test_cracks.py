import cv2
import numpy as np
import pytest
from PIL import Image
from support.camera_scenes import CREAM, frame_of, plain

from marble_line.common.images import find_images, read_image
from marble_line.sim.rendering.optics import Notch, SlabInView
from marble_line.sim.rendering.stone import GRADES, add_crack, synthetic_slab
from marble_line.vision.inspection import crack_network
from marble_line.vision.inspection.crack_network import crack_logits
from marble_line.vision.inspection.cracks import find_cracks
from marble_line.vision.inspection.inspector import inspect, inspect_photo
from marble_line.vision.segmentation.finder import cut_out


def test_a_crack_has_its_length_place_and_mask():
    corners = np.array([[100, 80], [220, 150], [260, 300]])
    rgb = cv2.polylines(CREAM[:397, :599].copy(), [corners], False, (80, 75, 70), 1, cv2.LINE_AA)
    (crack,), mask = find_cracks(rgb, 0.0005)
    assert crack.length_pixels == pytest.approx(294, rel=0.05)
    assert crack.length == crack.length_pixels * 0.0005
    assert (crack.x, crack.y) == pytest.approx((222, 158), abs=20)
    assert mask.shape == rgb.shape[:2]
    assert mask[rgb[..., 0] < 110].mean() > 0.9
    assert mask.sum() < 10 * 294


@pytest.mark.parametrize(("scale", "slabs"), [(0.001, 18), (0.0004, 3)])
def test_through_the_camera_cracks_are_found_and_veins_are_not(scale, slabs):
    for seed in range(slabs):
        face = synthetic_slab(GRADES[seed % 3], (300, 400), seed)
        sound, cracked = (
            cut_out(frame_of(SlabInView(rgb, 0.4, 0.3, skew=0.02), scale=scale))
            for rgb in (face, add_crack(face, seed))
        )
        assert find_cracks(sound)[0] == ()
        assert len(find_cracks(cracked)[0]) == 1


@pytest.mark.parametrize("rgb", [plain(0), np.full((3, 700, 3), 255, np.uint8), CREAM[:31, :47]])
def test_odd_pictures_have_no_cracks(rgb):
    found, mask = find_cracks(rgb)
    assert (found, mask.shape, mask.any()) == ((), rgb.shape[:2], False)


def test_tiling_a_large_photo_leaves_no_seam(monkeypatch):
    rgb = add_crack(CREAM, 2)
    whole = crack_logits(rgb)
    monkeypatch.setattr(crack_network, "TILE", 160)
    assert np.abs(crack_logits(rgb) - whole).max() < 0.05


@pytest.mark.parametrize(("name", "least"), [("mcs", 0.55), ("mcs2", 0.35)])
def test_the_shipped_model_still_finds_the_cracks_that_taught_it(real_data, name, least):
    """This guards the run-time code. `tools/cracks/train.py measure` gives the held-out figures."""
    both = either = 0
    for path in find_images(real_data / f"cracks-{name}/images"):
        truth = np.asarray(Image.open(path.parents[1] / f"masks/{path.stem}.png")) > 0
        _, found = find_cracks(read_image(path))
        both, either = both + (found & truth).sum(), either + (found | truth).sum()
    assert both / either > least


def test_a_second_look_puts_every_pose_back_where_it_belongs():
    rgb = add_crack(CREAM[:201, :333], 2)
    first = crack_logits(rgb)
    second = crack_network.augmented_logits(rgb, first, crack_network.SHIPPED)
    assert not np.array_equal(first, second)
    assert (second[first > 2] > 0).mean() > 0.95


@pytest.mark.parametrize("colour", [(215, 190, 110), (190, 140, 90), (170, 170, 165)])
def test_a_stain_is_no_crack(colour):
    blot = cv2.ellipse(np.zeros(CREAM.shape[:2], np.float32), ((300, 200), (110, 50), 20), 1, -1)
    blot = cv2.GaussianBlur(blot, (0, 0), 6)[..., None]
    assert find_cracks(np.uint8(CREAM + blot * (np.array(colour) - CREAM)))[0] == ()


@pytest.mark.parametrize(("change", "count"), [(-130, 1), (-45, 1), (-18, 0), (18, 0)])
def test_a_dead_straight_line_is_a_saw_mark_unless_it_is_dark(change, count):
    line = cv2.line(np.zeros(CREAM.shape[:2], np.uint8), (40, 30), (560, 350), 255, 1, cv2.LINE_AA)
    rgb = np.clip(CREAM + line[..., None] / 255 * change, 0, 255).astype(np.uint8)
    assert len(find_cracks(rgb)[0]) == count


def test_a_short_crack_that_gapes_is_found():
    corners = np.array([[200, 200], [218, 207], [231, 203], [255, 215]])
    rgb = cv2.polylines(CREAM.copy(), [corners], False, (80, 75, 70), 1, cv2.LINE_AA)
    assert len(find_cracks(rgb)[0]) == 1


@pytest.mark.parametrize("scale", [0.001, 0.0004])
@pytest.mark.parametrize(
    "notch", [Notch(0.08, 0.15, 0.008), Notch(0, 0.15, 0.02), Notch(0.2, 0.15, 0.025)]
)
def test_a_chip_is_not_also_a_crack(notch, scale):
    slab = SlabInView(synthetic_slab("extra", (300, 400), 0), 0.4, 0.3, chips=(notch,))
    found = inspect_photo(frame_of(slab, scale=scale), scale)
    assert (len(found.chips), found.face.cracks) == (1, ())


@pytest.mark.parametrize("ground", [CREAM, np.full_like(CREAM, 140)], ids=["marble", "ceramic"])
@pytest.mark.parametrize("axes", [(5, 5), (9, 7), (14, 14), (22, 10), (30, 26), (50, 40)])
def test_a_speck_is_no_crack(ground, axes):
    rgb = ground.copy()
    for number, level in enumerate((15, 45, 80)):
        cv2.ellipse(
            rgb, ((120 + 170 * number, 200), axes, 50 * number), (level,) * 3, -1, cv2.LINE_AA
        )
    assert find_cracks(cv2.GaussianBlur(rgb, (0, 0), 0.8))[0] == ()


def test_a_dark_bevel_is_no_crack_but_a_crack_beside_it_is():
    bevelled = cv2.line(CREAM.copy(), (0, 3), (599, 4), (90, 85, 80), 2)
    assert find_cracks(bevelled)[0]
    assert inspect(bevelled).cracks == ()
    assert len(inspect(add_crack(bevelled, 1)).cracks) == 1
