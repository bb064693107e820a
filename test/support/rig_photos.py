"""Photos of tiles on grounds, with the true outline.

They share no code with the simulator or with the scenes that the network was trained on. Three of
the grounds are real photos, which come with scikit-image.
"""

import cv2
import numpy as np
from skimage import data

GROUNDS = (
    *("dusty belt", "green belt", "rollers", "steel", "concrete", "planks"),
    *("brick", "gravel", "grass"),
)


def blotches(rng, shape, *sizes):
    rows, columns = shape
    layers = (rng.normal(size=(rows // size + 3, columns // size + 3)) for size in sizes)
    return sum(cv2.resize(np.float32(each), (columns, rows), interpolation=2) for each in layers)


def ground(kind, shape, rng):
    """As floats. The `plain belt` is the easy case that the others are compared with."""
    y, x = np.indices(shape, np.float32) * (1000 / shape[1])
    grain = blotches(rng, shape, 2, 7)
    match kind:
        case "plain belt":
            level, tint = 25 + 0 * x, (1, 1, 1)
        case "dusty belt":
            dust = np.maximum(blotches(rng, shape, 150, 40), 0)
            level, tint = 38 + 2 * grain + dust * (16 + 3 * grain) + 4 * np.sin(y / 2), (1, 1, 0.97)
        case "green belt":
            level, tint = 105 + 3 * grain + 6 * blotches(rng, shape, 120), (0.3, 1, 0.6)
        case "rollers":
            turn = np.cos(x / rng.uniform(10, 20))
            level, tint = np.where(turn > -0.6, 115 + 70 * turn + 3 * grain, 18), (0.97, 1, 1.04)
        case "steel":
            brushed = cv2.blur(grain, (61, 1)) * 14
            level, tint = rng.uniform(105, 165) + brushed + 0.03 * (x - 500), (0.98, 1, 1.02)
        case "concrete":
            level = rng.uniform(105, 160) + 5 * grain + 5 * blotches(rng, shape, 130, 30)
            tint = (1.02, 1, 0.94)
        case "planks":
            rings = 9 * np.sin(y / 2.5 + 2 * blotches(rng, shape, 200))
            level = np.where((y + 40) % 150 < 24, 30, 150 + rings + 14 * np.sin(y // 150 * 5))
            tint = (1.2, 0.95, 0.62)
        case _:
            level = cv2.resize(getattr(data, kind)(), shape[::-1]) * np.float32(0.8) + 10
            tint = {"brick": (1.1, 0.8, 0.7), "gravel": (1, 1, 1), "grass": (0.8, 1, 0.6)}[kind]
    return np.float32(level)[..., None] * np.float32(tint)


def photograph(
    tile, kind, rng, *, barrel=0.0, turn=0.0, shape=None, zoom=1.0, present=None, troubles=True
):
    """A frame with `tile` near its middle, and the mask of its face.

    `barrel` is the share by which the frame's corners are drawn in, and `turn` is in degrees.
    `present` is a mask of the part of the tile that has not broken away. The `troubles` are a
    shadow, a side face, a highlight and vignetting.
    """
    rows, columns = shape = shape or (round(1.5 * len(tile)), round(1.3 * tile.shape[1]))
    y, x = np.indices(shape, np.float32) - np.float32([rows - 1, columns - 1])[:, None, None] / 2
    away = (x**2 + y**2) / np.float32((rows**2 + columns**2) / 4)
    places = (x + 1j * y) * (1 + np.float32(barrel / (1 - barrel)) * away)
    shift = complex(*rng.uniform(-0.02, 0.02, 2)) * rows * troubles
    cover = np.float32(np.ones(tile.shape[:2]) if present is None else present)

    def laid(picture, moved=0, method=cv2.INTER_LINEAR, border=cv2.BORDER_CONSTANT):
        at = (places - shift - moved) * np.exp(1j * np.radians(turn)) / zoom
        at = np.complex64(at + complex(tile.shape[1] - 1, len(tile) - 1) / 2)
        return cv2.remap(picture, at.real.copy(), at.imag.copy(), method, borderMode=border)

    frame, face = ground(kind, shape, rng), laid(cover)[..., None]
    stone = np.float32(laid(tile, 0, cv2.INTER_CUBIC, cv2.BORDER_REPLICATE))
    if troubles:
        down = np.exp(2j * np.pi * rng.random()) * rows / 600
        frame *= 1 - 0.5 * cv2.blur(laid(cover, 16 * down), (rows // 40 + 1,) * 2)[..., None]
        side = laid(cover, rng.uniform(0, 7) * down)[..., None]
        frame += side * (0.6 * stone.mean(axis=(0, 1)) - frame)
    frame += face * (stone - frame)
    if troubles:
        spot = complex(*rng.uniform(-0.4, 0.4, 2)) * rows
        highlight = 25 * np.exp(-(np.abs(places - spot) ** 2) / (rows / 8) ** 2)
        frame = (frame + np.float32(highlight)[..., None]) * (1 - 0.15 * away[..., None])
    frame += rng.standard_normal((*shape, 1), np.float32)
    return np.clip(np.rint(frame), 0, 255).astype(np.uint8), face[..., 0] > 0.5


def broken_off(shape, share, rng):
    """The mask of a piece with this share of a tile's area, and one ragged edge."""
    y, x = np.indices(shape, np.float32)
    heading = rng.uniform(0, 2 * np.pi)
    beyond = x * np.cos(heading) + y * np.sin(heading)
    beyond += 12 * blotches(rng, shape, 140) + 2.5 * blotches(rng, shape, 20)
    return beyond < np.quantile(beyond, share)


def phone_photo_of_a_piece(tile, share, rng):
    """Broken off, turned, at another size and slant, on a floor, relit, and saved as JPEG."""
    present = broken_off(tile.shape[:2], share, rng)
    left, top, columns, rows = cv2.boundingRect(present.view(np.uint8))
    box, zoom = np.s_[top : top + rows, left : left + columns], rng.uniform(0.7, 1.3)
    side = round(zoom * np.hypot(rows, columns) * rng.uniform(1.15, 1.4))
    floor = GROUNDS[rng.integers(len(GROUNDS))]
    pose = {"turn": rng.uniform(0, 360), "shape": (side, side * 4 // 3), "zoom": zoom}
    frame, _ = photograph(tile[box], floor, rng, present=present[box], **pose)
    corners = np.float32([[0, 0], [4 / 3, 0], [4 / 3, 1], [0, 1]]) * side
    slant = cv2.getPerspectiveTransform(
        corners, np.float32(corners + rng.normal(0, 0.02 * side, (4, 2)))
    )
    frame = cv2.warpPerspective(frame, slant, frame.shape[1::-1], borderMode=cv2.BORDER_REFLECT)
    light = rng.uniform(0.65, 1.1) * rng.uniform(0.88, 1.12, 3)
    light = light * np.linspace(*rng.uniform(0.85, 1.1, 2), frame.shape[1])[:, None]
    frame = cv2.convertScaleAbs(np.float32((frame / 255) ** rng.uniform(0.8, 1.25) * light * 255))
    jpeg = cv2.imencode(
        ".jpg", cv2.GaussianBlur(frame, (0, 0), 0.7), [cv2.IMWRITE_JPEG_QUALITY, 85]
    )
    return cv2.imdecode(jpeg[1], cv2.IMREAD_COLOR)


def overlap(outline, mask):
    """Intersection over union."""
    drawn = np.zeros(mask.shape, np.uint8)
    if len(outline):
        cv2.fillPoly(drawn, [np.int32(np.rint(np.multiply(outline, 16)))], 1, shift=4)
    return (mask & (drawn > 0)).sum() / (mask | (drawn > 0)).sum()
