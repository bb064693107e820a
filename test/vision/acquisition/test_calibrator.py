import json
from dataclasses import replace

import cv2
import numpy as np
import pytest
from support.camera_scenes import CREAM, HARSH, calibrated, calibration_frames, frame_of, plain

from marble_line.common.errors import UsageError
from marble_line.sim.rendering.optics import GREY_PATCH, Notch, SlabInView
from marble_line.vision.acquisition.calibrator import Board, Photo, calibrate, with_colour
from marble_line.vision.acquisition.frame_processor import FrameProcessor
from marble_line.vision.camera.calibration import Calibration
from marble_line.vision.inspection.shade import delta_e, ground_colour


@pytest.fixture(scope="module")
def calibration():
    return calibrated(HARSH, 0.001)


@pytest.fixture(scope="module")
def photos():
    return {name: Photo(name, rgb) for name, rgb in calibration_frames(HARSH, 0.001).items()}


def seen_through(calibration, slab, optics=HARSH, scale=0.001):
    frame = frame_of(slab, optics=optics, scale=scale)
    return FrameProcessor(calibration, GREY_PATCH).process(frame, 0.5, slab.thickness)


def test_size_within_a_third_of_a_millimetre_and_a_small_chip():
    fine = calibrated(HARSH, 0.0003)
    chip = Notch(-0.21, -0.2002, 0.0015)
    slab = SlabInView(CREAM, 0.5987, 0.4004, 0.03, x=0.04, y=-0.015, skew=-0.04, chips=(chip,))
    seen = seen_through(fine, slab, scale=0.0003)
    assert seen.size.uncertainty < 0.0003
    assert (seen.size.length, seen.size.width, seen.size.squareness) == pytest.approx(
        (0.5987, 0.4004, 0), abs=seen.size.uncertainty
    )
    assert [chip.length for chip in seen.chips] == pytest.approx([0.003], abs=0.0006)


def test_uncalibrated_the_same_lens_is_estimated_and_the_size_is_less_certain():
    seen = seen_through(None, SlabInView(CREAM, 0.6, 0.4))
    error = abs(seen.size.length * 0.001 / 0.5 - 0.6)
    assert error < 0.001 < seen.size.uncertainty * 0.001 / 0.5
    assert seen.chips == ()


def test_a_tilted_camera_is_corrected(photos):
    def tilted(rgb):
        lean = np.array([[1, 0, 0], [0, 1, 0], [2e-5, 3e-5, 1]])
        centre = np.array([[1, 0, 449.5], [0, 1, 299.5], [0, 0, 1]])
        warp = centre @ lean @ np.linalg.inv(centre)
        return cv2.warpPerspective(rgb, warp, (900, 600), borderMode=cv2.BORDER_REPLICATE)

    *boards, white, _ = (Photo(name, tilted(photo.rgb)) for name, photo in photos.items())
    camera = FrameProcessor(calibrate(boards, Board(0.025, 0.005), white, None), None)
    size = camera.process(tilted(frame_of(SlabInView(CREAM, 0.6, 0.4), optics=HARSH)), 0, 0.02).size
    assert (size.length, size.width, size.squareness) == pytest.approx((0.6, 0.4, 0), abs=0.0005)


def test_a_plain_slab_comes_out_even_and_in_its_true_colour(calibration):
    colour = plain((205, 180, 150))
    pixels = seen_through(calibration, SlabInView(colour, 0.6, 0.4, x=0.05)).pixels
    blocks = cv2.resize(pixels, (6, 4), interpolation=cv2.INTER_AREA)
    assert np.abs(blocks - colour.astype(int)).max() <= 1


def test_shade_holds_while_the_lamp_dims_and_yellows(calibration):
    slab, aged = SlabInView(CREAM, 0.6, 0.4), replace(HARSH, lamp_gain=0.8, yellowing=0.2)
    before, after = (seen_through(calibration, slab, optics) for optics in (HARSH, aged))
    assert delta_e(ground_colour(before.pixels), ground_colour(after.pixels)) < 0.5
    assert (before.warning, after.fault) == ("", "")
    assert "dimmer" in after.warning
    uncorrected = FrameProcessor(calibration, None).process(frame_of(slab, optics=aged), 0, 0.02)
    assert delta_e(ground_colour(before.pixels), ground_colour(uncorrected.pixels)) > 3


def test_a_frame_of_another_size_is_refused(calibration):
    seen = seen_through(calibration, SlabInView(CREAM, 0.6, 0.4), scale=0.002)
    assert "450x300, but the calibration is for 900x600" in seen.problem


def test_a_grey_patch_that_the_calibration_never_saw_is_refused(calibration):
    with pytest.raises(UsageError, match="--grey-patch"):
        FrameProcessor(calibration, (0.5, 0.0, 0.6, 0.05))


def test_the_file_keeps_its_digest_however_an_editor_saves_it(calibration, tmp_path):
    path = tmp_path / "camera.json"
    calibration.save(path)
    path.write_text(path.read_text().replace("\n", "\r\n"), encoding="utf-16")
    assert Calibration.load(path) == calibration
    assert Calibration.load(path).digest == calibration.digest
    assert calibration.model_copy(update={"tilt": (0.1, 0.0)}).digest != calibration.digest


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda text: text[:200], "not a whole calibration"),
        (lambda text: "[]", "not a whole calibration"),
        (lambda text: json.dumps(json.loads(text) | {"version": 2}), "version 2.*upgrade"),
        (lambda text: json.dumps(json.loads(text) | {"metres_per_pixel": 0}), "metres_per_pixel"),
    ],
)
def test_a_bad_file_is_refused(calibration, tmp_path, spoil, message):
    path = tmp_path / "camera.json"
    calibration.save(path)
    path.write_text(spoil(path.read_text()))
    with pytest.raises(UsageError, match=message):
        Calibration.load(path)


def buckled(rgb):
    y, x = np.indices(rgb.shape[:2], np.float32)
    return cv2.remap(rgb, x + 4 * np.sin(y / 50), y, cv2.INTER_LINEAR)


@pytest.mark.parametrize(
    ("name", "spoil", "message"),
    [
        ("board-1", lambda rgb: frame_of(), "no checkerboard"),
        ("board-1", lambda rgb: rgb[:500], "whole frames"),
        ("board-1", buckled, "flat"),
        ("white", lambda rgb: frame_of(), "no large white slab"),
        ("white", lambda rgb: cv2.add(rgb, rgb), "clipped"),
        ("white", lambda rgb: np.vstack([rgb[:50] // 9, rgb[50:]]), "grey patch"),
    ],
)
def test_an_unusable_photo_is_named(photos, name, spoil, message):
    photos = photos | {name: Photo(name, spoil(photos[name].rgb))}
    with pytest.raises(UsageError, match=f"{name}: .*{message}"):
        calibrate([photos["board-1"]], Board(0.025), photos["white"], GREY_PATCH)


def test_a_reference_far_from_its_stated_colour_is_refused(calibration, photos):
    with pytest.raises(UsageError, match="far from"):
        with_colour(calibration, photos["reference"], (20, 0, 0))
