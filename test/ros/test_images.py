import numpy as np
import pytest

pytest.importorskip("marble_line_ros.msg", reason="ROS 2 is not installed")

from sensor_msgs.msg import Image

from marble_line.common.errors import ImageError
from marble_line.ros.images import to_message, to_rgb

RGB = np.random.default_rng(0).integers(0, 256, (6, 10, 3), np.uint8)
FORMS = pytest.mark.parametrize(
    ("bits", "dtype", "padding"), [(8, "u1", 0), (8, "u1", 3), (16, "<u2", 0), (16, ">u2", 5)]
)


def message(pixels, encoding, dtype, padding=0):
    words = pixels if dtype == "u1" else pixels.astype(np.uint16) * 256 + 101
    rows = np.ascontiguousarray(words.astype(dtype)).reshape(len(pixels), -1).view(np.uint8)
    rows = np.pad(rows, ((0, 0), (0, padding)), constant_values=99)
    height, width = pixels.shape[:2]
    image = Image(height=height, width=width, encoding=encoding, step=rows.shape[1])
    image.is_bigendian = int(dtype == ">u2")
    image.data.frombytes(rows.tobytes())
    return image


@FORMS
@pytest.mark.parametrize(
    ("name", "channels"),
    [("rgb", [0, 1, 2]), ("bgr", [2, 1, 0]), ("rgba", [0, 1, 2, 0]), ("bgra", [2, 1, 0, 1])],
)
def test_colour(name, channels, bits, dtype, padding):
    assert (to_rgb(message(RGB[..., channels], f"{name}{bits}", dtype, padding)) == RGB).all()


@FORMS
def test_mono(bits, dtype, padding):
    assert (to_rgb(message(RGB[..., 0], f"mono{bits}", dtype, padding)) == RGB[..., [0] * 3]).all()


@FORMS
@pytest.mark.parametrize("pattern", ["rggb", "bggr", "gbrg", "grbg"])
def test_bayer(pattern, bits, dtype, padding):
    colour = {"r": 200, "g": 120, "b": 40}
    mosaic = np.tile(np.reshape([colour[letter] for letter in pattern], (2, 2)), (4, 5))
    assert (
        to_rgb(message(mosaic, f"bayer_{pattern}{bits}", dtype, padding)) == (200, 120, 40)
    ).all()


def test_twelve_bits_in_sixteen():
    image = Image(height=1, width=2, encoding="mono16", step=4)
    image.data.frombytes(np.array([4095, 1028], "<u2").tobytes())
    assert to_rgb(image, bits=12)[0, :, 0].tolist() == [255, 64]


def test_a_view_of_an_array_is_sent_as_it_looks():
    assert (to_rgb(to_message(RGB[::-1, ::2])) == RGB[::-1, ::2]).all()


@pytest.mark.parametrize(
    ("change", "complaint"),
    [({"encoding": "32FC1"}, "32FC1"), ({"height": 7}, "shorter"), ({"width": 0}, "shorter")],
)
def test_what_cannot_be_read_is_refused(change, complaint):
    image = to_message(RGB)
    for name, value in change.items():
        setattr(image, name, value)
    with pytest.raises(ImageError, match=complaint):
        to_rgb(image)
