"""All that the line knows about one slab."""

from dataclasses import dataclass
from enum import Enum

from marble_line.devices.protocols import Spot
from marble_line.line.messages import SlabGrade
from marble_line.line.settings import REVIEW, Format


class Place(str, Enum):
    """A slab is in exactly one of these."""

    ON_LINE = "on_line"
    PLACED = "placed"  # on a grade's pallet
    REVIEW = "review"  # on the review pallet
    REMOVED = "removed"
    PASSED = "passed"  # only watched, in shadow mode
    VOID = "void"  # a photo-eye's mistake: there was no such slab


@dataclass(frozen=True)
class Decision:
    pallet: str
    reason: str = ""  # why it goes to review, or the defects that a rule sorted it by
    shade: str = ""
    uniform: float = 0.0


@dataclass(frozen=True)
class Slot:
    pallet_id: str
    bay: int
    number: int  # from 1, at the bottom
    spot: Spot


@dataclass(eq=False)
class Slab:
    slab_id: str
    entered: float
    origin: float = 0.0  # the belt position at which its front was at the start of the belt
    length: float = 0.0  # from the photo-eyes; zero until its back has passed one
    at_second_eye: bool = False
    confirmed: bool = False  # in place and length, by the second photo-eye
    awaited: bool = False  # the camera has been told of it
    photographed: float = 0.0  # the picture's stamp
    lateral: float = 0.0
    skew: float = 0.0
    metres_per_pixel: float = 0.0
    calibration: str = ""
    grade_due: float = 0.0  # when the line gives up waiting for it
    grade: SlabGrade | None = None
    format: Format | None = None
    decision: Decision | None = None
    label: str = ""
    labelled: bool = False  # the labeler is done with it, for better or worse
    scanned: bool = False  # likewise the scanner
    slot: Slot | None = None  # set before the pick
    place: Place = Place.ON_LINE
    finished: float = 0.0

    def centred_at(self, x: float) -> float:
        """The belt position at which the slab's centre is `x` from the start of the belt."""
        return self.origin + x + self.length / 2

    def doubt(self, reason: str) -> None:
        """Send it to review. The first reason stands."""
        if self.decision is None or self.decision.pallet != REVIEW:
            self.decision = Decision(REVIEW, reason)

    def finish(self, place: Place, now: float) -> None:
        self.place, self.finished = place, now
        if place not in (Place.PLACED, Place.REVIEW):
            self.slot = None
