"""A slab as the controller knows it, and the stages that it passes through."""

from dataclasses import dataclass, field
from enum import Enum, auto

from marble_line.devices.protocols import Label, Spot
from marble_line.line.jobs import Job
from marble_line.line.labels import grade_on_label, label_for
from marble_line.line.messages import SlabGrade
from marble_line.line.settings import REVIEW, Format


class Stage(Enum):
    """How far a slab has come on its way from the first photo-eye to a pallet."""

    ENTERING = auto()  # its front has reached a photo-eye, and its length is not known yet
    GRADING = auto()  # the camera has been told of it; its picture and grade are awaited
    ROUTED = auto()  # its destination is decided
    LABELLING = auto()
    LABELLED = auto()  # the labeler has answered, whether or not it succeeded
    SCANNING = auto()
    SCANNED = auto()  # the scanner has answered
    PICKING = auto()  # the robot has been sent for it, and it is still on the belt
    CARRYING = auto()  # the robot has lifted it clear of the belt
    DIVERTING = auto()  # a gate or a PLC has been told to take it
    DELIVERED = auto()  # it is on a stack or in a lane, and may yet prove to be another slab
    UNACCOUNTED = auto()  # its placement failed, and only a person can tell where it is
    FINISHED = auto()  # it has left the line, and its `Place` says where to


#: The stages in which a slab lies on the belt with no outlet at work on it.
ON_THE_BELT = (
    *(Stage.ENTERING, Stage.GRADING, Stage.ROUTED, Stage.LABELLING),
    *(Stage.LABELLED, Stage.SCANNING, Stage.SCANNED),
)

#: Every change of stage that is allowed, with its cause. `make docs` draws the manual's diagram
#: from this table.
TRANSITIONS: dict[tuple[Stage, Stage], str] = {
    (Stage.ENTERING, Stage.GRADING): "its length is measured",
    (Stage.ENTERING, Stage.ROUTED): "put on by hand",
    (Stage.GRADING, Stage.ROUTED): "graded, or sent to review",
    (Stage.ROUTED, Stage.LABELLING): "the second photo-eye confirms it",
    (Stage.ROUTED, Stage.LABELLED): "confirmed, with no printer",
    (Stage.LABELLING, Stage.LABELLED): "the labeler answers",
    (Stage.LABELLED, Stage.SCANNING): "it nears the scanner",
    (Stage.LABELLED, Stage.PICKING): "for review, or with no scanner",
    (Stage.SCANNING, Stage.SCANNED): "the scanner answers",
    (Stage.SCANNED, Stage.LABELLED): "the line stops, with it at the pick point",
    (Stage.SCANNED, Stage.PICKING): "a pallet has room",
    (Stage.PICKING, Stage.LABELLED): "refused, or not gripped",
    (Stage.PICKING, Stage.SCANNED): "the same, if it was scanned on its way",
    (Stage.PICKING, Stage.CARRYING): "lifted",
    (Stage.PICKING, Stage.DELIVERED): "placed",
    (Stage.PICKING, Stage.UNACCOUNTED): "the robot fails",
    (Stage.CARRYING, Stage.DELIVERED): "placed",
    (Stage.CARRYING, Stage.UNACCOUNTED): "the robot fails",
    (Stage.LABELLED, Stage.DIVERTING): "for review, or with no scanner",
    (Stage.SCANNED, Stage.DIVERTING): "it nears its gate",
    (Stage.ROUTED, Stage.DIVERTING): "a PLC is told its lane",
    (Stage.DIVERTING, Stage.DELIVERED): "the lane's eye sees it",
    (Stage.DIVERTING, Stage.LABELLED): "the gate misses it",
    (Stage.DIVERTING, Stage.FINISHED): "the belt is cleared, or a PLC reports its lane",
    (Stage.DELIVERED, Stage.FINISHED): "its identity is certain, or the lane is cleared",
    (Stage.DELIVERED, Stage.UNACCOUNTED): "tracking is lost",
    (Stage.UNACCOUNTED, Stage.FINISHED): "the operator says where it is",
    **{(stage, Stage.FINISHED): "the belt is cleared" for stage in ON_THE_BELT},
}


class InvalidTransition(RuntimeError):
    """A bug in the controller: it tried a change of stage that `TRANSITIONS` does not allow."""


class Sighting(Enum):
    """How much the photo-eyes have seen of a slab. The tracker alone sets it."""

    FIRST_EYE = auto()
    AT_SECOND_EYE = auto()
    CONFIRMED = auto()  # the second eye has seen all of it, at the expected place and length


class Place(str, Enum):
    """Where the line left a slab. It stays the same if a person moves the slab later."""

    ON_LINE = "on_line"
    PLACED = "placed"  # on a grade's pallet
    REVIEW = "review"  # on the review pallet
    REMOVED = "removed"
    PASSED = "passed"  # only watched, in shadow mode
    VOID = "void"  # a photo-eye's mistake: there was no such slab


@dataclass(frozen=True)
class Decision:
    """The name of the pallet that a slab is to go on, and why."""

    pallet: str
    reason: str = ""  # why it goes to review, or the defects that a rule sorted it by
    shade: str = ""
    uniform: float = 0.0


@dataclass(frozen=True)
class Slot:
    """One position on one pallet."""

    pallet_id: str
    bay: int
    number: int  # from 1, at the bottom
    spot: Spot | None  # unknown at the end of a lane, where others do the stacking


@dataclass(eq=False)
class Slab:
    """All that the controller knows about one slab. Lengths are metres."""

    slab_id: str
    entered: float
    job: Job = field(default_factory=Job)
    origin: float = 0.0  # the belt position at which its front was at the start of the belt
    length: float = 0.0  # from the photo-eyes; zero until its back has passed one
    sighting: Sighting = Sighting.FIRST_EYE
    reached: float = 0.0  # the place of the last photo-eye that saw its front
    passed: float = 0.0  # and of the last that saw all of it
    stage: Stage = Stage.ENTERING
    image_stamp: float = 0.0  # zero until its picture has arrived
    lateral: float = 0.0
    skew: float = 0.0
    metres_per_pixel: float = 0.0
    calibration: str = ""
    grade_due: float = 0.0  # when the line gives up waiting for it
    grade: SlabGrade | None = None
    format: Format | None = None
    decision: Decision | None = None
    label: str = ""
    slot: Slot | None = None  # set before the pick
    outlet: str = ""  # the name of the one that has been told to take it
    identified: bool = False  # whether no other slab can be what its outlet took
    plc_sequence: int = 0  # of its trigger, if a PLC leads
    plc_slab: int = 0  # that PLC's own number for it
    from_record: bool = False  # so that it has only a part of its grade's findings
    place: Place = Place.ON_LINE
    finished: float = 0.0

    # What people have done since it was stacked. Only a slab read from the record has these.
    verdict: str = ""  # the grade that a person last gave it
    corrected: bool = False  # whether its grade, format or job has been changed
    scrapped: float = 0.0

    @property
    def size(self) -> tuple[float, float]:
        """Its length and width. One that was not measured counts as the widest format."""
        if self.format:
            return self.format.length, self.format.width
        measured = self.grade.size.width if self.grade else 0.0
        return self.length, measured or max(size.width for size in self.job.product.slabs.formats)

    @property
    def thickness(self) -> float:
        """The thickness of its product."""
        return self.job.product.slabs.thickness

    @property
    def mass(self) -> float:
        """Its mass in kilograms, from its size and its product's density."""
        return self.job.product.slabs.mass(*self.size)

    @property
    def destination(self) -> str:
        """The name of the pallet that it is bound for, or "" until that is decided."""
        return self.decision.pallet if self.decision else ""

    @property
    def model(self) -> str:
        """The digest of the model that graded it, or "" until one has."""
        return self.grade.model_digest if self.grade else ""

    def make_label(self, now: float) -> Label:
        """The label that it should carry, dated with the wall time `now`."""
        grade = self.grade.grade if self.grade else ""
        return label_for(self.slab_id, grade_on_label(self.verdict, grade, self.destination), now)

    def centred_at(self, x: float) -> float:
        """The belt position at which the slab's centre is `x` from the start of the belt."""
        return self.origin + x + self.length / 2

    def move_to(self, stage: Stage) -> None:
        """Change the slab's stage. Raises `InvalidTransition` unless `TRANSITIONS` allows it."""
        if (self.stage, stage) not in TRANSITIONS:
            raise InvalidTransition(f"{self.slab_id}: from {self.stage.name} to {stage.name}")
        self.stage = stage

    def route(self, decision: Decision) -> None:
        """Set the slab's destination.

        One that is bound for review stays so, for its first reason.
        """
        if self.stage in (Stage.ENTERING, Stage.GRADING):
            self.move_to(Stage.ROUTED)
        if self.decision is None or self.decision.pallet != REVIEW:
            self.decision = decision

    def finish(self, place: Place, now: float) -> None:
        """Note that the slab left the line for `place` at the wall time `now`."""
        self.move_to(Stage.FINISHED)
        self.place, self.finished = place, now
        if place not in (Place.PLACED, Place.REVIEW):
            self.slot, self.outlet = None, ""
