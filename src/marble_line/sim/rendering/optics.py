"""What a camera above the belt sees. It shares no arithmetic with the code that reads its frames.

Places are metres from the camera's axis: x along the belt, y to the left of travel, which is up
in the frame.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np
from numpy.typing import NDArray

from marble_line.sim.rendering.grounds import Ground, draw_ground

Image = NDArray[np.uint8]
Plane = NDArray  # of floats

#: Left, top, right and bottom, as fractions of the frame: on the rail beside the belt.
GREY_PATCH = (0.02, 0.01, 0.08, 0.05)

GROUND_SCALE = 0.002  # metres a pixel of the ground's own picture
PATCH_COLOUR = (150, 150, 150)

_LEVELS = np.arange(256) / 255
_LIGHT = np.where(_LEVELS > 0.04045, ((_LEVELS + 0.055) / 1.055) ** 2.4, _LEVELS / 12.92)
_LIGHT = _LIGHT.astype(np.float32)
_STEPS = 16383
_LEVEL = np.rint(np.interp(np.arange(_STEPS + 1) / _STEPS, _LIGHT, np.arange(256))).astype(np.uint8)


@dataclass(frozen=True)
class Optics:
    """The camera, its lens, the lamp and the ground that a frame is drawn with."""

    field_length: float = 0.9  # metres of belt in view
    field_width: float = 0.6
    camera_height: float = 1.0
    distortion: float = -0.004  # a ray at tangent r lands at about r (1 + distortion r^2)
    noise: float = 0.7  # in brightness, as a standard deviation in levels
    uneven_light: float = 0.03  # the share of the light that the frame's corners lose
    lamp_gain: float = 1.0
    yellowing: float = 0.0  # the share of its blue that the lamp has lost
    dirt: float = 0.0  # blur from a dirty lens, as a standard deviation in pixels
    grey_patch: bool = True
    ground: Ground = "black_belt"
    travel: float = 0.0  # metres that a belt has run; rollers stay where they are
    shadow: float = 0.0  # the share of the light that the ground loses beside a slab
    side_faces: bool = False  # whether those that are turned towards the lens show
    glare: float = 0.0  # light that the lamp's reflection adds to a polished face, where 1 is white


@dataclass(frozen=True)
class Notch:
    """A round bite out of a slab, centred at (x, y) from the slab's centre, in its own axes."""

    x: float
    y: float
    radius: float
    flake: bool = False  # it took only the polished top, and left paler stone beneath


@dataclass(frozen=True)
class SlabInView:
    """A slab on the belt. `face` has x along the belt and is stretched to the slab's size."""

    face: Image
    length: float
    width: float
    thickness: float = 0.02
    x: float = 0.0
    y: float = 0.0
    skew: float = 0.0  # radians, anticlockwise seen from above
    chips: tuple[Notch, ...] = ()


def render(
    optics: Optics, slabs: Iterable[SlabInView], metres_per_pixel: float, rng: np.random.Generator
) -> Image:
    """One frame, in which a pixel at the centre spans `metres_per_pixel` of belt."""
    view = _view(
        optics.field_length,
        optics.field_width,
        optics.camera_height,
        optics.distortion,
        metres_per_pixel,
    )
    rows, columns, _ = view.rays.shape
    frame = _ground(optics, view)
    if optics.grey_patch:
        left, top, right, bottom = np.multiply(GREY_PATCH, (columns, rows, columns, rows))
        frame[int(top) : math.ceil(bottom), int(left) : math.ceil(right)] = PATCH_COLOUR
    for slab in slabs:
        _lay(frame, slab, view, optics)
    frame = _expose(frame, optics)
    return add_noise(frame, optics.noise, rng) if optics.noise else frame


@dataclass(frozen=True)
class _View:
    rays: Plane  # rows x columns x 2: where each pixel's ray meets the belt
    metres_per_pixel: float
    bend: float  # the furthest that the lens moves a ray, in metres

    def window(self, x: float, y: float, along: float, across: float) -> tuple[slice, slice]:
        """Rows and columns that hold everything within `along` and `across` of (x, y)."""
        rows, columns, _ = self.rays.shape

        def span(count: int, middle: float, reach: float) -> slice:
            centre = count / 2 + middle / self.metres_per_pixel
            pixels = (reach + self.bend) / self.metres_per_pixel + 2
            return slice(max(int(centre - pixels), 0), max(int(centre + pixels), 0))

        return span(rows, -y, across), span(columns, x, along)


@lru_cache(maxsize=4)
def _view(length: float, width: float, height: float, distortion: float, scale: float) -> _View:
    columns, rows = round(length / scale), round(width / scale)
    x, y = np.meshgrid(np.arange(columns) - (columns - 1) / 2, (rows - 1) / 2 - np.arange(rows))
    straight = np.dstack([x, y]) * scale
    rays = straight / (1 + distortion * (straight**2).sum(axis=2, keepdims=True) / height**2)
    return _View(rays.astype(np.float32), scale, float(np.abs(rays - straight).max()))


def _ground(optics: Optics, view: _View) -> Image:
    texture = _texture(optics.ground)
    if optics.ground == "black_belt":
        return np.tile(texture[:1, :1].repeat(view.rays.shape[1], axis=1), (len(view.rays), 1, 1))
    moved = optics.travel / GROUND_SCALE % (2 * texture.shape[1]) * optics.ground.endswith("belt")
    at = cv2.transform(
        view.rays, np.array([[1 / GROUND_SCALE, 0, -moved], [0, 1 / GROUND_SCALE, 300]])
    )
    return cv2.remap(texture, at, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)  # type: ignore[call-overload]


@lru_cache(maxsize=2)
def _texture(ground: Ground) -> Image:
    return draw_ground(ground, (600, 1200), np.random.default_rng(0))


def _lay(frame: Image, slab: SlabInView, view: _View, optics: Optics) -> None:
    """Draw a slab: its shadow, then its sides from the belt upwards, then its face."""
    nearer = 1 - slab.thickness / optics.camera_height  # the face's distance over the belt's
    cos, sin = math.cos(slab.skew), math.sin(slab.skew)
    reach = 3 * slab.thickness * bool(optics.shadow or optics.side_faces)
    along = (abs(cos) * slab.length + abs(sin) * slab.width) / 2 + reach
    across = (abs(sin) * slab.length + abs(cos) * slab.width) / 2 + reach
    window = view.window(slab.x / nearer, slab.y / nearer, along / nearer, across / nearer)
    behind, pixel = frame[window], view.metres_per_pixel * nearer
    if not behind.size:
        return

    def on_slab(distance: float, shift: float = 0.0) -> Plane:
        """Where each ray is, in the slab's own axes, at this share of its way to the belt."""
        x, y = slab.x + shift, slab.y - shift
        to_slab = [
            [cos * distance, sin * distance, -cos * x - sin * y],
            [-sin * distance, cos * distance, sin * x - cos * y],
        ]
        return np.asarray(cv2.transform(view.rays[window], np.array(to_slab)))

    if optics.shadow and slab.thickness:
        shade = _cover(slab, on_slab(1.0, 0.7 * slab.thickness), slab.thickness).clip(0, 1)
        behind[:] = _encode(_LIGHT[behind] * (1 - optics.shadow * shade[..., None]))
    places = on_slab(nearer)
    stone = _sample(slab, places, pixel)
    if optics.side_faces:
        _paint(behind, cv2.convertScaleAbs(stone, None, 0.55), _cover(slab, on_slab(1.0), pixel))
    for chip in slab.chips:
        if chip.flake:
            inside = chip.radius - np.hypot(places[..., 0] - chip.x, places[..., 1] - chip.y)
            _paint(stone, cv2.convertScaleAbs(stone, None, 0.2, 204), inside / pixel + 0.5)
    if optics.glare:
        from_lamp = ((view.rays[window] - np.array([0.08, 0.05], np.float32)) ** 2).sum(
            axis=2, keepdims=True
        )
        stone = _encode(_LIGHT[stone] + optics.glare * np.exp(-from_lamp / 0.05**2))
    _paint(behind, stone, _cover(slab, places, pixel))


def _paint(behind: Image, colours: NDArray, cover: Plane) -> None:
    rim = np.divmod(np.flatnonzero((cover > 0) & (cover < 1)), cover.shape[1])
    share = cover[rim][:, None]
    colours[rim] = _encode(_LIGHT[colours[rim]] * share + _LIGHT[behind[rim]] * (1 - share))
    cv2.copyTo(colours, (cover > 0).view(np.uint8), behind)


def _sample(slab: SlabInView, places: Plane, pixel: float) -> Image:
    face = slab.face
    if face.shape[1] * pixel > 1.3 * slab.length:  # a pixel averages the detail that it spans
        size = (math.ceil(slab.length / pixel), math.ceil(slab.width / pixel))
        face = np.asarray(cv2.resize(face, size, interpolation=cv2.INTER_AREA))
    rows, columns, _ = face.shape
    to_face = [
        [columns / slab.length, 0, (columns - 1) / 2],
        [0, -rows / slab.width, (rows - 1) / 2],
    ]
    at = cv2.transform(places, np.array(to_face))
    return cv2.remap(face, at, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)  # type: ignore[call-overload]


def _cover(slab: SlabInView, places: Plane, pixel: float) -> Plane:
    """How much of each pixel is stone; 0 or less is none, and 1 or more is all."""
    x, y = cv2.split(places)
    inside = np.minimum(slab.length / 2 - np.abs(x), slab.width / 2 - np.abs(y))
    for chip in (each for each in slab.chips if not each.flake):
        inside = np.minimum(inside, np.hypot(x - chip.x, y - chip.y) - chip.radius)
    return inside / pixel + 0.5


def _encode(light: Plane) -> Image:
    return _LEVEL.take((np.minimum(light, 1) * _STEPS + 0.5).astype(np.uint16))


def _expose(frame: Image, optics: Optics) -> Image:
    if not (optics.uneven_light or optics.yellowing or optics.dirt or optics.lamp_gain != 1):
        return frame
    colour = optics.lamp_gain * (1 - optics.yellowing * np.array([0.0, 0.3, 1.0]))
    light: Plane = cv2.LUT(frame, (_LIGHT[None, :, None] * colour).astype(np.float32))
    light *= _falloff(*frame.shape[:2], optics.uneven_light)
    if optics.dirt:
        light = cv2.GaussianBlur(light, (0, 0), optics.dirt)
    return _encode(np.asarray(light))


@lru_cache(maxsize=2)
def _falloff(rows: int, columns: int, loss: float) -> Plane:
    """Vignetting, under a lamp that hangs a little off the camera's axis."""
    y, x = np.ogrid[-1 : 1 : rows * 1j, -1 : 1 : columns * 1j]  # type: ignore[misc]
    away = ((x - 0.1) ** 2 + (y + 0.15) ** 2) / 2
    return np.repeat((1 - loss) ** away[..., None], 3, axis=2).astype(np.float32)


def add_noise(frame: Image, deviation: float, rng: np.random.Generator) -> Image:
    """Add sensor noise with this standard deviation in levels.

    Drawing fresh noise would take longer than the rest, so frames take slices of one long array.
    """
    start = 3 * rng.integers(frame.size // 3)
    noise = _noise_roll(frame.size, deviation)[start : start + frame.size].reshape(frame.shape)
    return np.asarray(cv2.add(frame, noise, dtype=cv2.CV_8U))


@lru_cache(maxsize=2)
def _noise_roll(size: int, deviation: float) -> NDArray[np.int16]:
    roll = np.random.default_rng(0).standard_normal(2 * size // 3, np.float32)
    return np.rint(roll * deviation).astype(np.int16).repeat(3)
