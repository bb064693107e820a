"""A lens as ROS describes it, in a `camera_info.yaml` file or a `CameraInfo` message."""

from dataclasses import dataclass
from typing import Any, Literal

import cv2
import numpy as np
from pydantic import BaseModel, Field, model_validator

from marble_line.common.schema import validate
from marble_line.vision.camera.lens import Lens, Points

#: How many coefficients each of ROS's models has. `plumb_bob` may leave out its last.
_COEFFICIENTS = {"plumb_bob": (4, 5), "rational_polynomial": (8,), "equidistant": (4,)}
_UNTIL_EXACT = (cv2.TERM_CRITERIA_COUNT + cv2.TERM_CRITERIA_EPS, 50, 0.001)


@dataclass(frozen=True)
class CameraInfo:
    """A pinhole camera matrix with one of ROS's distortion models.

    Ideal pixels are square, and as wide as the frame's own are at the optical centre.
    """

    width: int
    height: int
    matrix: tuple[float, ...]  # K, row by row
    model: str
    coefficients: tuple[float, ...]

    #: Models do not name it, since a face is straightened with or without it.
    digest = ""

    @property
    def lens(self) -> "CameraInfo":
        """The lens itself, so that this can stand where a `Calibration` does."""
        return self

    @classmethod
    def from_yaml(cls, content: Any, source: object) -> "CameraInfo":
        """From the keys of a `camera_info.yaml`. Errors name `source`."""
        file = validate(_File, content, source)
        matrix, coefficients = file.camera_matrix.data, file.distortion_coefficients.data
        return cls(file.image_width, file.image_height, matrix, file.distortion_model, coefficients)

    @classmethod
    def from_message(cls, info: Any, source: object) -> "CameraInfo":
        """From a `sensor_msgs/CameraInfo`, for frames that are cropped and binned as it says."""
        roi, binning = info.roi, np.array([max(info.binning_x, 1), max(info.binning_y, 1)])
        matrix = np.array(info.k, np.float64).reshape(3, 3)
        matrix[:2, 2] -= (roi.x_offset, roi.y_offset)
        matrix[:2] /= binning[:, None]
        width, height = ((roi.width or info.width, roi.height or info.height) // binning).tolist()
        content = {
            "image_width": width,
            "image_height": height,
            "camera_matrix": {"data": matrix.ravel().tolist()},
            "distortion_model": info.distortion_model or "plumb_bob",
            "distortion_coefficients": {"data": list(info.d) or [0.0] * 5},
        }
        return cls.from_yaml(content, source)

    @classmethod
    def from_lens(cls, lens: "Lens | CameraInfo", focal_length: float) -> "CameraInfo":
        """Describe a lens as ROS does.

        `focal_length` is in pixels. The camera's tilt is left out.
        """
        if isinstance(lens, CameraInfo):
            return lens
        (x, y), ratio = lens.centre.tolist(), (focal_length / lens.radius) ** 2
        matrix = (focal_length, 0.0, x, 0.0, focal_length, y, 0.0, 0.0, 1.0)
        radial = (lens.radial[0] * ratio, lens.radial[1] * ratio**2)
        return cls(lens.width, lens.height, matrix, "plumb_bob", (*radial, 0.0, 0.0, 0.0))

    def distort(self, ideal: Points) -> Points:
        matrix, coefficients = np.reshape(self.matrix, (3, 3)), np.array(self.coefficients)
        rays = (ideal.reshape(-1, 1, 2) - matrix[:2, 2]) / matrix[0, 0]
        if self.model == "equidistant":
            seen = cv2.fisheye.distortPoints(rays, matrix, coefficients)
        else:
            ahead, still = np.dstack([rays, np.ones(rays.shape[:2])]), np.zeros(3)
            seen = cv2.projectPoints(ahead, still, still, matrix, coefficients)[0]
        return np.asarray(seen, np.float64).reshape(ideal.shape)

    def undistort(self, seen: Points) -> Points:
        matrix, coefficients = np.reshape(self.matrix, (3, 3)), np.array(self.coefficients)
        points, same = np.ascontiguousarray(seen, np.float64).reshape(-1, 1, 2), np.eye(3)
        if self.model == "equidistant":
            rays = cv2.fisheye.undistortPoints(points, matrix, coefficients)
        else:
            rays = cv2.undistortPointsIter(points, matrix, coefficients, same, same, _UNTIL_EXACT)
        return rays.reshape(seen.shape) * matrix[0, 0] + matrix[:2, 2]


class _Matrix(BaseModel, allow_inf_nan=False):
    data: tuple[float, ...]


class _File(BaseModel):
    """The keys that we use. The others describe a rectified picture, which we do not take."""

    image_width: int = Field(gt=0)
    image_height: int = Field(gt=0)
    camera_matrix: _Matrix
    distortion_model: Literal["plumb_bob", "rational_polynomial", "equidistant"] = "plumb_bob"
    distortion_coefficients: _Matrix

    @model_validator(mode="after")
    def _is_a_lens(self) -> "_File":
        matrix, counts = self.camera_matrix.data, _COEFFICIENTS[self.distortion_model]
        if len(matrix) != 9 or min(matrix[0], matrix[4]) <= 0:
            raise ValueError("camera_matrix needs 9 numbers with two focal lengths; calibrate it")
        if len(self.distortion_coefficients.data) not in counts:
            raise ValueError(f"{self.distortion_model} needs {counts[-1]} distortion_coefficients")
        return self
