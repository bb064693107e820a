"""Photos of more than 8 bits a sample, and HEIC, as other libraries write them."""

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image

from marble_line.common.errors import ImageError
from marble_line.common.images import ReadOptions, find_images, read_image

RGB = np.random.default_rng(0).integers(0, 256, (48, 64, 3), dtype=np.uint8)


def filling(bits, pixels=RGB):
    """The same picture from a sensor of so many bits, whose lowest bits are noise."""
    noise = np.random.default_rng(1).integers(0, 1 << (bits - 8), pixels.shape, np.uint16)
    return (pixels.astype(np.uint16) << (bits - 8)) + noise


@pytest.mark.parametrize("name", ["a.png", "a.tif"])
@pytest.mark.parametrize("bits", [10, 12, 14])
def test_a_depth_in_doubt_is_refused_with_the_option_that_settles_it(tmp_path, name, bits):
    cv2.imwrite(str(tmp_path / name), filling(bits)[..., ::-1])
    with pytest.raises(ImageError, match=f"bit depth; set --bits .* {bits}"):
        read_image(tmp_path / name)
    assert (read_image(tmp_path / name, ReadOptions(bits=bits)) == RGB).all()


def test_a_dark_photo_whose_bits_are_at_the_top_of_each_word_is_not_in_doubt(tmp_path):
    cv2.imwrite(str(tmp_path / "a.png"), filling(12, RGB // 5)[..., ::-1] << 4)
    assert (read_image(tmp_path / "a.png") == RGB // 5).all()


@pytest.mark.parametrize(
    ("samples", "options"),
    [
        (RGB.astype(np.float32) / 255, {}),
        (RGB.astype(np.float16) / 255, {}),
        (filling(12), {"bitspersample": 12}),
        (filling(12), {"extratags": [(281, "H", 3, (4095,) * 3)]}),
        (np.moveaxis(filling(16), 2, 0), {"planarconfig": "separate", "compression": "lzw"}),
    ],
    ids=["float", "half", "packed", "stated maximum", "planar"],
)
def test_a_tiff_that_states_its_range_needs_no_option(tmp_path, samples, options):
    tifffile.imwrite(tmp_path / "a.tif", samples, photometric="rgb", **options)
    assert (read_image(tmp_path / "a.tif") == RGB).all()


def test_a_phone_s_heic_is_found_and_read(tmp_path):
    pillow_heif = pytest.importorskip("pillow_heif")
    smooth = cv2.resize(RGB[:3, :4], (128, 96), interpolation=cv2.INTER_LINEAR)
    pillow_heif.from_pillow(Image.fromarray(smooth)).save(tmp_path / "IMG_1.HEIC", quality=95)
    (path,) = find_images(tmp_path)
    assert np.abs(read_image(path) - smooth.astype(int)).mean() < 3
