"""`sensor_msgs/Image` to and from RGB arrays: the one place that uses cv_bridge."""

from types import SimpleNamespace
from typing import Any

import numpy as np
from cv_bridge import CvBridge
from sensor_msgs.msg import Image

from marble_line.vision.camera import pixel_formats
from marble_line.vision.findings import Pixels

_BY_CHANNELS = {1: "mono", 3: "rgb", 4: "rgba"}
_BRIDGE = CvBridge()


def to_rgb(message: Any, bits: int = 0) -> Pixels:
    """The pixels of an `Image` or a `CompressedImage`. `bits` is as in the camera's settings."""
    return pixel_formats.to_rgb(message, bits, "devices.camera.bits", _bridged)


def _bridged(rows: np.ndarray, channels: int, depth: int) -> np.ndarray:
    """cv_bridge is right only on packed little-endian rows, so it is given nothing else."""
    height, step = rows.shape
    plain = SimpleNamespace(
        height=height,
        width=step * 8 // (channels * depth),
        encoding=f"{_BY_CHANNELS[channels]}{depth}",
        is_bigendian=0,
        step=step,
        data=rows.data,
    )
    return _BRIDGE.imgmsg_to_cv2(plain)


def to_message(rgb: Pixels) -> Image:
    """Make an `rgb8` message from a height x width x 3 `uint8` array."""
    message = Image(**pixel_formats.rgb8_layout(rgb))
    # Assigning an array to `data` would check it byte by byte.
    message.data.frombytes(np.ascontiguousarray(rgb).data.cast("B"))
    return message
