from dataclasses import replace
from typing import get_args

import cv2
import numpy as np
import pytest
from support.camera_scenes import CREAM, frame_of, plain

from marble_line.common.images import find_images, read_image
from marble_line.records.lamp_reference import LampFile
from marble_line.sim.rendering.grounds import Ground
from marble_line.sim.rendering.optics import GREY_PATCH, Notch, Optics, SlabInView
from marble_line.sim.rendering.stone import add_crack, synthetic_slab
from marble_line.vision.acquisition.frame_processor import FrameProcessor
from marble_line.vision.inspection.shade import delta_e, ground_colour
from marble_line.vision.segmentation.gaps import marked_gaps

FORMATS = [(0.3, 0.3), (0.4, 0.3), (0.6, 0.3), (0.6, 0.4)]
SLAB = SlabInView(CREAM, 0.6, 0.4, x=0.02, y=0.012, skew=0.025)


def capture(frame, scale=0.001, thickness=0.02):
    return FrameProcessor(None, None).process(frame, scale, thickness)


def somewhere(rng, face):
    length, width = FORMATS[rng.integers(4)]
    x, y, skew = rng.uniform(-1, 1, 3) * (0.05, 0.02, 0.05)
    slab = SlabInView(face, length, width, 0.02, x, y, skew)
    away = length / 2 + 0.1 + 0.15 + 0.02
    return slab, *(SlabInView(face, 0.3, 0.3, x=x + side * away) for side in (-1, 1))


def test_size_and_pose_among_neighbours():
    rng = np.random.default_rng(0)
    for seed in range(16):
        slab, *neighbours = somewhere(rng, synthetic_slab("low", (400, 600), seed))
        seen = capture(frame_of(slab, *neighbours, seed=seed))
        assert (seen.problem, seen.warning, seen.fault, seen.chips) == ("", "", "", ())
        assert seen.size.uncertainty < 0.001
        assert seen.size.length == pytest.approx(slab.length, abs=seen.size.uncertainty)
        assert seen.size.width == pytest.approx(slab.width, abs=seen.size.uncertainty)
        assert seen.size.squareness < seen.size.uncertainty
        assert (seen.lateral, seen.skew) == pytest.approx((slab.y, slab.skew), abs=0.0005)
        assert seen.pixels.shape[1] * seen.metres_per_pixel == pytest.approx(slab.length, abs=0.003)


def test_tiny_frames_raise_no_false_alarm():
    rng = np.random.default_rng(0)
    optics = Optics(noise=0, grey_patch=False)
    for _ in range(500):
        slab, *neighbours = somewhere(rng, plain(rng.integers(60, 250, 3)))
        seen = capture(frame_of(slab, *neighbours, optics=optics, scale=0.01), scale=0.01)
        assert (seen.problem, seen.warning, seen.fault, seen.chips) == ("", "", "", ())
        assert (seen.size.length, seen.size.width) == pytest.approx(
            (slab.length, slab.width), abs=0.003
        )


def test_real_tiles_raise_no_false_alarm(real_data):
    for path in find_images(real_data / "ddom")[::5]:
        seen = capture(frame_of(SlabInView(np.rot90(read_image(path)).copy(), 0.7, 0.4, skew=0.02)))
        assert (seen.problem, seen.warning, seen.fault, seen.chips) == ("", "", "", ()), path


def test_thickness_and_camera_height_set_the_scale_on_the_face():
    frame = frame_of(replace(SLAB, thickness=0.05), optics=Optics(camera_height=0.8))
    seen = FrameProcessor(None, None, camera_height=0.8).process(frame, 0.001, 0.05)
    assert seen.size.length == pytest.approx(0.6, abs=0.001)


def test_a_slab_out_of_square():
    frame = frame_of(SlabInView(CREAM, 0.6, 0.4, 0))
    sheared = np.stack([np.roll(row, y // 50, axis=0) for y, row in enumerate(frame)])
    assert capture(sheared, thickness=0).size.squareness == pytest.approx(0.008, abs=0.0005)


def test_a_chip_and_a_broken_corner_are_placed_and_leave_the_size_alone():
    chips = (Notch(0.1, 0.2, 0.004), Notch(-0.3, -0.2, 0.06))
    seen = capture(frame_of(replace(SLAB, chips=chips)))
    corner, chip = seen.chips
    rows, columns, _ = seen.pixels.shape
    assert (corner.corner, chip.corner) == (True, False)
    assert (corner.x / columns, corner.y / rows) == pytest.approx((0.05, 0.93), abs=0.01)
    assert (chip.x / columns, chip.y / rows) == pytest.approx((2 / 3, 0), abs=0.01)
    assert (chip.length, chip.depth) == pytest.approx((0.008, 0.004), abs=0.002)
    assert seen.size.length == pytest.approx(0.6, abs=0.001)


def test_a_broken_slab_is_a_defect_and_not_a_bad_frame():
    frame = frame_of(replace(SLAB, chips=(Notch(0.3, 0.2, 0.25),)), optics=Optics(lamp_gain=0.9))
    camera = FrameProcessor(None, GREY_PATCH)
    camera.process(frame_of(SLAB), 0.001, 0.02)
    seen = camera.process(frame, 0.001, 0.02)
    (corner,) = seen.chips
    assert (seen.problem, corner.corner) == ("", True)
    assert (corner.length, corner.depth) == pytest.approx((0.25, 0.25), abs=0.01)
    assert (seen.size.length, seen.size.width) == pytest.approx((0.6, 0.4), abs=0.002)
    assert marked_gaps(seen.pixels).mean() / 255 == pytest.approx(0.21, abs=0.015)


@pytest.mark.parametrize("ground", get_args(Ground))
def test_every_ground_with_a_wide_lens_shadows_side_faces_and_glare(ground):
    troubles = {"distortion": -0.4, "shadow": 0.6, "side_faces": True, "glare": 0.1}
    optics, camera = Optics(ground=ground, **troubles), FrameProcessor(None, None)
    camera.learn_empty_belt(frame_of(optics=optics))
    slab = SlabInView(CREAM, 0.3, 0.3, x=0.04, y=0.01, skew=0.03)
    seen = camera.process(frame_of(slab, optics=replace(optics, travel=1.3)), 0.001, 0.02)
    assert (seen.problem, seen.warning, seen.fault, seen.chips) == ("", "", "", ())
    assert seen.size.uncertainty < 0.008
    assert (seen.size.length, seen.size.width) == pytest.approx(
        (0.3, 0.3), abs=seen.size.uncertainty
    )


def test_a_frame_with_a_slab_is_not_taken_for_the_empty_belt():
    camera = FrameProcessor(None, None)
    camera.learn_empty_belt(frame := frame_of(SLAB))
    assert camera.process(frame, 0.001, 0.02).size == capture(frame).size


def narrowed(frame):
    """As by a tilted camera, or by a saw that was askew."""
    corners = np.float32([[0, 0], [900, 0], [900, 600], [0, 600]])
    lean = cv2.getPerspectiveTransform(
        corners, corners + np.float32([[0, 0], [-20, 0], [0, 0], [0, 0]])
    )
    return cv2.warpPerspective(frame, lean, (900, 600), borderMode=cv2.BORDER_REPLICATE)


@pytest.mark.parametrize("tilted", [True, False])
def test_earlier_slabs_tell_a_tilted_camera_from_a_slab_out_of_square(tilted):
    camera, frame = FrameProcessor(None, None), frame_of(SLAB)
    first = camera.process(narrowed(frame), 0.001, 0.02).size
    assert 0.005 < first.squareness < first.uncertainty
    for _ in range(5):
        camera.process(narrowed(frame) if tilted else frame, 0.001, 0.02)
    later = camera.process(narrowed(frame), 0.001, 0.02).size
    assert (later.squareness < later.uncertainty) == tilted


def test_a_crack_is_neither_a_chip_nor_a_joint():
    for seed in range(8):
        seen = capture(frame_of(replace(SLAB, face=add_crack(CREAM, seed))))
        assert (seen.problem, seen.chips) == ("", ())


def without_rows(rows, level=0):
    frame = frame_of(SLAB)
    frame[rows] = level
    return frame


def touching(gap, second_skew=0.0, second_width=0.3):
    first = SlabInView(CREAM, 0.3, 0.3, x=-0.12)
    return frame_of(first, SlabInView(CREAM, 0.3, second_width, x=0.18 + gap, skew=second_skew))


@pytest.mark.parametrize(
    ("frame", "cause"),
    [
        (lambda: np.zeros((600, 900, 3), np.uint8), "black"),
        (lambda: np.zeros((0, 0, 3), np.uint8), "empty"),
        (lambda: np.full((600, 900, 3), 255, np.uint8), "no slab"),
        (frame_of, "no slab"),
        (lambda: without_rows(np.s_[400:]), "lost"),
        (lambda: without_rows(np.s_[200:203]), "lost"),
        (lambda: without_rows(np.s_[400:], 128), "lost"),
        (lambda: frame_of(SLAB)[:400], "cut by"),
        (lambda: frame_of(replace(SLAB, x=0.16)), "cut by"),
        (lambda: frame_of(replace(SLAB, y=0.09, skew=0.05)), "cut by"),
        (lambda: frame_of(SlabInView(CREAM, 0.3, 0.3, x=0.22)), "centre"),
        (lambda: touching(0.0005), "joint"),
        (lambda: touching(0.008), "joint"),
        (lambda: touching(0.003, second_skew=0.02), "joint"),
        (lambda: touching(0.001, second_width=0.4), "joint"),
    ],
)
def test_a_bad_frame_names_its_problem(frame, cause):
    seen = capture(frame())
    assert seen.pixels is None
    assert cause in seen.problem


def test_a_belt_that_is_pure_black_is_not_lost_rows():
    frame = frame_of(SLAB)
    frame[frame < 40] = 0
    assert capture(frame).size.length == pytest.approx(0.6, abs=0.001)


@pytest.mark.parametrize(
    ("dirt", "warns", "holds"), [(0.7, 0, 0), (1.5, 1, 0), (2.5, 0, 1), (8, 0, 1)]
)
def test_a_dirty_lens_warns_and_then_holds(dirt, warns, holds):
    seen = capture(frame_of(SLAB, optics=Optics(dirt=dirt)))
    assert ("lens" in seen.warning, "lens" in seen.fault) == (warns, holds)
    assert (seen.pixels is None) == holds


def test_clipping_holds_the_line():
    seen = capture(frame_of(SLAB, optics=Optics(lamp_gain=2.4)))
    assert "clipped" in seen.fault
    assert seen.pixels is None


def test_an_ageing_lamp_is_corrected_then_warns_then_holds():
    camera = FrameProcessor(None, GREY_PATCH)
    new, fair, old, spent, dead = (
        camera.process(frame_of(SLAB, optics=Optics(lamp_gain=gain)), 0.001, 0.02)
        for gain in (1.0, 0.9, 0.75, 0.6, 0.4)
    )
    assert (fair.warning, fair.fault, old.fault) == ("", "", "")
    assert "25% dimmer" in old.warning
    assert "replace" in spent.fault
    for seen in (fair, old, spent):
        assert delta_e(ground_colour(seen.pixels), ground_colour(new.pixels)) < 0.5
    assert dead.pixels is None
    assert dead.fault


def test_the_lamp_is_compared_with_how_it_was_before_a_restart(tmp_path):
    def after_a_restart(gain, patch=GREY_PATCH):
        camera = FrameProcessor(None, patch, lamp_store=LampFile(tmp_path))
        return camera.process(frame_of(SLAB, optics=Optics(lamp_gain=gain)), 0.001, 0.02)

    assert after_a_restart(1.0).warning == ""
    assert "25% dimmer" in after_a_restart(0.75).warning
    assert "lamp.json" in after_a_restart(0.6).fault
    assert after_a_restart(0.75, (0.03, 0.01, 0.08, 0.05)).warning == ""  # the patch has moved


def test_a_hidden_grey_patch_holds_the_line():
    frame = frame_of(SLAB, optics=Optics(grey_patch=False))
    seen = FrameProcessor(None, GREY_PATCH).process(frame, 0.001, 0.02)
    assert "grey patch" in seen.fault
    assert seen.pixels is None
