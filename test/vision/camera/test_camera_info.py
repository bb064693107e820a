"""ROS's description of a lens. The frames here are bent by the formulas in ROS's own messages."""

from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from support.camera_scenes import CREAM, frame_of

from marble_line.common.errors import UsageError
from marble_line.sim.rendering.optics import Optics, SlabInView
from marble_line.vision.acquisition.frame_processor import FrameProcessor
from marble_line.vision.camera.calibration import load_calibration
from marble_line.vision.camera.camera_info import CameraInfo

FILE = """\
image_width: 900
image_height: 600
camera_name: line_camera
camera_matrix:
  rows: 3
  cols: 3
  data: [1000., 0., 430., 0., 1000., 310., 0., 0., 1.]
distortion_model: {model}
distortion_coefficients:
  rows: 1
  cols: 5
  data: {coefficients}
rectification_matrix: {{rows: 3, cols: 3, data: [1, 0, 0, 0, 1, 0, 0, 0, 1]}}
"""
PLUMB_BOB = FILE.format(model="plumb_bob", coefficients=[-0.31, 0.12, 0, 0, 0])

#: For each model: its coefficients, and where a ray at tangent r lands.
MODELS = {
    "plumb_bob": ([-0.31, 0.12, 0, 0, 0], lambda r: r * (1 - 0.31 * r**2 + 0.12 * r**4)),
    "rational_polynomial": (
        [0.1, 0, 0, 0, 0, 0.5, 0, 0],
        lambda r: r * (1 + 0.1 * r**2) / (1 + 0.5 * r**2),
    ),
    "equidistant": ([0.05, 0, 0, 0], lambda r: np.arctan(r) * (1 + 0.05 * np.arctan(r) ** 2)),
}


def loaded(tmp_path, text):
    (tmp_path / "camera_info.yaml").write_text(text)
    return load_calibration(tmp_path / "camera_info.yaml")


@pytest.mark.parametrize("model", MODELS)
def test_the_lens_of_a_file_gives_the_true_size(tmp_path, model):
    coefficients, lands = MODELS[model]
    ideal = frame_of(SlabInView(CREAM, 0.6, 0.4, 0, x=0.05, skew=0.03), optics=Optics(distortion=0))
    y, x = np.indices((600, 900)) - np.array([310, 430])[:, None, None]
    seen, rays = np.hypot(x, y) / 1000 + 1e-9, np.linspace(0, 1, 2000)
    stretch = np.interp(seen, lands(rays), rays) / seen
    places = np.float32(np.dstack([x * stretch + 430, y * stretch + 310]))
    frame = cv2.remap(ideal, places, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)

    lens = loaded(tmp_path, FILE.format(model=model, coefficients=coefficients))
    size = FrameProcessor(lens, None).process(frame, 0.001, 0).size
    assert size.uncertainty < 0.0015
    assert (size.length, size.width, size.squareness) == pytest.approx((0.6, 0.4, 0), abs=0.0007)
    assert FrameProcessor(None, None).process(frame, 0.001, 0, lens).size == size
    assert FrameProcessor(None, None).process(frame, 0.001, 0).size.uncertainty > 0.003


def test_a_frame_of_another_size_is_refused(tmp_path):
    seen = FrameProcessor(loaded(tmp_path, PLUMB_BOB), None).process(
        frame_of(scale=0.002), 0.002, 0
    )
    assert "450x300, but the calibration is for 900x600" in seen.problem


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("plumb_bob", "omni", "distortion_model"),
        ("plumb_bob", "rational_polynomial", "needs 8"),
        ("1000.", "0.", "calibrate it"),
        ("image_width: 900", "", "image_width"),
        ("-0.31", ".nan", "distortion_coefficients"),
        ("-0.31", "-0,31", "needs 5"),
    ],
)
def test_a_bad_file_is_refused(tmp_path, old, new, message):
    with pytest.raises(UsageError, match=f"camera_info.yaml: .*{message}"):
        loaded(tmp_path, PLUMB_BOB.replace(old, new))


def test_a_message_for_a_cropped_and_binned_frame(tmp_path):
    whole = loaded(tmp_path, PLUMB_BOB)
    roi = SimpleNamespace(x_offset=100, y_offset=40, width=600, height=400)
    fields = {"k": whole.matrix, "d": whole.coefficients, "distortion_model": "plumb_bob"}
    message = SimpleNamespace(width=900, height=600, roi=roi, binning_x=2, binning_y=2, **fields)
    part, places = CameraInfo.from_message(message, "topic"), np.array([[10.0, 20.0], [290, 180]])
    assert (part.width, part.height) == (300, 200)
    expected = (whole.undistort(2 * places + (100, 40)) - (100, 40)) / 2
    np.testing.assert_allclose(part.undistort(places), expected, atol=0.01)
