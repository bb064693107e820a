"""Reads PNG and TIFF files of more than 8 bits a sample, which Pillow would cut short or refuse."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, BinaryIO

import numpy as np

from marble_line.common.errors import ImageError

_TIFF = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_PNG, _PNG_DEPTH_AT = b"\x89PNG", 24
_MAX_SAMPLE_VALUE, _ORIENTATION, _ICC_PROFILE = 281, 274, 34675  # TIFF tags
_GREY, _RGB = 1, 2  # TIFF's photometric interpretations


@dataclass(frozen=True)
class DeepImage:
    """Samples as rows x columns x channels, with what their file says about them."""

    samples: np.ndarray  # grey or RGB, either of which may be followed by alpha
    bits: int = 0  # that the samples fill, if the file states it
    orientation: int = 1
    profile: bytes | None = field(default=None, repr=False)


def read_png(stream: BinaryIO) -> DeepImage | None:
    """The samples of a 16-bit PNG, or None for any other file. The caller has checked its size."""
    stream.seek(0)
    head = stream.read(_PNG_DEPTH_AT + 1)
    if not (head.startswith(_PNG) and head[_PNG_DEPTH_AT:] == b"\x10"):
        return None
    import imagecodecs  # slow to load, and most photos have 8 bits

    content = head + stream.read()
    samples = np.atleast_3d(imagecodecs.png_decode(content))
    # The standard has samples scaled up to 16 bits, but some cameras only state the depth.
    stated = re.search(rb"(?s)\0\0\0[\1-\4]sBIT(.)", content[: content.find(b"IDAT")])
    bits = stated[1][0] if stated else 0
    if bits and not (8 <= bits <= 16 and int(samples[..., 0].max()) < 2**bits):
        bits = 16
    return DeepImage(samples, bits)


def read_tiff(stream: BinaryIO, check_size: Callable[[int, int], None]) -> DeepImage | None:
    """The first page of a TIFF of more than 8 bits a sample, or None for any other file."""
    stream.seek(0)
    if stream.read(4) not in _TIFF:
        return None
    import tifffile

    stream.seek(0)
    with tifffile.TiffFile(stream) as file:
        page: Any = file.pages.first
        if np.max(page.bitspersample) <= 8:
            return None
        check_size(page.imagewidth, page.imagelength)
        if page.dtype is None or not (page.dtype.kind == "f" or page.dtype == np.uint16):
            raise ImageError("has signed or 32-bit whole numbers; save it with 8 or 16 bits")
        if page.photometric not in (_GREY, _RGB) or page.samplesperpixel > 4 or page.imagedepth > 1:
            raise ImageError("has more than 8 bits, and is neither grey nor RGB; save it as RGB")
        samples = page.asarray()
        samples = np.moveaxis(samples, 0, -1) if page.axes.startswith("S") else samples
        bits = page.bitspersample if page.bitspersample < 16 else 0
        highest = int(np.max(page.tags.valueof(_MAX_SAMPLE_VALUE, 0)))
        if not bits and highest in (1023, 4095, 16383):
            bits = highest.bit_length()
        orientation = int(page.tags.valueof(_ORIENTATION, 1))
        return DeepImage(np.atleast_3d(samples), bits, orientation, page.tags.valueof(_ICC_PROFILE))
