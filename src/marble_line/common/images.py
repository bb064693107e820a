"""Image files in and out. Whatever the file, the pixels are height x width x 3 `uint8` sRGB."""

import io
import itertools
import logging
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pi_heif
from PIL import ExifTags, Image, ImageCms, ImageOps, UnidentifiedImageError

from marble_line.common import deep_images
from marble_line.common.bit_depth import to_eight_bits
from marble_line.common.errors import ImageError, UsageError
from marble_line.common.files import write_atomically

MAX_PIXELS = 250_000_000
JPEG_QUALITY = 92

_FORMATS = {
    ".jpg": "JPEG",
    ".jpeg": "JPEG",
    ".jfif": "JPEG",
    ".png": "PNG",
    ".bmp": "BMP",
    ".tif": "TIFF",
    ".tiff": "TIFF",
    ".webp": "WEBP",
}
_SAVE_OPTIONS: dict[str, dict] = {
    "JPEG": {"quality": JPEG_QUALITY},
    "PNG": {"compress_level": 1},
    "WEBP": {"lossless": True},
}
_TOO_LARGE = "does not fit in memory; make it smaller, or close other programs"
_RAW = ".raw"
_READ = (*_FORMATS, ".heic", ".heif", ".hif", _RAW)
#: Endings of photos that are not read, and that a user would miss.
_NOT_READ = (
    *(".avif", ".exr", ".gif", ".hdr", ".j2k", ".jp2", ".jpe", ".jxl", ".pbm", ".pgm", ".pnm"),
    *(".ppm", ".psd", ".tga", ".arw", ".cr2", ".cr3", ".dng", ".nef", ".orf", ".raf", ".rw2"),
)
_SYSTEM_FOLDERS = {"__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information"}
_PROFILE_MODES = {"RGB": "RGB", "GRAY": "L", "CMYK": "CMYK"}

pi_heif.register_heif_opener()
logging.getLogger("tifffile").setLevel(logging.CRITICAL)  # its complaints become an ImageError
Image.MAX_IMAGE_PIXELS = None  # Pillow's own limit is below ours
warnings.filterwarnings("ignore", module=r"PIL\.TiffImagePlugin")  # about tags, not pixels


@dataclass(frozen=True)
class ReadOptions:
    """What some files do not say about themselves, and the user must."""

    raw_size: tuple[int, int] | None = None  # the width and height of a headerless `.raw` file
    bits: int = 0  # how many bits of a 16-bit sample the camera fills


NO_OPTIONS = ReadOptions()


def read_image(path: Path | str, options: ReadOptions = NO_OPTIONS) -> np.ndarray:
    """Read a photo as height x width x 3 `uint8` sRGB, upright. Raises `ImageError`."""
    path = Path(path)
    try:
        if path.suffix.lower() == _RAW:
            return _read_raw(path, options.raw_size)
        with path.open("rb") as stream:
            return _decode(stream, options.bits)
    except MemoryError as error:
        raise ImageError(f"{path}: {_TOO_LARGE}") from error
    except OSError as error:
        raise ImageError(f"{path}: {error.strerror}") from error
    except ImageError as error:
        raise ImageError(f"{path}: {error}") from error


@contextmanager
def reporting_memory_errors(photo: Path) -> Iterator[None]:
    """Turn a lack of memory into an `ImageError` that names the photo, so that a batch goes on."""
    try:
        yield
    except Exception as error:
        # OpenCV and ONNX Runtime have errors of their own for it.
        lacking = re.search("Insufficient memory|bad_alloc|Failed to allocate", str(error))
        if not (lacking or isinstance(error, MemoryError)):
            raise
        raise ImageError(f"{photo}: {_TOO_LARGE}") from None


def decode_image(content: bytes, bits: int = 0) -> np.ndarray:
    """As `read_image`, from the bytes of a file."""
    return _decode(io.BytesIO(content), bits)


def read_deep_png(content: bytes) -> deep_images.DeepImage | None:
    """The unscaled samples of a 16-bit PNG, or None if `content` is any other file."""
    try:
        _check_size(*Image.open(io.BytesIO(content), formats=["PNG"]).size)
        return deep_images.read_png(io.BytesIO(content))
    except (OSError, RuntimeError, ValueError):
        return None  # `decode_image` says what is wrong with it


def writable_format(suffix: str) -> str:
    """The format that a file name's ending stands for."""
    if suffix.lower() not in _FORMATS:
        raise UsageError(f"cannot write '{suffix}' images; choose from {', '.join(_FORMATS)}")
    return _FORMATS[suffix.lower()]


def encode_image(pixels: np.ndarray, suffix: str) -> bytes:
    """RGB or grey `pixels` as the bytes of a file. Only JPEG loses detail."""
    kind = writable_format(suffix)
    stream = io.BytesIO()
    Image.fromarray(pixels).save(stream, kind, **_SAVE_OPTIONS.get(kind, {}))
    return stream.getvalue()


def write_image(path: Path | str, pixels: np.ndarray) -> None:
    """Write RGB or grey `pixels` in the format that `path` names, whole or not at all."""
    path = Path(path)
    write_atomically(path, encode_image(pixels, path.suffix))


def find_images(folder: Path | str) -> list[Path]:
    """The images in and below `folder` that can be read, sorted by path."""
    return _files_ending_in(_READ, Path(folder))


def note_on_other_formats(folder: Path) -> str:
    """A sentence that counts and names the photos below a folder that are not read, or ""."""
    paths = _files_ending_in(_NOT_READ, folder)
    why = "whose format is not read; export them as JPEG or TIFF"
    return passed_over(paths, folder, why)


def passed_over(paths: list[Path], folder: Path, why: str) -> str:
    """A sentence that counts some photos and names the first few, or "" if there are none."""
    names = [path.relative_to(folder).as_posix() for path in paths[:5]]
    listed = ", ".join(names + ["..."] * (len(paths) > len(names)))
    return f"{folder}: passed over {len(paths)} photo(s) {why}: {listed}" * bool(paths)


def _files_ending_in(endings: tuple[str, ...], folder: Path) -> list[Path]:
    return sorted(
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in endings
        and not any(map(is_system_file, path.relative_to(folder).parts))
        and not path.is_dir()
    )


def is_system_file(name: str) -> bool:
    """Whether a file or folder of this name is an operating system's own bookkeeping."""
    return name.startswith(".") or name in _SYSTEM_FOLDERS


def _check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        limit = MAX_PIXELS // 1_000_000
        raise ImageError(f"{width}x{height} pixels is over the limit of {limit} megapixels")


def _read_raw(path: Path, size: tuple[int, int] | None) -> np.ndarray:
    found = path.stat().st_size
    if size is None:
        raise ImageError("a RAW file does not hold its size; give --raw-size WIDTHxHEIGHT")
    width, height = size
    _check_size(width, height)
    if found != (expected := width * height * 3):
        raise ImageError(f"has {found:,} bytes, but {width}x{height} RGB takes {expected:,}")
    return np.fromfile(path, np.uint8).reshape(height, width, 3)


def _decode(stream: BinaryIO, bits: int) -> np.ndarray:
    if not stream.read(1):
        raise ImageError("the file is empty")
    formats = [*sorted(set(_FORMATS.values())), "HEIF"]
    try:
        if deep := deep_images.read_tiff(stream, _check_size):
            return _pixels(_from_deep(deep, bits))
        header = Image.open(stream, formats=formats)
        _check_size(*header.size)
        header.verify()  # PNG checksums, which loading skips
        image = Image.open(stream, formats=formats)
        image.load()
        if deep := deep_images.read_png(stream):
            orientation = image.getexif().get(ExifTags.Base.Orientation, 1)
            deep = replace(deep, orientation=orientation, profile=image.info.get("icc_profile"))
            return _pixels(_from_deep(deep, bits))
        if image.format in ("JPEG", "MPO") and _ends_early(image, stream):
            raise OSError("its last rows are missing")
        ImageOps.exif_transpose(image, in_place=True)
    except UnidentifiedImageError as error:
        raise ImageError("damaged, or not a JPEG, PNG, BMP, TIFF, WebP or HEIC image") from error
    except (ImageError, MemoryError):
        raise
    except Exception as error:  # Pillow's decoders raise many kinds on a damaged file
        raise ImageError(f"truncated or damaged ({error})") from error
    return _pixels(image)


def _from_deep(deep: deep_images.DeepImage, bits: int) -> Image.Image:
    """The picture with 8 bits a sample, upright. A depth that the file states wins over `bits`."""
    colours = 3 if deep.samples.shape[2] >= 3 else 1
    pixels = to_eight_bits(deep.samples[..., :colours], deep.bits or bits, "--bits")
    image = Image.fromarray(pixels if colours == 3 else pixels[..., 0])
    if deep.samples.shape[2] > colours:
        image.putalpha(Image.fromarray((deep.samples[..., colours] > 0) * np.uint8(255)))
    image.getexif()[ExifTags.Base.Orientation] = deep.orientation
    ImageOps.exif_transpose(image, in_place=True)
    image.info["icc_profile"] = deep.profile
    return image


def _ends_early(jpeg: Image.Image, stream: BinaryIO) -> bool:
    """Two kinds of half-written JPEG that decode without complaint."""
    # An interrupted copy leaves zeros where the end marker should follow the last scan.
    stream.seek(0)
    content = stream.read()
    if content.endswith(b"\0") and content.rfind(b"\xff\xd9") < content.rfind(b"\xff\xda"):
        return True
    # If the end marker comes too soon, the missing rows come out mid-grey.
    first, last = (jpeg.crop((0, y, jpeg.width, y + 1)).tobytes() for y in (0, jpeg.height - 1))
    return last == b"\x80" * len(last) != first


def _pixels(image: Image.Image) -> np.ndarray:
    rgb = np.array(_in_srgb(_eight_bit(image), image.info.get("icc_profile")))
    if image.has_transparency_data:
        clear = np.asarray(image.convert("RGBA").getchannel("A")) == 0
        if not clear.all():  # some cameras pad pixels with a fourth byte of zero
            rgb[clear] = 0  # as dark as the belt
    return rgb


def _eight_bit(image: Image.Image) -> Image.Image:
    """The same picture in mode L, RGB or CMYK."""
    if image.mode in _PROFILE_MODES.values():
        return image
    if image.mode in ("1", "LA"):
        return image.convert("L")
    return image.convert("RGBA" if image.mode == "P" else "RGB").convert("RGB")


def _in_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    transform = _transform_to_srgb(profile) if profile else None
    if transform and (transform.input_mode, image.mode) == ("RGB", "L"):
        image = image.convert("RGB")
    if transform and transform.input_mode == image.mode:
        return transform.apply(image)
    return image if image.mode == "RGB" else image.convert("RGB")


@lru_cache(maxsize=8)
def _transform_to_srgb(profile: bytes) -> ImageCms.ImageCmsTransform | None:
    """None for the many profiles that are sRGB but for rounding, so that they change no pixel."""
    try:
        source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        mode = _PROFILE_MODES.get(source.profile.xcolor_space.strip())
        if mode is None:
            return None
        transform = ImageCms.buildTransform(source, ImageCms.createProfile("sRGB"), mode, "RGB")
    except (OSError, ValueError, ImageCms.PyCMSError) as error:
        raise ImageError("its colour profile is damaged; save it again as sRGB") from error
    colours = np.array([list(itertools.product(range(0, 256, 51), repeat=3))], np.uint8)
    probe = Image.fromarray(colours).convert(mode)
    change = np.asarray(transform.apply(probe), int) - np.asarray(probe.convert("RGB"))
    return transform if np.abs(change).max() > 1 else None
