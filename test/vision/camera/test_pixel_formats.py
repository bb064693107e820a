"""Image messages as cameras' drivers and image_transport send them."""

from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from marble_line.common.errors import ImageError
from marble_line.vision.camera.pixel_formats import to_rgb

COLOUR = (200, 120, 40)
MOSAIC = np.tile(np.array([[200, 120], [120, 40]], np.uint8), (4, 5))  # rggb
Y, U, V = 132, 81, 169  # of that colour, by BT.601


def plain(pixels, encoding):
    height, width = pixels.shape[:2]
    layout = {"height": height, "width": width, "step": pixels[0].nbytes, "is_bigendian": 0}
    return SimpleNamespace(**layout, encoding=encoding, data=pixels.tobytes())


def compressed(pixels, form):
    return SimpleNamespace(format=form, data=cv2.imencode(".png", pixels)[1].tobytes())


def filled(*pixels):
    return np.tile(np.array([pixels], np.uint8), (8, 10 // len(pixels), 1))


@pytest.mark.parametrize(
    "message",
    [
        plain(filled(COLOUR[::-1]), "8UC3"),
        plain(filled((Y, U), (Y, V)), "yuv422_yuy2"),
        plain(filled((Y, U), (Y, V)), "yuyv"),
        plain(filled((U, Y), (V, Y)), "yuv422"),
        plain(filled((U, Y), (V, Y)), "uyvy"),
        compressed(MOSAIC, "bayer_rggb8; png compressed "),
        compressed(MOSAIC * np.uint16(257), "bayer_rggb16; png compressed "),
        compressed(filled(COLOUR[::-1]), "bayer_rggb8; png compressed bgr8"),
        compressed(filled(COLOUR[::-1]), "rgb8; png compressed bgr8"),
    ],
    ids=lambda message: getattr(message, "format", "") or message.encoding,
)
def test_each_encoding_gives_the_same_colour(message):
    assert np.abs(to_rgb(message) - np.full((8, 10, 3), COLOUR)).max() <= 2


@pytest.mark.parametrize("wrap", [plain, compressed])
def test_twelve_bits_in_sixteen_are_refused_until_the_depth_is_given(wrap):
    message = wrap(MOSAIC * np.uint16(16) + 7, "bayer_rggb16")
    with pytest.raises(ImageError, match=r"set --bits .* 12"):
        to_rgb(message)
    assert (to_rgb(message, bits=12) == COLOUR).all()
    with pytest.raises(ImageError, match="10 bits cannot hold"):
        to_rgb(message, bits=10)
