"""A slab's life from photo-eye to pallet: picture, grade, decision, label, scan, pick."""

import itertools
from collections import deque
from functools import partial

from marble_line.devices.protocols import Placement, Progress, Spot
from marble_line.line.crew import Crew
from marble_line.line.journal import Event, Journal, Past
from marble_line.line.labeler import label_for, slab_id_in
from marble_line.line.layout import CAMERA_WINDOW, LABEL_WINDOW
from marble_line.line.messages import (
    BeltState,
    Command,
    CommandResult,
    SlabGrade,
    SlabImage,
    Status,
    Task,
)
from marble_line.line.pallets import Pallet, Yard
from marble_line.line.routing import format_of, route
from marble_line.line.settings import REVIEW, LineSettings
from marble_line.line.slab import Place, Slab
from marble_line.line.tracking import Tracker, TrackingLost

#: A slab this near to where it should stop has arrived; this far beyond, it is out of reach.
ARRIVED = 0.025
OUT_OF_REACH = 0.15


class Flow:
    def __init__(
        self, settings: LineSettings, crew: Crew, journal: Journal, run: str, past: Past
    ) -> None:
        self.settings = settings
        self.journal = journal
        self.now = 0.0  # on the steady clock, by which all is controlled
        self.clock_offset = 0.0  # from that to the wall clock
        self.tracker = Tracker(settings, self.new_slab)
        pallet_ids = (f"{run}-P{number:03}" for number in itertools.count(1))
        self.yard = Yard(settings, past.pallets, partial(next, pallet_ids))
        self.lost = ""  # why the belt has to be cleared
        self.picking: Slab | None = None
        self.unaccounted: dict[Slab, str] = {}  # picked, but not known to have arrived, and why
        self.bays_unchecked = past.new and settings.line.mode != "shadow"
        self.refusal = ""  # the robot's
        self.wrong_model: str | None = None  # the digest of one whose grades do not count
        self.in_the_way: Pallet | None = None
        self.finished = 0
        self.finish_times: deque[float] = deque(maxlen=12)
        self._crew = crew
        self._shadow = settings.line.mode == "shadow"
        self._slab_ids = (f"{run}-{number:06}" for number in itertools.count(1))
        for slab in past.slabs:
            if slab.slot:
                self.unaccounted[slab] = "the line stopped while it was being placed"
            else:
                self.tracker.slabs.append(slab)

    @property
    def wall(self) -> float:
        """The time for the record and for labels."""
        return self.now + self.clock_offset

    def new_slab(self) -> Slab:
        slab = Slab(next(self._slab_ids), self.wall)
        self.journal.note(slab)
        return slab

    def follow(self, belt: BeltState) -> None:
        if not self.lost:
            try:
                self.tracker.follow(belt)
            except TrackingLost as reason:
                self.lose(str(reason))

    def lose(self, reason: str) -> None:
        """Nothing that is on the belt now will be labelled or picked."""
        self._crew.withdraw()
        if self._shadow:
            for slab in list(self.tracker.slabs):
                self.finish(slab, Place.PASSED if slab.photographed else Place.VOID)
            self.tracker.restart()
        else:
            self.lost = self.lost or reason

    def advance(self, position: float, producing: bool, at_rest: bool) -> None:
        """Give each slab's next order, where it is time."""
        if self.lost:
            return
        for slab in list(self.tracker.slabs):
            if slab.length and not slab.awaited and not slab.decision:
                self._photograph(slab)
            if self._has_the_wrong_model(slab):
                self._doubt(slab, "a restarted classifier graded it with the wrong model")
            if slab.decision is None:
                stopped = bool(slab.length) and position >= self._label_stop(slab) - ARRIVED
                self._wait_for_grade(slab, producing and stopped)
            elif self._shadow:
                self.finish(slab, Place.PASSED)
            elif producing and slab.confirmed and not (slab.label or slab.labelled):
                self._label(slab, slab.decision.pallet)
        if self.tracker.slabs and not self._shadow and self.picking is None:
            self._hand_over(self.tracker.slabs[0], position, producing, at_rest)

    def limit(self) -> float:
        """The belt position that must not be passed yet."""
        if self.picking in self.tracker.slabs:
            return float("-inf")
        stops = [
            slab.centred_at(self.settings.layout.pick) if slab.labelled else self._label_stop(slab)
            for slab in self.tracker.slabs
            if slab.length
        ]
        return min(stops, default=float("inf"))

    # The camera and the classifier

    def _photograph(self, slab: Slab) -> None:
        slab.awaited = True
        centred = slab.centred_at(self.settings.layout.camera)
        early = min(CAMERA_WINDOW, self.settings.belt.speed * self.settings.tracking.poll / 2)
        command = Command(
            "camera",
            Task.CAPTURE,
            slab_id=slab.slab_id,
            earliest=centred - early,
            latest=centred + CAMERA_WINDOW,
        )
        self._crew.order(command, lambda result: self._check("camera", slab, result.problem))

    def receive_image(self, image: SlabImage) -> None:
        slab = self._on_belt(image.slab_id)
        if slab and slab.awaited and not slab.photographed:
            slab.photographed, slab.lateral, slab.skew = image.stamp, image.lateral, image.skew
            slab.metres_per_pixel, slab.calibration = image.metres_per_pixel, image.calibration
            self.journal.note(image, slab)
            self._decide(slab)

    def receive_grade(self, grade: SlabGrade) -> None:
        slab = self._on_belt(grade.slab_id)
        if slab is None or not slab.awaited or slab is self.picking:
            return
        if slab.grade is None:
            slab.grade = grade
            self.journal.note(slab)
            self._decide(slab)
        elif (grade.status, grade.grade) != (slab.grade.status, slab.grade.grade):
            self._doubt(slab, "it was given two different grades")

    def _decide(self, slab: Slab) -> None:
        grade = slab.grade
        if grade is None or not slab.photographed or slab.decision:
            return
        unusable = grade.status == Status.BAD_IMAGE
        self._crew.score("classifier", f"bad image: {grade.reason}" if unusable else "")
        slab.format = format_of(grade.size, self.settings)
        tolerance = self.tracker.tolerance(slab.length) + grade.size.uncertainty
        if abs(grade.stamp - slab.photographed) > 1e-6:
            self._doubt(slab, "its grade is of another picture")
        elif abs(grade.size.length - slab.length) > tolerance:
            self._doubt(slab, "the camera and the photo-eye disagree about its length")
        else:
            slab.decision = route(grade, self.settings)

    def _has_the_wrong_model(self, slab: Slab) -> bool:
        routed = slab.decision and slab.decision.pallet != REVIEW and slab is not self.picking
        return bool(routed and slab.grade and slab.grade.model_digest == self.wrong_model)

    def _wait_for_grade(self, slab: Slab, needed: bool) -> None:
        if not (needed and slab.grade_due):
            slab.grade_due = self.now + self.settings.classifier.timeout
        elif self.now >= slab.grade_due:
            self._crew.withdraw(slab.slab_id)
            self._check("classifier", slab, "no grade arrived in time")

    # The labeler

    def _label_stop(self, slab: Slab) -> float:
        return slab.centred_at(self.settings.layout.labeler) + self._label_window(slab) / 2

    def _label_window(self, slab: Slab) -> float:
        return min(LABEL_WINDOW, slab.length / 3)

    def _label(self, slab: Slab, pallet: str) -> None:
        if "labeler" not in self._crew.stations:
            slab.labelled = True
            return
        grade = slab.grade.grade if slab.grade and pallet != REVIEW else ""
        label = label_for(slab.slab_id, grade or pallet, self.wall)
        slab.label = label.barcode
        self.journal.note(slab)
        if not self.journal.commit():
            slab.label = ""
            return
        centred, window = slab.centred_at(self.settings.layout.labeler), self._label_window(slab)
        command = Command(
            "labeler",
            Task.LABEL,
            slab_id=slab.slab_id,
            earliest=centred - window,
            latest=centred + window,
            text=(label.barcode, *label.lines),
        )
        self._crew.order(command, partial(self._labelled, slab))

    def _labelled(self, slab: Slab, result: CommandResult) -> None:
        slab.labelled = True
        self._check("labeler", slab, result.problem)

    # The scanner and the palletizer

    def _hand_over(self, slab: Slab, position: float, producing: bool, at_rest: bool) -> None:
        beyond = position - slab.centred_at(self.settings.layout.pick)
        if beyond > OUT_OF_REACH:
            self.lose(f"{slab.slab_id} ran past the palletizer")
        elif not (producing and at_rest and slab.decision and slab.labelled and beyond > -ARRIVED):
            slab.scanned = False  # a scan vouches for a slab only until the line next stops
        elif self._crew.awaits(Task.SCAN, slab.slab_id):
            return
        elif slab.scanned or slab.decision.pallet == REVIEW or "scanner" not in self._crew.stations:
            self._pick(slab, slab.decision.pallet, self.settings.layout.pick + beyond)
        else:
            command = Command("scanner", Task.SCAN, slab_id=slab.slab_id)
            self._crew.order(command, partial(self._scanned, slab))

    def _scanned(self, slab: Slab, result: CommandResult) -> None:
        slab.scanned = True
        self.journal.note(Event(self.wall, "scanned", slab.slab_id, " | ".join(result.barcodes)))
        problem = result.problem or ("" if result.barcodes else "its label could not be read")
        if not problem and [code.strip() for code in result.barcodes] != [slab.label]:
            problem = f"its label reads {', '.join(map(slab_id_in, result.barcodes))}"
        self._check("scanner", slab, problem)

    def _pick(self, slab: Slab, destination: str, x: float) -> None:
        pallet = self.yard.pallet_for(slab) or self.yard.begin(slab, destination, self.wall)
        if pallet is None:
            self.in_the_way = self.yard.to_swap(destination)
            return
        slab.slot = self.yard.next_slot(pallet)
        self.journal.note(pallet, slab)
        if not self.journal.commit():
            slab.slot = None
            return
        stone = self.settings.slabs
        length, width = self.size_of(slab)
        pick = Spot(x, slab.lateral, self.settings.belt.height + stone.thickness, slab.skew)
        mass = stone.mass(length, width)
        job = Placement(slab.slab_id, length, width, stone.thickness, mass, pick, slab.slot.spot)
        self.picking = slab
        command = Command("palletizer", Task.PLACE, slab_id=slab.slab_id, placement=job)
        self._crew.order(command, partial(self._progressed, slab))

    def _progressed(self, slab: Slab, result: CommandResult) -> None:
        untouched = slab in self.tracker.slabs
        if result.progress == Progress.CARRYING:
            self._off_belt(slab)
            return
        self.picking = None
        if result.progress == Progress.PLACED:
            self.stack(slab)
        elif untouched and result.progress in (Progress.REFUSED, Progress.NO_GRIP):
            slab.slot, slab.scanned = None, False
            self.journal.note(slab)
            if result.progress == Progress.NO_GRIP:
                self.lose(f"the gripper could not lift {slab.slab_id}")
            else:
                self.refusal = result.problem or "the robot gave no reason"
        else:
            self._off_belt(slab)
            self.unaccounted[slab] = result.problem or "the robot gave no reason"

    def stack(self, slab: Slab) -> None:
        """It lies in its slot."""
        assert slab.slot
        pallet = self.yard.bays[slab.slot.bay]
        pallet.count += 1
        pallet.mass += self.settings.slabs.mass(*self.size_of(slab))
        self.journal.note(pallet)
        self.finish(slab, Place.REVIEW if pallet.destination == REVIEW else Place.PLACED)
        self.finished += 1
        self.finish_times.append(self.now)

    def finish(self, slab: Slab, place: Place) -> None:
        self._off_belt(slab)
        slab.finish(place, self.wall)
        self.journal.note(slab)

    def size_of(self, slab: Slab) -> tuple[float, float]:
        """Length and width; a slab that nobody measured counts as the widest."""
        if slab.format:
            return slab.format.length, slab.format.width
        measured = slab.grade.size.width if slab.grade else 0.0
        return slab.length, measured or max(size.width for size in self.settings.slabs.formats)

    def _on_belt(self, slab_id: str) -> Slab | None:
        return next((slab for slab in self.tracker.slabs if slab.slab_id == slab_id), None)

    def _off_belt(self, slab: Slab) -> None:
        if slab in self.tracker.slabs:
            self.tracker.slabs.remove(slab)

    def _check(self, station: str, slab: Slab, problem: str) -> None:
        self._crew.score(station, problem)
        if problem:
            self._doubt(slab, problem)

    def _doubt(self, slab: Slab, reason: str) -> None:
        slab.doubt(reason)
        self.journal.note(slab, Event(self.wall, "doubt", slab.slab_id, reason))
