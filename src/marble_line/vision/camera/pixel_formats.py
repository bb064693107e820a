"""The pixels of a `sensor_msgs/Image`, in any of the encodings that cameras send."""

from collections.abc import Callable
from typing import Any

import cv2
import numpy as np

from marble_line.common.images import ImageError
from marble_line.vision.findings import Pixels

# ROS names a Bayer pattern by its first two rows; OpenCV, by its second row from the second pixel.
_LAYOUTS: dict[str, tuple[int, int | None]] = {
    "rgb": (3, None),
    "bgr": (3, cv2.COLOR_BGR2RGB),
    "rgba": (4, cv2.COLOR_RGBA2RGB),
    "bgra": (4, cv2.COLOR_BGRA2RGB),
    "mono": (1, cv2.COLOR_GRAY2RGB),
    "bayer_rggb": (1, cv2.COLOR_BayerBG2RGB),
    "bayer_bggr": (1, cv2.COLOR_BayerRG2RGB),
    "bayer_gbrg": (1, cv2.COLOR_BayerGR2RGB),
    "bayer_grbg": (1, cv2.COLOR_BayerGB2RGB),
}
_ENCODINGS = {
    f"{name}{bits}": (name, bits, *layout) for name, layout in _LAYOUTS.items() for bits in (8, 16)
}
_RGB8: dict[str, Any] = {"encoding": "rgb8", "is_bigendian": 0}

#: Takes packed little-endian rows of bytes, the channels and the bits, and gives the samples.
Unpack = Callable[[np.ndarray, int, int], np.ndarray]


def _reshaped(rows: np.ndarray, channels: int, depth: int) -> np.ndarray:
    return rows.view(f"<u{depth // 8}").reshape(len(rows), -1, channels).copy()


def to_rgb(message: Any, bits: int = 16, unpack: Unpack = _reshaped) -> Pixels:
    """Convert an image message to height x width x 3 `uint8` RGB.

    `bits` is how many bits of a 16-bit word the camera fills.
    """
    if message.encoding not in _ENCODINGS:
        raise ImageError(
            f"cannot read the image encoding '{message.encoding}'; "
            "use an rgb, bgr, rgba, bgra, mono or bayer encoding of 8 or 16 bits"
        )
    _, depth, channels, conversion = _ENCODINGS[message.encoding]
    row = message.width * channels * depth // 8
    data = np.frombuffer(message.data, np.uint8)
    if not 0 < row <= message.step or not 0 < message.height * message.step <= data.size:
        raise ImageError("the image's data is shorter than its size says")

    rows = data[: message.height * message.step].reshape(message.height, -1)[:, :row]
    packed = np.ascontiguousarray(rows)
    if depth == 16 and message.is_bigendian:
        packed = packed.view(np.uint16).byteswap().view(np.uint8)
    pixels: Any = unpack(packed, channels, depth)
    if conversion is not None:
        pixels = cv2.cvtColor(pixels, conversion)
    if depth == 16:
        pixels = cv2.convertScaleAbs(pixels, alpha=255 / (2**bits - 1))
    return pixels


def rgb8_layout(rgb: Pixels) -> dict[str, Any]:
    """The fields of the `Image` that holds these pixels, but for its header and its data."""
    height, width, _ = rgb.shape
    return {"height": height, "width": width, "step": 3 * width} | _RGB8
