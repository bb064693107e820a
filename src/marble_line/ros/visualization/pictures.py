"""Pictures for rviz and rqt, as standard messages."""

from typing import Any

import cv2
import numpy as np
from sensor_msgs.msg import CameraInfo, Image

from marble_line.ros import convert, images
from marble_line.ros.visualization.frames import OPTICAL_FRAME
from marble_line.vision.camera import camera_info
from marble_line.vision.findings import Pixels

#: Pixels along a picture's longer side. rqt subscribes with best effort, which loses large ones.
PICTURE_SIDE = 960


def screen_sized_image(rgb: Pixels, stamp: float) -> Image:
    """An `Image` of the picture that is small enough for a viewer. `stamp` is in seconds."""
    scale = min(PICTURE_SIDE / max(rgb.shape), 1.0)
    size = [max(1, round(side * scale)) for side in rgb.shape[1::-1]]
    small: Any = cv2.resize(rgb, size, interpolation=cv2.INTER_AREA)
    message = images.to_message(small)
    message.header = convert.header(stamp, OPTICAL_FRAME)
    return message


def camera_info_for(image: Image, lens: camera_info.CameraInfo) -> CameraInfo:
    """The `CameraInfo` of a picture that shows the whole frame of `lens`, at any size."""
    matrix = np.reshape(lens.matrix, (3, 3)).astype(float)
    matrix[:2, 2] += 0.5  # pixels shrink about the picture's corner, not its first pixel's centre
    matrix[:2] *= [[image.width / lens.width], [image.height / lens.height]]
    matrix[:2, 2] -= 0.5
    coefficients = [float(each) for each in lens.coefficients]
    return CameraInfo(
        header=image.header,
        width=image.width,
        height=image.height,
        distortion_model=lens.model,
        d=coefficients + [0.0] * (lens.model == "plumb_bob" and len(coefficients) == 4),
        k=matrix.ravel().tolist(),
        r=np.eye(3).ravel().tolist(),
        p=np.column_stack([matrix, np.zeros(3)]).ravel().tolist(),
    )
