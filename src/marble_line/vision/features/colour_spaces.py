"""The papers' linear colour spaces."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import cv2
import numba
import numpy as np

from marble_line.vision.threads import map_in_threads, thread_count

_FRACTION_BITS = 22  # as many as leave room for 0-255 in an int32


@dataclass(frozen=True, eq=False)
class Space:
    """A linear colour space: its channels' names, and the matrix from RGB."""

    channels: tuple[str, str, str]
    matrix: np.ndarray  # a row per channel, a column each for R, G and B
    #: How many times each channel is halved before texture is measured over scales.
    octaves: tuple[int, int, int] = (0, 0, 0)

    @cached_property
    def _fixed_point(self) -> np.ndarray:
        """Per channel, the weights and offset that take its full possible range to 0-255."""
        weights = self.matrix / np.abs(self.matrix).sum(axis=1, keepdims=True)
        lowest = 255 * np.minimum(weights, 0).sum(axis=1)
        half_up = 0.5 + 1e-4  # K-L has exact halves, which must all round the same way
        scaled = np.column_stack([weights, half_up - lowest]) * 2**_FRACTION_BITS
        return np.rint(scaled).astype(np.int32)

    def plane(self, rgb: np.ndarray, channel: int) -> np.ndarray:
        """One channel as height x width `uint8`, on the same scale for every image."""
        if rgb.ndim != 3 or rgb.shape[2] != 3 or rgb.dtype != np.uint8 or not rgb.size:
            raise ValueError(f"expected height x width x 3 uint8, not {rgb.shape} {rgb.dtype}")
        pixels = rgb.ravel()
        pixels.flags.writeable = False  # one compiled version serves every caller
        plane = np.empty(rgb.shape[:2], np.uint8)
        _project(pixels, self._fixed_point[channel], plane.ravel())
        return plane

    def finest_scale(self, rgb: np.ndarray, channel: int) -> np.ndarray:
        """`plane` as `float32`, halved `octaves` times: the eye sees colour more coarsely."""
        plane: np.ndarray = self.plane(rgb, channel).astype(np.float32)
        for _ in range(self.octaves[channel]):
            plane = cv2.pyrDown(plane)
        return plane

    def measure(
        self, rgb: np.ndarray, describe: Callable[[np.ndarray], dict[str, float]]
    ) -> dict[str, float]:
        """What `describe` finds in each channel's `finest_scale`, named after the channel."""
        parts = map_in_threads(
            lambda channel: describe(self.finest_scale(rgb, channel)),
            range(3),
            thread_count(rgb.size // 3),
        )
        return {
            f"{channel}_{name}": value
            for channel, part in zip(self.channels, parts, strict=True)
            for name, value in part.items()
        }


_XYZ = [[0.607, 0.174, 0.201], [0.299, 0.587, 0.114], [0.000, 0.066, 1.116]]
_YIQ = [[0.299, 0.587, 0.114], [0.596, -0.274, -0.322], [0.211, -0.523, 0.312]]
_KL = [[0.333, 0.333, 0.333], [0.500, 0.000, -0.500], [-0.500, 1.000, -0.500]]
# Dislaire et al. reach opponent colour through an XYZ of their own.
_OPPONENT = np.matmul(
    [[0.279, 0.72, -0.107], [-0.449, 0.29, -0.077], [0.086, -0.59, 0.501]],
    [[0.6067, 0.1736, 0.2001], [0.2988, 0.5868, 0.1143], [0.0000, 0.0661, 1.1149]],
)

SPACES = {
    "rgb": Space(("r", "g", "b"), np.eye(3)),
    "xyz": Space(("x", "y", "z"), np.array(_XYZ)),
    "yiq": Space(("y", "i", "q"), np.array(_YIQ)),
    "kl": Space(("i1", "i2", "i3"), np.array(_KL)),
    "opponent": Space(("light_dark", "red_green", "blue_yellow"), _OPPONENT, octaves=(0, 1, 2)),
}


@numba.njit(cache=True, nogil=True)
def _project(pixels: np.ndarray, weights: np.ndarray, plane: np.ndarray) -> None:
    red, green, blue, offset = weights[0], weights[1], weights[2], weights[3]
    for at in range(plane.size):
        level = red * pixels[3 * at] + green * pixels[3 * at + 1] + blue * pixels[3 * at + 2]
        plane[at] = np.int32(level + offset) >> _FRACTION_BITS
