"""A slab as it really is. No station ever sees one of these."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from marble_line.line.messages import SlabGrade
from marble_line.sim.planning.jobs import TrueJob
from marble_line.sim.planning.scenario import Fault
from marble_line.vision.findings import Pixels

TURN = 0.4  # rad by which a slab turns when it is struck


@dataclass(frozen=True)
class ActiveFault:
    """A fault, and the world's time at which it struck."""

    fault: Fault
    since: float

    def lasts_at(self, now: float) -> bool:
        """Whether it is still in effect at this time."""
        return not 0 < self.fault.duration <= now - self.since


class Box(NamedTuple):
    """Something seen from above, square to the line's axes."""

    name: str
    x: float
    y: float
    length: float  # along x
    width: float
    top: float

    def overlaps(self, other: "Box") -> bool:
        """Whether two boxes overlap by more than a millimetre."""
        return (
            abs(self.x - other.x) < (self.length + other.length) / 2 - 0.001
            and abs(self.y - other.y) < (self.width + other.width) / 2 - 0.001
        )


NOWHERE = Box("", 0.0, 0.0, 0.0, 0.0, 0.0)
_NO_JOB = TrueJob()


@dataclass(frozen=True)
class StuckLabel:
    """A label on a slab, `from_front` metres behind its front edge."""

    barcode: str
    lines: tuple[str, ...]  # empty if a real printer made it
    bars: Pixels
    from_front: float
    wall_times: tuple[float, ...]  # what the wall clock read when it was stuck on, and before


def middle_colour(picture: Pixels) -> NDArray[np.float64]:
    """The mean red, green and blue in the middle of a picture."""
    rows, columns, _ = picture.shape
    middle = picture[rows * 2 // 5 : rows * 3 // 5 + 1, columns * 9 // 20 : columns * 11 // 20 + 1]
    return np.array(cv2.mean(middle)[:3])


@dataclass(frozen=True)
class RealFrame:
    """A whole frame from a real camera, and how the slab lies in it."""

    pixels: Callable[[], Pixels]
    y: float
    skew: float


@dataclass(eq=False)
class SimSlab:
    """The truth about one slab: its stone, its place in metres, and all that has happened to it."""

    number: int
    source: str
    truth: str  # the grade that its photo was given, or that it was made to have
    length: float
    width: float
    face: Callable[[], Pixels]
    metres_per_pixel: float  # at which a camera would see all of its detail
    frame: RealFrame | None = None  # which the camera gives in place of a drawn one
    job: TrueJob = _NO_JOB
    front: float = 0.0  # from the start of the belt
    y: float = 0.0
    skew: float = 0.0
    askew_by: float = 0.0  # what a turn on the belt has added to its extent along it
    disturbed: bool = False  # it has been held back or turned, so it is not where it should be
    by_lane: bool = False  # it left the belt by a gate, and others stacked it
    in_hand: bool = False  # being carried beside the belt, to be put on further along
    entered: bool = False  # it has reached the first photo-eye
    seen: bool = False  # by either photo-eye, for longer than a bounce
    awaiting: list[Fault] = field(default_factory=list)
    faults: dict[str, list[ActiveFault]] = field(default_factory=dict)
    labels: list[StuckLabel] = field(default_factory=list)
    last_scan: tuple[str, ...] = ()  # what the scanner last read on it
    entering: list[list[float]] = field(default_factory=list)  # wall times at the first eye
    passed_at: list[float] = field(default_factory=list)  # wall times since the second eye
    colour: list[float] | None = None  # of its middle, as the camera saw it in a steady light
    verdict: SlabGrade | None = None  # what the classifier made of its own picture
    #: The ID and grade of each picture that showed it. A PLC's delayed trigger takes a second one.
    pictures: set[tuple[str, str]] = field(default_factory=set)
    picked_as: str = ""
    lies: Box = NOWHERE  # once on a pallet
    put_at: Box | None = None  # where the robot put it, until a person moves it
    reviewed_as: str = ""  # the grade that a person gave it

    @property
    def thickness(self) -> float:
        """The thickness of its product, in metres."""
        return self.job.settings.slabs.thickness

    @property
    def back(self) -> float:
        """The place of its back edge, from the start of the belt."""
        return self.front - self.length - self.askew_by

    @property
    def centre(self) -> float:
        """The place of its centre, from the start of the belt."""
        return self.front - (self.length + self.askew_by) / 2

    def covers(self, x: float, margin: float = 0.0) -> bool:
        """Whether it lies on the belt over `x`, with `margin` metres to spare at each end."""
        return x <= self.front - margin and self.back + margin <= x and not self.in_hand

    def turn(self) -> None:
        """Turn it on the belt about its foremost corner, unless it has been turned already."""
        if not self.askew_by:
            self.skew, self.disturbed = TURN, True
            self.askew_by = self.length * (math.cos(TURN) - 1) + self.width * math.sin(TURN)
