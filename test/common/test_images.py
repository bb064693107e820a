import io
import struct
import tracemalloc
import zlib

import cv2
import numpy as np
import pytest
from PIL import Image, ImageCms

from marble_line.common.errors import ImageError, UsageError
from marble_line.common.images import (
    MAX_PIXELS,
    ReadOptions,
    decode_image,
    encode_image,
    find_images,
    read_image,
    write_image,
)

RGB = np.random.default_rng(0).integers(0, 256, (48, 64, 3), dtype=np.uint8)
GREY = np.ascontiguousarray(RGB[..., 0])
GREY_AS_RGB = np.dstack([GREY] * 3)
SRGB_PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
# A valid profile that is far from sRGB: its red and blue primaries have changed places.
SWAPPED_PROFILE = (
    SRGB_PROFILE.replace(b"rXYZ", b"????").replace(b"bXYZ", b"rXYZ").replace(b"????", b"bXYZ")
)


def saved(image, kind, **options):
    stream = io.BytesIO()
    image = image if isinstance(image, Image.Image) else Image.fromarray(image)
    image.save(stream, kind, **options)
    return stream.getvalue()


def by_opencv(pixels, suffix):
    return cv2.imencode(suffix, pixels)[1].tobytes()


def with_alpha(pixels, alpha):
    return np.dstack([pixels, np.broadcast_to(np.uint8(alpha), pixels.shape[:2])])


def png_header(width, height):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + chunk(header) + chunk(b"IDAT" + zlib.compress(bytes(99)))


COLOUR_FORMS = {
    "png": saved(RGB, "PNG"),
    "bmp": saved(RGB, "BMP"),
    "tiff": saved(RGB, "TIFF"),
    "tiff lzw": saved(RGB, "TIFF", compression="tiff_lzw"),
    "webp": saved(RGB, "WEBP", lossless=True),
    "png 16-bit": by_opencv(RGB[..., ::-1].astype(np.uint16) * 257, ".png"),
    "png 16-bit shifted": by_opencv(RGB[..., ::-1].astype(np.uint16) * 256, ".png"),
    "tiff 16-bit": by_opencv(RGB[..., ::-1].astype(np.uint16) * 257, ".tif"),
    "png alpha": saved(with_alpha(RGB, 255), "PNG"),
    "png half alpha": saved(with_alpha(RGB, 128), "PNG"),
    "png padding byte": saved(with_alpha(RGB, 0), "PNG"),
    "tiff alpha": saved(with_alpha(RGB, 255), "TIFF"),
    "bmp alpha": saved(with_alpha(RGB, 255), "BMP"),
    "tiff cmyk": saved(Image.fromarray(RGB).convert("CMYK"), "TIFF"),
    "png srgb profile": saved(RGB, "PNG", icc_profile=SRGB_PROFILE),
    "tiff two pages": saved(RGB, "TIFF", save_all=True, append_images=[Image.new("L", (8, 8))]),
}
GREY_FORMS = {
    "png": saved(GREY, "PNG"),
    "bmp": saved(GREY, "BMP"),
    "png alpha": saved(with_alpha(GREY, 255), "PNG"),
    "png 16-bit": by_opencv(GREY.astype(np.uint16) * 257, ".png"),
    "tiff 16-bit": by_opencv(GREY.astype(np.uint16) * 257, ".tif"),
    "tiff big-endian": saved((GREY.astype(np.uint16) * 257).astype(">u2"), "TIFF"),
    "png leftover rgb profile": saved(GREY, "PNG", icc_profile=SRGB_PROFILE),
}


@pytest.mark.parametrize("form", COLOUR_FORMS)
def test_every_lossless_form_gives_the_same_pixels(form):
    pixels = decode_image(COLOUR_FORMS[form])
    assert pixels.dtype == np.uint8 and pixels.flags.c_contiguous and pixels.flags.writeable
    np.testing.assert_array_equal(pixels, RGB)


@pytest.mark.parametrize("form", GREY_FORMS)
def test_grey_fills_all_three_channels(form):
    np.testing.assert_array_equal(decode_image(GREY_FORMS[form]), GREY_AS_RGB)


@pytest.mark.parametrize("kind", ["PNG", "BMP", "TIFF"])
def test_a_palette_is_looked_up(kind):
    image = Image.fromarray(GREY % 64)
    image.putpalette(RGB[0].tobytes())
    np.testing.assert_array_equal(decode_image(saved(image, kind)), RGB[0][GREY % 64])


def test_what_is_wholly_transparent_becomes_belt():
    pixels = decode_image(saved(with_alpha(RGB, np.arange(64) * 4), "PNG"))
    assert not pixels[:, 0].any()
    np.testing.assert_array_equal(pixels[:, 1:], RGB[:, 1:])


@pytest.mark.parametrize(
    ("mode", "options"), [("RGB", {}), ("RGB", {"progressive": True}), ("CMYK", {})]
)
def test_jpeg_keeps_its_colour(mode, options):
    image = Image.new("RGB", (40, 30), (200, 120, 40)).convert(mode)
    pixels = decode_image(saved(image, "JPEG", **options))
    np.testing.assert_allclose(pixels.mean(axis=(0, 1)), (200, 120, 40), atol=2)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP"])
@pytest.mark.parametrize(("orientation", "turns"), [(3, 2), (6, -1), (8, 1)])
def test_exif_turns_the_photo_upright(tmp_path, kind, orientation, turns):
    exif = Image.Exif()
    exif[0x0112] = orientation
    (tmp_path / "turned").write_bytes(saved(RGB, kind, exif=exif))
    expected = np.rot90(decode_image(saved(RGB, kind)), turns)
    np.testing.assert_array_equal(read_image(tmp_path / "turned"), expected)


@pytest.mark.parametrize("kind", ["PNG", "TIFF", "WEBP"])
def test_a_colour_profile_is_applied(kind):
    pixels = decode_image(saved(RGB, kind, icc_profile=SWAPPED_PROFILE, lossless=True))
    np.testing.assert_allclose(pixels.astype(int), RGB[..., ::-1], atol=1)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"notes about the stone", "not a JPEG"),
        (saved(RGB, "GIF"), "not a JPEG"),
        (saved(RGB, "PNG", icc_profile=SRGB_PROFILE[:150]), "colour profile"),
        (saved(GREY.astype(np.int32), "TIFF"), "8 or 16 bits"),
        (None, "No such file"),
    ],
    ids=["empty", "text", "gif", "profile", "int32", "missing"],
)
def test_an_unreadable_file_is_named_with_the_cause(tmp_path, content, cause):
    path = tmp_path / "slab 7.jpg"
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(ImageError, match=f"slab 7.jpg: .*{cause}"):
        read_image(path)


@pytest.mark.filterwarnings("ignore::UserWarning:PIL")
@pytest.mark.parametrize(
    "form", [*sorted(COLOUR_FORMS.keys() - {"tiff two pages"}), "jpeg", "progressive"]
)
def test_a_file_cut_anywhere_is_refused_or_still_has_every_pixel(form):
    content = COLOUR_FORMS.get(form) or saved(RGB, "JPEG", progressive=form == "progressive")
    whole, refused = decode_image(content), 0
    for length in np.linspace(1, len(content) - 1, 60).astype(int):
        try:
            np.testing.assert_array_equal(decode_image(content[:length]), whole)
        except ImageError:
            refused += 1
    assert refused > 50


@pytest.mark.parametrize("ending", [b"\xff\xd9", bytes(20_000)], ids=["closed", "zero-filled"])
def test_half_a_jpeg_is_refused_however_it_ends(ending):
    content = saved(RGB, "JPEG", quality=95)
    with pytest.raises(ImageError, match="truncated"):
        decode_image(content[: len(content) // 2] + ending)


def test_padding_after_a_whole_jpeg_is_harmless():
    content = saved(RGB, "JPEG")
    np.testing.assert_array_equal(decode_image(content + bytes(99)), decode_image(content))


def test_a_mid_grey_jpeg_is_not_taken_for_a_truncated_one():
    assert (decode_image(saved(np.full_like(RGB, 128), "JPEG")) == 128).all()


def test_a_changed_byte_in_a_png_is_noticed():
    for at in np.random.default_rng(1).integers(40, len(COLOUR_FORMS["png"]) - 12, 50):
        content = bytearray(COLOUR_FORMS["png"])
        content[at] ^= 0x10
        with pytest.raises(ImageError):
            decode_image(bytes(content))


def test_too_many_pixels_are_refused_from_the_header():
    assert MAX_PIXELS >= 200_000_000
    tracemalloc.start()
    with pytest.raises(ImageError, match="30000x30000 pixels is over the limit of 250 mega"):
        decode_image(png_header(30_000, 30_000))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10_000_000
    with pytest.raises(ImageError, match="truncated"):  # and not for its 225 megapixels
        decode_image(png_header(15_000, 15_000))


def test_raw_needs_its_size_and_must_fit_it(tmp_path):
    path = tmp_path / "slab.RAW"
    path.write_bytes(RGB.tobytes())
    np.testing.assert_array_equal(read_image(path, ReadOptions((64, 48))), RGB)
    with pytest.raises(ImageError, match="--raw-size"):
        read_image(path)
    with pytest.raises(ImageError, match="9,216 bytes, but 64x49 RGB takes 9,408"):
        read_image(path, ReadOptions((64, 49)))


@pytest.mark.parametrize("name", ["losa ñ 1.PNG", "μάρμαρο.Tif", "大理石.webp", "a.b.BMP"])
def test_any_name_can_be_written_found_and_read(tmp_path, name):
    write_image(tmp_path / "new" / name, RGB)
    assert find_images(tmp_path) == [tmp_path / "new" / name]
    np.testing.assert_array_equal(read_image(tmp_path / "new" / name), RGB)


def test_grey_can_be_written_and_unknown_formats_cannot(tmp_path):
    np.testing.assert_array_equal(decode_image(encode_image(GREY, ".png")), GREY_AS_RGB)
    with pytest.raises(UsageError, match=r"\.png"):
        write_image(tmp_path / "slab.pgn", RGB)
    assert not list(tmp_path.iterdir())


def test_stray_files_are_passed_over(tmp_path):
    folder = tmp_path / ".inside a hidden folder"
    strays = ["Thumbs.db", ".DS_Store", "._b.jpg", "notes.txt", "__MACOSX/b.jpg", ".cache/c.png"]
    for name in ["b.JPG", "a.jpg/c.jpeg", *strays]:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    assert find_images(folder) == [folder / "a.jpg/c.jpeg", folder / "b.JPG"]
