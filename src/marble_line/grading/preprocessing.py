"""From a photo to the slab that is measured: the one path of training, `grade` and the line."""

import hashlib

import cv2
import numpy as np

from marble_line.common.errors import MarbleLineError
from marble_line.vision.orientation import upright
from marble_line.vision.resizing import MIN_SIDE
from marble_line.vision.segmentation.finder import cut_out
from marble_line.vision.segmentation.gaps import fill_gaps, marked_gaps
from marble_line.vision.segmentation.silhouette import NoSlab


class BadImage(MarbleLineError):
    """A readable photo that shows nothing to grade."""


def check_frame(rgb: np.ndarray) -> np.ndarray:
    """Refuse what is not a picture, or too small to measure."""
    if not isinstance(rgb, np.ndarray) or rgb.dtype != np.uint8 or rgb.shape[2:] != (3,):
        raise ValueError("expected a height x width x 3 array of uint8 RGB")
    height, width, _ = rgb.shape
    if min(height, width) < MIN_SIDE:
        raise BadImage(f"too small: {width}x{height} pixels, and {MIN_SIDE} a side are needed")
    return np.require(rgb, requirements=["C", "W"])  # or numba would compile again


def prepare(rgb: np.ndarray, *, cut: bool = True) -> np.ndarray:
    """Cut the slab from a photo, fill its gaps, and turn it to the standard orientation.

    `cut=False` says that the ground is already gone. Raises `BadImage` if there is nothing to
    grade.
    """
    gaps = None if cut else marked_gaps(check_frame(rgb))
    if gaps is not None and gaps.all():
        raise BadImage("no slab was found in the frame")
    if _is_blank(slab := check_frame(rgb)):
        raise BadImage("blank: the frame is one flat colour")
    return upright(bare_stone(slab) if cut else fill_gaps(slab, gaps))


def bare_stone(rgb: np.ndarray) -> np.ndarray:
    """The slab in a photo, without the ground."""
    try:
        return check_frame(cut_out(check_frame(rgb)))
    except NoSlab as error:
        raise BadImage(str(error)) from error


def pixel_digest(rgb: np.ndarray) -> str:
    """Names a photo by its pixels, whatever its file is called."""
    return hashlib.sha256(np.ascontiguousarray(rgb).data).hexdigest()[:16]


def _is_blank(rgb: np.ndarray) -> bool:
    return bool(cv2.meanStdDev(rgb)[1].max() < 0.3)
