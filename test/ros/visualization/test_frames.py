import cv2
import numpy as np
import pytest

pytest.importorskip("marble_line_ros.msg", reason="ROS 2 is not installed")

from scipy.spatial.transform import Rotation

from marble_line.bringup.settings import Settings
from marble_line.ros.visualization.frames import OPTICAL_FRAME, fixed_frames
from marble_line.ros.visualization.pictures import camera_info_for, screen_sized_image
from marble_line.sim.rendering.optics import Optics, SlabInView, render
from marble_line.vision.camera.camera_info import CameraInfo
from marble_line.vision.camera.lens import Lens

SETTINGS = Settings()


def pose_of(frame):
    """The 4 x 4 matrix from a frame to `line`."""
    if frame == "line":
        return np.eye(4)
    (found,) = [each for each in fixed_frames(SETTINGS) if each.child_frame_id == frame]
    shift, turn, matrix = found.transform.translation, found.transform.rotation, np.eye(4)
    matrix[:3, :3] = Rotation.from_quat([turn.x, turn.y, turn.z, turn.w]).as_matrix()
    matrix[:3, 3] = shift.x, shift.y, shift.z
    return pose_of(found.header.frame_id) @ matrix


def test_the_belt_the_pick_point_and_each_bay_are_where_the_settings_put_them():
    places = {name: pose_of(name)[:3, 3].tolist() for name in ("belt", "pick_point", "bay_16")}
    assert places == {
        "belt": [0, 0, 0.8],
        "pick_point": [1.85, 0, 0.8],
        "bay_16": [3.85, -1.8, 0.15],
    }


def test_a_point_on_the_belt_projects_to_where_the_picture_shows_it():
    optics = Optics(distortion=0, noise=0, uneven_light=0, grey_patch=False)
    mark = SlabInView(np.full((4, 4, 3), 255, np.uint8), 0.02, 0.02, 0.0, x=0.25, y=0.15)
    frame = render(optics, [mark], 0.0005, np.random.default_rng(0))
    image = screen_sized_image(frame, 0.0)
    info = camera_info_for(image, CameraInfo.from_lens(Lens(1800, 1200), 1.0 / 0.0005))
    assert info.header.frame_id == image.header.frame_id == OPTICAL_FRAME

    point = np.linalg.inv(pose_of(OPTICAL_FRAME)) @ [SETTINGS.layout.camera + 0.25, 0.15, 0.8, 1]
    projected = np.reshape(info.p, (3, 4)) @ point
    shown = np.frombuffer(image.data, np.uint8).reshape(image.height, image.width, 3)[..., 0]
    assert projected[:2] / projected[2] == pytest.approx(
        np.argwhere(shown > 128).mean(0)[::-1], abs=0.6
    )


def test_our_own_lens_is_the_same_lens_in_ros_terms():
    lens, ideal = Lens(1800, 1200, radial=(-0.04, 0.01)), np.array([[40.0, 70.0], [1500.0, 900.0]])
    info = CameraInfo.from_lens(lens, 2000.0)
    matrix, still = np.reshape(info.matrix, (3, 3)), np.zeros(3)
    rays = np.column_stack([ideal, [1, 1]]) @ np.linalg.inv(matrix).T
    seen = cv2.projectPoints(rays, still, still, matrix, np.array(info.coefficients))[0][:, 0]
    assert seen == pytest.approx(lens.distort(ideal))
