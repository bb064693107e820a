"""What the camera and the inspection report about a slab. Lengths are metres; zero is unknown.

Places on a slab are pixels of its straightened picture: x runs along the belt, y across it.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]


@dataclass(frozen=True)
class Size:
    """A slab's measured sides, how far a corner is out of square, and the error of these, in
    metres.
    """

    length: float = 0.0  # along the belt
    width: float = 0.0
    squareness: float = 0.0  # how far the worst corner is from a right angle, over the short side
    uncertainty: float = 0.0  # of each of the three, at 95%


@dataclass(frozen=True)
class Chip:
    """A piece missing from an edge: its place in pixels, and its length and depth in metres."""

    x: float
    y: float
    length: float  # along the edge
    depth: float
    corner: bool


@dataclass(frozen=True)
class Crack:
    """A crack: its place and course in pixels, and its length in metres if the scale is known."""

    x: float
    y: float
    length: float
    length_pixels: float
    path: tuple[float, ...] = ()  # x, y, x, y... along the crack


@dataclass(frozen=True)
class Capture:
    """The slab at the centre of one camera frame."""

    pixels: Pixels | None  # None when `problem` says why no slab could be cut out
    metres_per_pixel: float = 0.0
    size: Size = Size()
    chips: tuple[Chip, ...] = ()
    lateral: float = 0.0  # of the slab's centre from the frame's, positive to the left of travel
    skew: float = 0.0  # radians, anticlockwise seen from above
    problem: str = ""  # why this picture must not be graded
    warning: str = ""  # the lamp or lens needs attention soon
    fault: str = ""  # the lamp or lens needs attention before the next slab


@dataclass(frozen=True)
class Findings:
    """What inspection sees on the face of a slab."""

    lab: tuple[float, float, float]
    cracks: tuple[Crack, ...]
    signature: tuple[float, ...]  # for finding slabs that look alike
    crack_mask: NDArray[np.bool_]
