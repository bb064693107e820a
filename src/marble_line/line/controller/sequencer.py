"""Takes each slab through its stages: picture, grade, destination, label, scan and outlet."""

import itertools
from collections import deque
from collections.abc import Callable
from functools import partial

from marble_line.devices.protocols import Placement
from marble_line.line.controller.changeover import JobControl
from marble_line.line.controller.dispatcher import Dispatcher
from marble_line.line.controller.journal import Event, Journal, RestoredState
from marble_line.line.controller.machine.belt import BeltMotion
from marble_line.line.controller.machine.station_client import StationClient
from marble_line.line.controller.outlet import ARRIVED
from marble_line.line.controller.pallets import Pallet, PalletBays
from marble_line.line.controller.product_check import ProductCheck
from marble_line.line.controller.routing import format_of, route
from marble_line.line.controller.tracking import Tracker, TrackingLost
from marble_line.line.jobs import Job
from marble_line.line.labels import id_in
from marble_line.line.layout import CAMERA_WINDOW, LABEL_WINDOW, deadlines
from marble_line.line.messages import (
    BeltState,
    Command,
    CommandResult,
    SlabGrade,
    SlabImage,
    Status,
    Task,
)
from marble_line.line.outlets import keeps_moving
from marble_line.line.settings import REVIEW, LineSettings
from marble_line.line.slab import ON_THE_BELT, Decision, Place, Sighting, Slab, Stage
from marble_line.line.timing import LineClock

#: How far from a slab's centre its label may be read as it passes, in metres.
SCAN_WINDOW = 0.08

_UNLABELLED = (Stage.ENTERING, Stage.GRADING, Stage.ROUTED, Stage.LABELLING)
_PAST_THE_LABELER = (Stage.LABELLED, Stage.SCANNING, Stage.SCANNED)
#: The stage that a slab goes on to when a station's answer is no longer waited for.
_SKIPPED = {
    Stage.ROUTED: Stage.LABELLED,
    Stage.LABELLING: Stage.LABELLED,
    Stage.SCANNING: Stage.SCANNED,
}


class SlabSequencer:
    """Owns the slabs and the pallets, and gives each station its next command for them.

    Other objects read its fields, and change them only by calling its methods.
    """

    def __init__(
        self,
        settings: LineSettings,
        stations: StationClient,
        journal: Journal,
        clock: LineClock,
        jobs: JobControl,
        run: str,
        restored: RestoredState,
    ) -> None:
        """`run` is the prefix of this run's slab and pallet IDs."""
        self.settings = settings
        self.clock = clock
        self.tracker = Tracker(settings, self._new_slab)
        pallet_ids = (f"{run}-P{number:03}" for number in itertools.count(1))
        self.pallet_bays = PalletBays(settings.pallets, restored.pallets, partial(next, pallet_ids))
        self.product_check = ProductCheck(jobs, stations)
        self.producing = False  # at the last step
        self.finished = 0  # slabs stacked in this run
        self.finish_times: deque[float] = deque(maxlen=12)

        # Each of these holds the line until the operator has dealt with it.
        self.tracking_lost = ""  # why the belt has to be cleared
        self.unaccounted: dict[Slab, str] = {}  # with why each one's placement failed
        self.bays_unchecked = restored.new and settings.handles_slabs

        self.stations = stations
        self.journal = journal
        self._jobs = jobs
        self._shadow = settings.line.mode == "shadow"
        self._slab_ids = (f"{run}-{number:06}" for number in itertools.count(1))
        self._keeps_moving = keeps_moving(settings) and settings.handles_slabs
        self._deadlines = deadlines(settings, "labeler" in stations.names)
        self.dispatcher = Dispatcher(self)
        for slab in restored.slabs:
            if slab.stage is Stage.UNACCOUNTED:
                slab.identified = not settings.lists_outlets
                self.unaccounted[slab] = "the line stopped while it was being placed"
            else:
                self.tracker.restore(slab)
        self._allow_known_formats()

    @property
    def tracked(self) -> list[Slab]:
        """The slabs on the belt that the line can still deal with, the foremost first."""
        return [] if self.tracking_lost else self.tracker.slabs

    @property
    def in_outlets(self) -> list[Slab]:
        """The slabs that an outlet has been told to take, and that do not count yet."""
        return [slab for outlet in self.dispatcher.outlets for slab in outlet.slabs]

    @property
    def picking(self) -> bool:
        """Whether any robot is carrying out a command."""
        return any(robot.is_moving for robot in self.dispatcher.robots)

    def start_job(self, job: Job, position: float) -> None:
        """Change over at this belt position.

        If the line has asked whether this product is arriving, the job begins with the first slab
        that looked like it.
        """
        check = self.product_check
        late = check.suspects[0] if job.catalogue_name in check.matches else None
        self._jobs.start(job, position if late is None else late.origin)
        check.clear()
        self._allow_known_formats()
        for slab in self.tracked:
            if late and slab.origin >= late.origin and slab.stage in ON_THE_BELT:
                slab.job = self._jobs.job_for(slab.slab_id)
                self.journal.add(slab)
                if slab.grade:
                    slab.format = format_of(slab.grade.size, job.product)
                    self.send_to_review(slab, "it was graded before the changeover")

    def _allow_known_formats(self) -> None:
        """Slabs of another product are tracked too, so that the camera can say what they are."""
        products = [*self._jobs.catalogue.products().values(), self._jobs.current.product]
        self.tracker.allow(products + [slab.job.product for slab in self.tracked])

    def restart_tracking(self) -> None:
        """Start tracking afresh, on an empty belt."""
        self.tracker.restart()
        self._jobs.belt_emptied()

    def track(self, belt: BeltState) -> None:
        """Follow the slabs through one reading of the photo-eyes and the encoder."""
        if not self.tracking_lost:
            try:
                self.tracker.follow(belt)
            except TrackingLost as reason:
                self.lose_tracking(str(reason))
        for gate in self.dispatcher.gates:
            if not self.tracking_lost:
                gate.read_eye(belt)

    def lose_tracking(self, reason: str) -> None:
        """Give up on the slabs that are on the belt now: none will be labelled or picked."""
        self.stations.cancel_slab_commands()
        if self._shadow:
            for slab in list(self.tracker.slabs):
                self._finish(slab, Place.PASSED if slab.image_stamp else Place.VOID)
            self.restart_tracking()
        elif not self.tracking_lost:
            self.tracking_lost = reason
            for outlet in self.dispatcher.outlets:
                outlet.tracking_was_lost()

    def advance(self, belt: BeltMotion, producing: bool, may_park: bool) -> None:
        """Send each slab's next command, if the slab is ready for it at this belt position.

        `may_park` says whether a robot that has no slab may move.
        """
        self.producing = producing
        self._jobs.step(self.tracked)
        if self.settings.plc_leads:
            return
        waits_for_model = any(
            belt.position >= self._camera_stop(slab) - ARRIVED
            for slab in self.tracked
            if self._waits_for_model(slab)
        )
        # A belt that does not stop for the stations may take long to come to rest.
        running = producing or (self._keeps_moving and not belt.at_rest)
        for slab in list(self.tracked):
            if slab.stage in ON_THE_BELT and not (self._keeps_moving and self.is_ready(slab)):
                self._advance_slab(slab, belt, running, waits_for_model)
        # No robot is sent for a moving slab while the belt may have to wait for a model.
        loading = not self._jobs.is_ready(self._jobs.current)
        stop = belt.position + ARRIVED if loading else self._station_stop()
        self.dispatcher.step(belt, producing, may_park, stop)

    def _advance_slab(
        self, slab: Slab, belt: BeltMotion, running: bool, waits_for_model: bool
    ) -> None:
        if slab.stage is Stage.ENTERING and slab.length and not self._waits_for_model(slab):
            self._request_picture(slab)
        if slab.decision is None:
            at_labeler = bool(slab.length) and belt.position >= self._label_stop(slab) - ARRIVED
            waits = waits_for_model and slab.stage is Stage.GRADING
            self.wait_for_grade(
                slab, running and (waits or (at_labeler and not self._keeps_moving))
            )
        elif self._shadow:
            self._finish(slab, Place.PASSED)
        if self._keeps_moving and slab.length:
            self._keep_to_deadlines(slab, belt.position)
        if running and slab.stage is Stage.ROUTED and slab.sighting is Sighting.CONFIRMED:
            self._request_label(slab)
        if slab.stage in _PAST_THE_LABELER:
            self._scan(slab, belt, running)

    def _keep_to_deadlines(self, slab: Slab, position: float) -> None:
        """Where the belt does not wait, a slab that a station has not dealt with goes to review."""
        if slab.decision is None and position >= slab.centred_at(self._deadlines.grade):
            self.stations.cancel_slab_commands(slab.slab_id)
            self._check_result("classifier", slab, "no grade arrived in time")
        if position >= slab.centred_at(self._deadlines.ready) and not self.is_ready(slab):
            self.stations.cancel_slab_commands(slab.slab_id)
            if slab.stage in _SKIPPED:
                slab.move_to(_SKIPPED[slab.stage])
            self.send_to_review(slab, "it was not labelled and scanned in time")

    def next_stop(self) -> float:
        """The belt position that must not be passed yet, in metres."""
        return min(self._station_stop(), self.dispatcher.next_stop)

    def _station_stop(self) -> float:
        slabs = self.tracker.slabs
        stops = [self._camera_stop(slab) for slab in slabs if self._waits_for_model(slab)]
        if not self._keeps_moving:
            stops += [self._label_stop(s) for s in slabs if s.length and s.stage in _UNLABELLED]
        return min(stops, default=float("inf"))

    # The camera and the classifier

    def _new_slab(self, missed_at: float | None = None) -> Slab:
        slab_id = next(self._slab_ids)
        slab = Slab(slab_id, self.clock.wall, self._jobs.job_for(slab_id, missed_at))
        if missed_at is not None:
            slab.route(Decision(REVIEW, "it was not seen at the first photo-eye"))
        self.journal.add(slab)
        return slab

    def admit(self, sequence: int, number: int) -> Slab:
        """Register a slab that a PLC tracks, under its trigger's sequence and its own number."""
        slab, ahead = self._new_slab(), self.tracker.slabs
        slab.plc_sequence, slab.plc_slab = sequence, number
        slab.origin = ahead[-1].origin + 1 if ahead else 0.0  # which only keeps them in order
        self.tracker.restore(slab)
        return slab

    def _waits_for_model(self, slab: Slab) -> bool:
        return slab.stage is Stage.ENTERING and not (self._shadow or self._jobs.is_ready(slab.job))

    def _camera_stop(self, slab: Slab) -> float:
        length = slab.length or slab.job.product.slabs.shortest
        return slab.origin + self.settings.layout.camera + length / 2 - CAMERA_WINDOW

    def _request_picture(self, slab: Slab) -> None:
        centred = slab.centred_at(self.settings.layout.camera)
        early = min(CAMERA_WINDOW, self.settings.belt.speed * self.settings.tracking.poll / 2)
        self._capture(slab, (centred - early, centred + CAMERA_WINDOW), lambda: None)

    def request_picture_now(self, slab: Slab, then: Callable[[], None]) -> None:
        """Have a slab photographed at once. `then` is called when the camera has answered."""
        if problem := self.stations.problem_of("camera", self.clock.now):
            self.send_to_review(slab, problem)
        else:
            self._capture(slab, (0.0, 0.0), then)

    def _capture(self, slab: Slab, span: tuple[float, float], then: Callable[[], None]) -> None:
        def on_result(result: CommandResult) -> None:
            self._check_result("camera", slab, result.problem)
            then()

        slab.move_to(Stage.GRADING)
        job = Placement(thickness=slab.thickness)
        command = Command("camera", Task.CAPTURE, "", "", slab.slab_id, *span, placement=job)
        self.stations.send_command(command, on_result)

    def receive_image(self, image: SlabImage) -> None:
        """Put a slab's first picture on record, and route the slab if its grade is here too."""
        slab = self.tracker.find(image.slab_id)
        if slab and slab.stage is not Stage.ENTERING and not slab.image_stamp:
            slab.image_stamp, slab.lateral, slab.skew = image.stamp, image.lateral, image.skew
            slab.metres_per_pixel, slab.calibration = image.metres_per_pixel, image.calibration
            self.journal.add(image, slab)
            self._decide(slab)

    def receive_grade(self, grade: SlabGrade) -> None:
        """Keep a slab's first grade. A second one that differs sends the slab to review."""
        slab = self.tracker.find(grade.slab_id)
        if slab is None or slab.stage is Stage.ENTERING or slab.stage not in ON_THE_BELT:
            return
        if slab.grade is None:
            slab.grade = grade
            self.journal.add(slab)
            self._decide(slab)
        elif (grade.status, grade.grade) != (slab.grade.status, slab.grade.grade):
            self.send_to_review(slab, "it was given two different grades")

    def _decide(self, slab: Slab) -> None:
        grade = slab.grade
        if grade is None or not slab.image_stamp or slab.stage is not Stage.GRADING:
            return
        unusable = grade.status == Status.BAD_IMAGE
        self.stations.count_result("classifier", f"bad image: {grade.reason}" if unusable else "")
        slab.format = format_of(grade.size, slab.job.product)
        tolerance = self.tracker.tolerance(slab.length) + grade.size.uncertainty
        if abs(grade.stamp - slab.image_stamp) > 1e-6:
            self.send_to_review(slab, "its grade is of another picture")
        elif grade.model_digest != slab.job.model_digest:
            self.send_to_review(slab, "another model than its job's graded it")
        elif slab.length and abs(grade.size.length - slab.length) > tolerance:
            self.send_to_review(slab, "the camera and the photo-eye disagree about its length")
        else:
            slab.route(route(grade, slab.job.product))
            self.product_check.note(slab)

    def wait_for_grade(self, slab: Slab, belt_is_waiting: bool) -> None:
        """The classifier's timeout runs only while the belt stands still for this grade."""
        if not (belt_is_waiting and slab.grade_due):
            slab.grade_due = self.clock.now + self.settings.classifier.timeout
        elif self.clock.now >= slab.grade_due:
            self.stations.cancel_slab_commands(slab.slab_id)
            self._check_result("classifier", slab, "no grade arrived in time")

    # The labeler

    def _label_stop(self, slab: Slab) -> float:
        return slab.centred_at(self.settings.layout.labeler) + self._label_window(slab) / 2

    def _label_window(self, slab: Slab) -> float:
        return min(LABEL_WINDOW, slab.length / 3)

    def _request_label(self, slab: Slab) -> None:
        if "labeler" not in self.stations.names:
            slab.move_to(Stage.LABELLED)
            return
        label = slab.make_label(self.clock.wall)
        slab.label = label.barcode
        self.journal.add(slab)
        if not self.journal.commit():
            slab.label = ""
            return
        slab.move_to(Stage.LABELLING)
        centred, window = slab.centred_at(self.settings.layout.labeler), self._label_window(slab)
        command = Command(
            "labeler",
            Task.LABEL,
            slab_id=slab.slab_id,
            earliest=centred - window,
            latest=centred + window,
            text=(label.barcode, *label.lines),
        )
        self.stations.send_command(command, partial(self._on_label_result, slab))

    def _on_label_result(self, slab: Slab, result: CommandResult) -> None:
        slab.move_to(Stage.LABELLED)
        self._check_result("labeler", slab, result.problem)

    # The scanner

    def _scan(self, slab: Slab, belt: BeltMotion, producing: bool) -> None:
        """Have a slab's label read as it passes, or else once it rests at the pick point.

        A scan at the pick point does not wait for the robot to come back from the slab before.
        """
        layout, span = self.settings.layout, (0.0, 0.0)
        if layout.scanner:
            centred = slab.centred_at(layout.scanner)
            span = (centred - SCAN_WINDOW, centred + SCAN_WINDOW)
        elif (
            not (producing and belt.at_rest)
            or belt.position < slab.centred_at(layout.pick) - ARRIVED
        ):
            if slab.stage is Stage.SCANNED:  # a scan vouches for a slab only until the line stops
                slab.move_to(Stage.LABELLED)
            return
        if slab.stage is Stage.LABELLED and self._needs_scan(slab):
            slab.move_to(Stage.SCANNING)
            command = Command("scanner", Task.SCAN, "", "", slab.slab_id, *span)
            self.stations.send_command(command, partial(self._on_scan_result, slab))

    def _needs_scan(self, slab: Slab) -> bool:
        return "scanner" in self.stations.names and slab.destination != REVIEW

    def _on_scan_result(self, slab: Slab, result: CommandResult) -> None:
        slab.move_to(Stage.SCANNED)
        codes = " | ".join(result.barcodes)
        self.journal.add(Event(self.clock.wall, "scanned", slab.slab_id, codes))
        problem = result.problem or ("" if result.barcodes else "its label could not be read")
        if not problem and [code.strip() for code in result.barcodes] != [slab.label]:
            problem = f"its label reads {', '.join(map(id_in, result.barcodes))}"
        self._check_result("scanner", slab, problem)

    # What the outlets ask and report

    def is_ready(self, slab: Slab) -> bool:
        """Whether a slab has been through every station, and waits only for an outlet."""
        stage = slab.stage
        return stage is Stage.SCANNED or (stage is Stage.LABELLED and not self._needs_scan(slab))

    def is_held_back(self, slab: Slab) -> bool:
        """Whether a slab may be of another product, so that no grade's outlet may take it yet."""
        return self.product_check.holds_back(slab)

    def next_thickness(self) -> float:
        """The greatest thickness of the slabs that are on the belt, or that may come next."""
        coming = self._jobs.current.product.slabs.thickness
        return max([coming, *(slab.thickness for slab in self.tracker.slabs)])

    def lose_slab(self, slab: Slab, reason: str) -> None:
        """Note that only a person can tell where a slab is."""
        slab.move_to(Stage.UNACCOUNTED)
        self.tracker.remove(slab)
        self.unaccounted[slab] = reason

    def confirm_placed(self, slab: Slab) -> None:
        """Record that an outlet has put the slab in its pallet slot."""
        assert slab.slot
        pallet = self.pallet_bays.bays[slab.slot.bay]
        self.pallet_bays.add_slab(pallet, slab, slab.mass)
        self.journal.add(pallet)
        self.confirm_left(slab, Place.REVIEW if pallet.destination == REVIEW else Place.PLACED)

    def confirm_left(self, slab: Slab, place: Place) -> None:
        """Record that a slab has left the line."""
        self.stations.cancel_slab_commands(slab.slab_id)
        self._finish(slab, place)
        if place is not Place.REMOVED:
            self.finished += 1
            self.finish_times.append(self.clock.now)

    # The operator's answers, which `recovery.py` has checked

    def confirm_bays_empty(self) -> None:
        """Note that every bay holds an empty pallet."""
        self.bays_unchecked = False

    def account_for(self, slab: Slab, placed: bool) -> None:
        """Record whether a slab whose placement failed is in its slot, or was taken away."""
        del self.unaccounted[slab]
        if placed:
            self.confirm_placed(slab)
        else:
            self._finish(slab, Place.REMOVED)

    def clear_belt(self, count: int) -> None:
        """Record that `count` slabs were taken off the belt, and start tracking afresh.

        If more were tracked, those that were seen least are recorded as the photo-eyes' mistakes.
        """

        def evidence(slab: Slab) -> tuple[bool, bool, bool]:
            return bool(slab.image_stamp), slab.sighting is Sighting.CONFIRMED, bool(slab.length)

        self.lose_tracking("the belt is being cleared")
        tracked = sorted(self.tracker.slabs, key=evidence, reverse=True)
        unseen = [self._new_slab() for _ in range(count - len(tracked))]
        for rank, slab in enumerate(tracked + unseen):
            self._finish(slab, Place.REMOVED if rank < count else Place.VOID)
        self.restart_tracking()
        self.product_check.clear()
        self.stations.cancel_slab_commands()
        self.tracking_lost = ""
        self.dispatcher.pallets_changed()

    def take_out(self, pallet: Pallet) -> None:
        """Record that a pallet has been exchanged for an empty one."""
        self.pallet_bays.take_out(pallet)
        self.journal.add(pallet)
        self.dispatcher.pallets_changed()

    def put_back(self, pallet: Pallet, bay: int) -> None:
        """Record that a pallet which was set aside stands in a bay again."""
        self.pallet_bays.put_back(pallet, bay)
        self.journal.add(pallet)
        self.dispatcher.pallets_changed()

    # Steps that several stages share

    def _finish(self, slab: Slab, place: Place) -> None:
        self.tracker.remove(slab)
        slab.finish(place, self.clock.wall)
        self.journal.add(slab)

    def _check_result(self, station: str, slab: Slab, problem: str) -> None:
        self.stations.count_result(station, problem)
        if problem:
            self.send_to_review(slab, problem)

    def send_to_review(self, slab: Slab, reason: str) -> None:
        """Change a slab's destination to review, and put the reason on record."""
        slab.route(Decision(REVIEW, reason))
        self.journal.add(slab, Event(self.clock.wall, "doubt", slab.slab_id, reason))
