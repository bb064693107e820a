"""Work out a `Calibration` from frames of a checkerboard, a white slab and a colour reference."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.optimize import least_squares
from skimage.color import lab2rgb

from marble_line.common.errors import UsageError
from marble_line.vision.acquisition.frame_processor import FrameProcessor
from marble_line.vision.camera.calibration import POWERS, Calibration, GreyPatch, falloff_terms
from marble_line.vision.camera.lamp import Patch, read_patch
from marble_line.vision.camera.lens import Lens, Points
from marble_line.vision.camera.light import linear
from marble_line.vision.findings import Pixels
from marble_line.vision.inspection.shade import Lab, ground_colour, shrink
from marble_line.vision.segmentation.finder import find_slab
from marble_line.vision.segmentation.silhouette import NoSlab

WORST_FIT = 1.0  # pixels, root mean square over the board's corners
LEAST_REACH = 0.45  # of the way from the frame's centre to its corner, for the furthest corner
LEAST_WHITE = 0.15  # of the frame
WORST_MOTTLE = 0.04  # of the white slab's light, root mean square about the smooth fit
DARKEST_WHITE = 90  # sRGB level
CLIPPED = 253


@dataclass(frozen=True)
class Photo:
    """One frame for the calibration, with the name that errors call it by."""

    name: str  # for messages
    rgb: Pixels

    def unusable(self, why: str) -> UsageError:
        """The error that says why this frame cannot be used."""
        return UsageError(f"{self.name}: {why}")


@dataclass(frozen=True)
class Board:
    """The side of a checkerboard's square, its thickness, and the lens's height, in metres."""

    square: float
    thickness: float = 0.0
    camera_height: float = 1.0

    def __post_init__(self) -> None:
        if not 0.001 <= self.square <= 0.5:
            raise UsageError("the board's squares must be from 1 to 500 mm")
        if not 0 <= self.thickness < self.camera_height / 2:
            raise UsageError("the board's thickness must be from 0 to half the camera's height")


def calibrate(
    boards: Sequence[Photo], board: Board, white: Photo, patch: Patch | None
) -> Calibration:
    """Lens, scale and flat field, with colour left as the camera gives it."""
    for photo in boards:
        _check_same_size(photo, white.rgb.shape[1], len(white.rgb))
    lens, square_pixels, scale_error = _fit_lens(boards)
    return Calibration(
        width=lens.width,
        height=lens.height,
        metres_per_pixel=board.square / square_pixels / (1 - board.thickness / board.camera_height),
        scale_error=scale_error,
        radial=lens.radial,
        tilt=lens.tilt,
        falloff=_fit_falloff(white, lens),
        colour_gain=(1.0, 1.0, 1.0),
        grey_patch=_grey_patch(white, patch) if patch else None,
    )


def with_colour(calibration: Calibration, reference: Photo, lab: Lab) -> Calibration:
    """The calibration under which the plain tile in `reference` has the colour `lab`."""
    _check_same_size(reference, calibration.width, calibration.height)
    patch = calibration.grey_patch.place if calibration.grey_patch else None
    capture = FrameProcessor(calibration, patch).process(reference.rgb, 0.0, 0.0)
    if capture.pixels is None:
        raise reference.unusable(capture.problem)
    seen, true = lab2rgb(np.array([ground_colour(capture.pixels), lab])) * 255
    if seen.max() >= CLIPPED:
        raise reference.unusable("the reference is clipped; shorten the exposure")
    gain = linear(true) / np.maximum(linear(seen), 1e-6)
    if not 1 / 3 <= gain.min() <= gain.max() <= 3:
        raise reference.unusable("far from the L, a and b given; check them and the exposure")
    return calibration.model_copy(update={"colour_gain": tuple(gain.tolist())})


def _check_same_size(photo: Photo, width: int, height: int) -> None:
    if photo.rgb.shape[:2] != (height, width):
        raise photo.unusable(f"not {width}x{height} like the white slab's; use whole frames")


def _board_corners(photo: Photo) -> tuple[NDArray[np.complex128], Points]:
    """Each inner corner's place on the board, in squares, and in the frame."""
    grey = cv2.cvtColor(photo.rgb, cv2.COLOR_RGB2GRAY)
    zoom = min(1200 / max(grey.shape), 1.0)
    small = cv2.resize(grey, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    any_size = cv2.CALIB_CB_LARGER | cv2.CALIB_CB_EXHAUSTIVE
    found, rough, layout = cv2.findChessboardCornersSBWithMeta(small, (4, 4), any_size)
    if not found:
        raise photo.unusable("no checkerboard of at least 5x5 squares is in view")
    grid = ((rough + 0.5) / zoom - 0.5).reshape(*layout.shape, 2)
    right, down = (complex(*(grid[at] - grid[0, 0])) for at in ((0, 1), (1, 0)))
    reach = max(int(min(abs(right) / 3, 15)), 2)
    stop = (cv2.TERM_CRITERIA_EPS + cv2.TERM_CRITERIA_COUNT, 40, 0.001)
    corners = cv2.cornerSubPix(grey, grid.reshape(-1, 2), (reach, reach), (-1, -1), stop)
    row, column = np.indices(layout.shape).reshape(2, -1)
    return column + 1j * row * np.sign((down / right).imag), corners.astype(np.float64)


def _fit_lens(boards: Sequence[Photo]) -> tuple[Lens, float, float]:
    """The lens, the pixels in a square, and the relative uncertainty of that.

    Every board lies flat on the belt, so the views differ only by a turn and a shift.
    """
    views = [_board_corners(photo) for photo in boards]
    height, width, _ = boards[0].rgb.shape
    plain = Lens(width, height)
    seen = np.concatenate([corners for _, corners in views])
    if np.hypot(*(seen - plain.centre).T).max() < LEAST_REACH * plain.radius:
        raise boards[0].unusable("the board covers too little; add frames with it near the corners")

    def lens_of(values: NDArray) -> Lens:
        return Lens(width, height, tuple(values[1:3].tolist()), tuple(values[3:5].tolist()))

    def misses(values: NDArray) -> NDArray:
        ideal = np.concatenate(
            [
                values[0] * np.exp(1j * turn) * squares + x + 1j * y
                for (squares, _), (turn, x, y) in zip(views, values[5:].reshape(-1, 3), strict=True)
            ]
        )
        return (lens_of(values).distort(np.column_stack([ideal.real, ideal.imag])) - seen).ravel()

    poses = [np.polyfit(squares, corners @ [1, 1j], 1) for squares, corners in views]
    first = [(np.angle(step), origin.real, origin.imag) for step, origin in poses]
    fit = least_squares(
        misses, np.r_[abs(poses[0][0]), np.zeros(4), np.ravel(first)], x_scale="jac"
    )
    miss = np.sqrt(np.mean(fit.fun**2))
    if miss > WORST_FIT or np.abs(fit.x[1:5]).max() >= 0.5:
        raise boards[0].unusable(
            f"the corners miss the best lens by {miss:.1f} pixels; lay the board flat on the belt"
        )
    deviation = miss * np.sqrt(np.linalg.inv(fit.jac.T @ fit.jac)[0, 0])
    return lens_of(fit.x), float(fit.x[0]), float(2 * deviation / fit.x[0])


def _fit_falloff(white: Photo, lens: Lens) -> tuple:
    small, factor = shrink(white.rgb)
    face = np.zeros(small.shape[:2], np.uint8)
    with suppress(NoSlab):
        cv2.fillPoly(face, [(find_slab(white.rgb, lens).outline / factor).astype(np.int32)], (1,))
    y, x = np.nonzero(cv2.erode(face, np.ones((5, 5), np.uint8)))
    if len(x) < LEAST_WHITE * face.size or np.median(small[y, x]) < DARKEST_WHITE:
        raise white.unusable("no large white slab is at the centre of the frame")
    if np.mean(small[y, x] >= CLIPPED) > 0.01:
        raise white.unusable("the white slab is clipped; shorten the exposure")
    terms = falloff_terms(lens, (np.column_stack([x, y]) + 0.5) * factor - 0.5)
    terms = np.column_stack([np.ones(len(x)), terms])
    log_light = np.log(linear(small[y, x]) + 1e-6)
    # A slight pull on the higher powers keeps the fit tame beyond the white slab's edges.
    pull = np.diag(np.r_[0, 1e-6 * len(x) * (POWERS.sum(axis=1) > 2)])
    weights = np.linalg.solve(terms.T @ terms + pull, terms.T @ log_light)
    if np.std(terms @ weights - log_light) > WORST_MOTTLE:
        raise white.unusable("the white slab is veined, dirty or in a shadow; use a plain one")
    return tuple(map(tuple, weights[1:].T.tolist()))


def _grey_patch(white: Photo, patch: Patch) -> GreyPatch:
    light = read_patch(white.rgb, patch)
    if light is None:
        raise white.unusable("no even grey patch is at the place given")
    return GreyPatch(place=patch, light=tuple(light.tolist()))
