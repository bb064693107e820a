"""Brings samples of more than 8 bits down to 8, for image files and image messages alike."""

import numpy as np

from marble_line.common.errors import ImageError

#: A 16-bit sample at least this large cannot be from a sensor of 14 bits or fewer.
_ONLY_16_BITS = 1 << 14
#: Sharpening and resampling overshoot a little, so floats up to this still count as 0 to 1.
_ABOUT_ONE = 1.5


def to_eight_bits(samples: np.ndarray, bits: int, option: str) -> np.ndarray:
    """Scale `uint16` or float samples, of any shape, to `uint8`.

    `bits` is how many bits the camera fills, or 0 if nobody has said. A dark 16-bit picture has
    the same values as a bright 12-bit one, so where the values leave that in doubt, this raises
    an `ImageError` that tells the user to set `option`.
    """
    if samples.dtype.kind == "f":
        return _from_floats(samples, bits, option)
    top = int(samples.max(initial=0))
    if bits and top >> bits:
        raise ImageError(f"has values up to {top}, which {bits} bits cannot hold; check {option}")
    if not bits and 0 < top < _ONLY_16_BITS and not _is_scaled_to_16_bits(samples):
        raise _in_doubt(top, "its 16-bit samples", option)
    return (samples >> ((bits or 16) - 8)).astype(np.uint8)


def _is_scaled_to_16_bits(samples: np.ndarray) -> bool:
    """Whether fewer bits have been shifted to the top of each word, or repeated to fill it."""
    shifted = not np.bitwise_or.reduce(samples, axis=None) & 0b11 and _has_top_bits(samples)
    return bool(shifted or not (samples % 257).any())


def _has_top_bits(samples: np.ndarray) -> bool:
    """Eight bits that were shifted up to only 10, 12 or 14 look the same, so need more levels."""
    step = int(np.bitwise_or.reduce(samples, axis=None))
    step &= -step
    return step >= 256 or int(samples.max()) // step > 255


def _from_floats(samples: np.ndarray, bits: int, option: str) -> np.ndarray:
    if not np.isfinite(samples).all():
        raise ImageError("has floating-point samples that are not numbers")
    top = float(samples.max(initial=0))
    if top > _ABOUT_ONE and not top < 2**bits * bool(bits):
        raise _in_doubt(top, "its floating-point samples", option)
    white = 1 if top <= _ABOUT_ONE else 2**bits - 1
    return np.rint(np.clip(samples.astype(np.float32) * (255 / white), 0, 255)).astype(np.uint8)


def _in_doubt(top: float, what: str, option: str) -> ImageError:
    likely = next((bits for bits in (8, 10, 12, 14) if top < 2**bits), 16)
    return ImageError(
        f"{what} reach only {top:g}, and nothing states their bit depth; "
        f"set {option} to the camera's, which looks like {likely}"
    )
