"""Draw what was found on a slab, for people to look at."""

from collections.abc import Iterable, Sequence

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from marble_line.vision.findings import Chip, Crack, Pixels

CRACK_COLOUR = (230, 30, 30)
EDGE_COLOUR = (40, 220, 60)
CHIP_COLOUR = (255, 140, 0)
SMALLEST_TEXT = 9.0  # pixels


def annotate(
    rgb: Pixels,
    caption: str,
    cracks: Iterable[Crack] = (),
    chips: Iterable[Chip] = (),
    edge: Sequence[Sequence[float]] = (),
) -> Pixels:
    """A copy with the slab's edge drawn, cracks outlined, chips ringed and a caption on top."""
    picture = rgb.copy()
    pen = max(round(max(rgb.shape) / 400), 1)
    if caption:
        _write(picture, caption)
    if edge:
        cv2.polylines(
            picture, [np.rint(edge).astype(np.int32)], True, EDGE_COLOUR, pen, cv2.LINE_AA
        )
    # A crack is outlined, not painted over, so that a reviewer can still judge it.
    around = np.zeros(rgb.shape[:2], np.uint8)
    for crack in cracks:
        path = np.rint(np.reshape(crack.path or (crack.x, crack.y) * 2, (-1, 2))).astype(np.int32)
        cv2.polylines(around, [path], False, (255,), 8 * pen)
    outlines, _ = cv2.findContours(around, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    cv2.drawContours(picture, outlines, -1, CRACK_COLOUR, pen, cv2.LINE_AA)
    for chip in chips:
        cv2.circle(picture, (round(chip.x), round(chip.y)), 12 * pen, CHIP_COLOUR, pen, cv2.LINE_AA)
    return picture


def _write(picture: Pixels, caption: str) -> None:
    """White text on a darkened band, made smaller if that is what it takes to fit."""
    width = picture.shape[1]
    text = " ".join(caption.split())[:200]
    size = max(width / 28, SMALLEST_TEXT)
    while size > SMALLEST_TEXT and ImageFont.load_default(size).getlength(text) + size > width:
        size *= 0.9
    band = picture[: round(1.6 * size)]
    canvas = Image.fromarray(band // 3)
    ImageDraw.Draw(canvas).text((size / 2, size / 5), text, "white", ImageFont.load_default(size))
    band[:] = np.asarray(canvas)
