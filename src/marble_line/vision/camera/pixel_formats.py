"""Converts `sensor_msgs/Image` and `CompressedImage` to RGB, for live topics and bags alike."""

import re
from collections.abc import Callable
from typing import Any

import cv2
import numpy as np

from marble_line.common.bit_depth import to_eight_bits
from marble_line.common.errors import ImageError
from marble_line.common.images import decode_image, read_deep_png
from marble_line.vision.findings import Pixels

#: What image_transport adds to a topic's name for its compressed pictures.
COMPRESSED = "/compressed"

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
# ROS leaves the order of these channels open. cv_bridge and OpenCV programs fill them as BGR.
_ENCODINGS |= {
    f"{bits}UC{channels}": _ENCODINGS[f"{name}{bits}"]
    for channels, name in [(1, "mono"), (3, "bgr"), (4, "bgra")]
    for bits in (8, 16)
}
_ENCODINGS |= dict.fromkeys(["yuv422", "uyvy"], ("yuv", 8, 2, cv2.COLOR_YUV2RGB_UYVY))
_ENCODINGS |= dict.fromkeys(["yuv422_yuy2", "yuyv"], ("yuv", 8, 2, cv2.COLOR_YUV2RGB_YUY2))
_RGB8: dict[str, Any] = {"encoding": "rgb8", "is_bigendian": 0}

#: Takes packed little-endian rows of bytes, the channels and the bits, and gives the samples.
Unpack = Callable[[np.ndarray, int, int], np.ndarray]


def _reshaped(rows: np.ndarray, channels: int, depth: int) -> np.ndarray:
    return rows.view(f"<u{depth // 8}").reshape(len(rows), -1, channels).copy()


def to_rgb(
    message: Any, bits: int = 0, option: str = "--bits", unpack: Unpack = _reshaped
) -> Pixels:
    """Convert an `Image` or a `CompressedImage` to height x width x 3 `uint8` RGB.

    `bits` is how many bits of a 16-bit word the camera fills, or 0 if nobody has said. `option` is
    where the user says it.
    """
    if hasattr(message, "format"):
        samples, conversion = _decompressed(message)
    else:
        samples, conversion = _unpacked(message, unpack)
    if samples.dtype != np.uint8 and samples.shape[2:] != (4,):
        samples = to_eight_bits(samples, bits, option)  # while its low bits are still the camera's
    try:
        rgb: Any = samples if conversion is None else cv2.cvtColor(samples, conversion)
    except cv2.error as error:
        raise ImageError("the image's size does not suit its encoding") from error
    return rgb if rgb.dtype == np.uint8 else to_eight_bits(rgb, bits, option)


def _decompressed(message: Any) -> tuple[np.ndarray, int | None]:
    """`format` is as image_transport writes it, such as `bayer_rggb8; png compressed `."""
    original, _, how = message.format.partition(";")
    if "compressedDepth" in how:
        raise ImageError("it is a depth image; choose a camera's colour topic")
    content = bytes(message.data)
    deep = read_deep_png(content)
    samples = deep.samples if deep else decode_image(content)
    name, _, _, conversion = _ENCODINGS.get(original.strip(), ("", 0, 0, None))
    # A mosaic is compressed as it is, unless the format says that it was turned into colour.
    if name.startswith("bayer") and not re.search("bgr|rgb", how):
        return np.ascontiguousarray(samples[..., 0]), conversion
    if samples.shape[2] < 3:
        return samples[..., :1], cv2.COLOR_GRAY2RGB
    # OpenCV wrote the file, and took the channels for BGR whatever they were.
    return samples[..., :3], cv2.COLOR_BGR2RGB if "compressed rgb" in how else None


def _unpacked(message: Any, unpack: Unpack) -> tuple[np.ndarray, int | None]:
    if message.encoding not in _ENCODINGS:
        raise ImageError(
            f"cannot read the image encoding '{message.encoding}'; use an rgb, bgr, rgba, bgra, "
            "mono or bayer encoding of 8 or 16 bits, yuyv or uyvy"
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
    return (_reshaped if channels == 2 else unpack)(packed, channels, depth), conversion


def rgb8_layout(rgb: Pixels) -> dict[str, Any]:
    """The fields of the `Image` that holds these pixels, but for its header and its data."""
    height, width, _ = rgb.shape
    return {"height": height, "width": width, "step": 3 * width} | _RGB8
