"""Takes each slab through its stages: picture, grade, destination, label, scan and pick."""

import itertools
from collections import deque
from functools import partial

from marble_line.devices.protocols import Obstacle, Placement, Progress, Spot
from marble_line.line.controller.changeover import JobControl
from marble_line.line.controller.journal import Event, Journal, RestoredState
from marble_line.line.controller.pallets import Pallet, PalletBays
from marble_line.line.controller.product_check import ProductCheck
from marble_line.line.controller.routing import format_of, route
from marble_line.line.controller.slab import Decision, Place, Sighting, Slab, Stage
from marble_line.line.controller.station_client import StationClient
from marble_line.line.controller.tracking import Tracker, TrackingLost
from marble_line.line.jobs import Job
from marble_line.line.labels import id_in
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
from marble_line.line.settings import REVIEW, LineSettings
from marble_line.line.timing import LineClock

#: A slab this near to its stop has arrived, and one this far beyond it is out of reach (metres).
ARRIVED = 0.025
OUT_OF_REACH = 0.15

_PAST_THE_LABELER = (Stage.LABELLED, Stage.SCANNING, Stage.SCANNED)
_READY_TO_PICK = (Stage.LABELLED, Stage.SCANNED)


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
        self.pallet_bays = PalletBays(
            settings.pallets, restored.pallets, partial(next, pallet_ids), settings.layout.pick
        )
        self.product_check = ProductCheck(jobs, stations)
        self.picking: Slab | None = None  # the slab that the robot is at work on
        self.finished = 0  # slabs stacked in this run
        self.finish_times: deque[float] = deque(maxlen=12)

        # Each of these holds the line until the operator has dealt with it.
        self.tracking_lost = ""  # why the belt has to be cleared
        self.unaccounted: dict[Slab, str] = {}  # with why each one's placement failed
        self.bays_unchecked = restored.new and settings.line.mode != "shadow"
        self.pick_refusal = ""
        self.pallet_to_swap: Pallet | None = None

        self._stations = stations
        self._journal = journal
        self._jobs = jobs
        self._shadow = settings.line.mode == "shadow"
        self._slab_ids = (f"{run}-{number:06}" for number in itertools.count(1))
        for slab in restored.slabs:
            if slab.stage is Stage.UNACCOUNTED:
                self.unaccounted[slab] = "the line stopped while it was being placed"
            else:
                self.tracker.restore(slab)
        self._allow_known_formats()

    @property
    def tracked(self) -> list[Slab]:
        """The slabs on the belt that the line can still deal with, the foremost first."""
        return [] if self.tracking_lost else self.tracker.slabs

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
            if late and slab.origin >= late.origin and slab is not self.picking:
                slab.job = self._jobs.job_for(slab.slab_id)
                self._journal.add(slab)
                if slab.grade:
                    slab.format = format_of(slab.grade.size, job.product)
                    self._send_to_review(slab, "it was graded before the changeover")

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

    def lose_tracking(self, reason: str) -> None:
        """Give up on the slabs that are on the belt now: none will be labelled or picked."""
        self._stations.cancel_slab_commands()
        if self._shadow:
            for slab in list(self.tracker.slabs):
                self._finish(slab, Place.PASSED if slab.image_stamp else Place.VOID)
            self.restart_tracking()
        else:
            self.tracking_lost = self.tracking_lost or reason

    def advance(self, position: float, producing: bool, at_rest: bool) -> None:
        """Send each slab's next command, if the slab is ready for it at this belt position."""
        self._jobs.step(self.tracked)
        if self.tracking_lost:
            return
        waits_for_model = any(
            position >= self._camera_stop(slab) - ARRIVED
            for slab in self.tracker.slabs
            if self._waits_for_model(slab)
        )
        for slab in list(self.tracker.slabs):
            if slab.stage is Stage.ENTERING and slab.length and not self._waits_for_model(slab):
                self._request_picture(slab)
            if slab.decision is None:
                at_labeler = bool(slab.length) and position >= self._label_stop(slab) - ARRIVED
                stopped = at_labeler or (waits_for_model and slab.stage is Stage.GRADING)
                self._wait_for_grade(slab, producing and stopped)
            elif self._shadow:
                self._finish(slab, Place.PASSED)
            elif producing and slab.stage is Stage.ROUTED and slab.sighting is Sighting.CONFIRMED:
                self._request_label(slab)
        if self.tracker.slabs and not self._shadow and self.tracker.slabs[0] is not self.picking:
            self._hand_over(self.tracker.slabs[0], position, producing, at_rest)

    def next_stop(self) -> float:
        """The belt position that must not be passed yet, in metres."""
        if self.picking and self.picking.stage is Stage.PICKING:
            return float("-inf")
        pick = self.settings.layout.pick
        stops = [
            slab.centred_at(pick) if slab.stage in _PAST_THE_LABELER else self._label_stop(slab)
            for slab in self.tracker.slabs
            if slab.length
        ]
        stops += map(self._camera_stop, filter(self._waits_for_model, self.tracker.slabs))
        return min(stops, default=float("inf"))

    # The camera and the classifier

    def _new_slab(self, missed_at: float | None = None) -> Slab:
        slab_id = next(self._slab_ids)
        slab = Slab(slab_id, self.clock.wall, self._jobs.job_for(slab_id, missed_at))
        if missed_at is not None:
            slab.route(Decision(REVIEW, "it was not seen at the first photo-eye"))
        self._journal.add(slab)
        return slab

    def _waits_for_model(self, slab: Slab) -> bool:
        return slab.stage is Stage.ENTERING and not (self._shadow or self._jobs.is_ready(slab.job))

    def _camera_stop(self, slab: Slab) -> float:
        length = slab.length or slab.job.product.slabs.shortest
        return slab.origin + self.settings.layout.camera + length / 2 - CAMERA_WINDOW

    def _request_picture(self, slab: Slab) -> None:
        slab.move_to(Stage.GRADING)
        centred = slab.centred_at(self.settings.layout.camera)
        early = min(CAMERA_WINDOW, self.settings.belt.speed * self.settings.tracking.poll / 2)
        command = Command(
            "camera",
            Task.CAPTURE,
            slab_id=slab.slab_id,
            earliest=centred - early,
            latest=centred + CAMERA_WINDOW,
            placement=Placement(thickness=slab.thickness),
        )
        self._stations.send_command(
            command, lambda result: self._check_result("camera", slab, result.problem)
        )

    def receive_image(self, image: SlabImage) -> None:
        """Put a slab's first picture on record, and route the slab if its grade is here too."""
        slab = self.tracker.find(image.slab_id)
        if slab and slab.stage is not Stage.ENTERING and not slab.image_stamp:
            slab.image_stamp, slab.lateral, slab.skew = image.stamp, image.lateral, image.skew
            slab.metres_per_pixel, slab.calibration = image.metres_per_pixel, image.calibration
            self._journal.add(image, slab)
            self._decide(slab)

    def receive_grade(self, grade: SlabGrade) -> None:
        """Keep a slab's first grade. A second one that differs sends the slab to review."""
        slab = self.tracker.find(grade.slab_id)
        if slab is None or slab.stage in (Stage.ENTERING, Stage.PICKING):
            return
        if slab.grade is None:
            slab.grade = grade
            self._journal.add(slab)
            self._decide(slab)
        elif (grade.status, grade.grade) != (slab.grade.status, slab.grade.grade):
            self._send_to_review(slab, "it was given two different grades")

    def _decide(self, slab: Slab) -> None:
        grade = slab.grade
        if grade is None or not slab.image_stamp or slab.stage is not Stage.GRADING:
            return
        unusable = grade.status == Status.BAD_IMAGE
        self._stations.count_result("classifier", f"bad image: {grade.reason}" if unusable else "")
        slab.format = format_of(grade.size, slab.job.product)
        tolerance = self.tracker.tolerance(slab.length) + grade.size.uncertainty
        if abs(grade.stamp - slab.image_stamp) > 1e-6:
            self._send_to_review(slab, "its grade is of another picture")
        elif grade.model_digest != slab.job.model_digest:
            self._send_to_review(slab, "another model than its job's graded it")
        elif abs(grade.size.length - slab.length) > tolerance:
            self._send_to_review(slab, "the camera and the photo-eye disagree about its length")
        else:
            slab.route(route(grade, slab.job.product))
            self.product_check.note(slab)

    def _wait_for_grade(self, slab: Slab, belt_is_waiting: bool) -> None:
        """The classifier's timeout runs only while the belt stands still for this grade."""
        if not (belt_is_waiting and slab.grade_due):
            slab.grade_due = self.clock.now + self.settings.classifier.timeout
        elif self.clock.now >= slab.grade_due:
            self._stations.cancel_slab_commands(slab.slab_id)
            self._check_result("classifier", slab, "no grade arrived in time")

    # The labeler

    def _label_stop(self, slab: Slab) -> float:
        return slab.centred_at(self.settings.layout.labeler) + self._label_window(slab) / 2

    def _label_window(self, slab: Slab) -> float:
        return min(LABEL_WINDOW, slab.length / 3)

    def _request_label(self, slab: Slab) -> None:
        if "labeler" not in self._stations.names:
            slab.move_to(Stage.LABELLED)
            return
        label = slab.make_label(self.clock.wall)
        slab.label = label.barcode
        self._journal.add(slab)
        if not self._journal.commit():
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
        self._stations.send_command(command, partial(self._on_label_result, slab))

    def _on_label_result(self, slab: Slab, result: CommandResult) -> None:
        slab.move_to(Stage.LABELLED)
        self._check_result("labeler", slab, result.problem)

    # The scanner and the palletizer

    def _hand_over(self, slab: Slab, position: float, producing: bool, at_rest: bool) -> None:
        """Have the foremost slab scanned once it rests at the pick point, and then picked.

        The scan does not wait for the robot to come back from the slab before.
        """
        beyond = position - slab.centred_at(self.settings.layout.pick)
        if beyond > OUT_OF_REACH:
            self.lose_tracking(f"{slab.slab_id} ran past the palletizer")
        elif not (producing and at_rest and beyond > -ARRIVED):
            if slab.stage is Stage.SCANNED:  # a scan vouches for a slab only until the line stops
                slab.move_to(Stage.LABELLED)
        elif slab.stage is Stage.LABELLED and self._needs_scan(slab):
            slab.move_to(Stage.SCANNING)
            command = Command("scanner", Task.SCAN, slab_id=slab.slab_id)
            self._stations.send_command(command, partial(self._on_scan_result, slab))
        elif slab.stage in _READY_TO_PICK and self._may_pick(slab):
            self._request_pick(slab, self.settings.layout.pick + beyond)

    def _may_pick(self, slab: Slab) -> bool:
        busy = self.picking or self.unaccounted
        return not (busy or self.product_check.holds_back(slab))

    def _needs_scan(self, slab: Slab) -> bool:
        return "scanner" in self._stations.names and slab.destination != REVIEW

    def _on_scan_result(self, slab: Slab, result: CommandResult) -> None:
        slab.move_to(Stage.SCANNED)
        codes = " | ".join(result.barcodes)
        self._journal.add(Event(self.clock.wall, "scanned", slab.slab_id, codes))
        problem = result.problem or ("" if result.barcodes else "its label could not be read")
        if not problem and [code.strip() for code in result.barcodes] != [slab.label]:
            problem = f"its label reads {', '.join(map(id_in, result.barcodes))}"
        self._check_result("scanner", slab, problem)

    def _request_pick(self, slab: Slab, x: float) -> None:
        bays = self.pallet_bays
        pallet = bays.pallet_for(slab) or bays.open_pallet(slab, self.clock.wall)
        if pallet is None:
            self.pallet_to_swap = bays.to_swap(slab)
            return
        slab.slot = bays.next_slot(pallet)
        self._journal.add(pallet, slab)
        if not self._journal.commit():
            slab.slot = None
            return
        pick = Spot(x, slab.lateral, self.settings.belt.height + slab.thickness, slab.skew)
        placement = Placement(
            slab.slab_id,
            *slab.size,
            slab.thickness,
            slab.mass,
            pick,
            slab.slot.spot,
            self._obstacles(),
        )
        slab.move_to(Stage.PICKING)
        self.picking = slab
        command = Command("palletizer", Task.PLACE, slab_id=slab.slab_id, placement=placement)
        self._stations.send_command(command, partial(self._on_robot_progress, slab))

    def _obstacles(self) -> tuple[Obstacle, ...]:
        """The belt is as high as the thickest slab that is on it, or that may come next."""
        belt, coming = self.settings.belt, self._jobs.current.product.slabs.thickness
        thickness = max(coming, *(slab.thickness for slab in self.tracker.slabs))
        loaded = Obstacle(belt.length / 2, 0.0, belt.length, belt.width, belt.height + thickness)
        return loaded, *self.pallet_bays.stacks()

    def _on_robot_progress(self, slab: Slab, result: CommandResult) -> None:
        untouched = slab.stage is Stage.PICKING
        if result.progress in (Progress.PICKING, Progress.CARRYING):
            if untouched and result.progress == Progress.CARRYING:
                slab.move_to(Stage.CARRYING)
                self.tracker.remove(slab)
            return
        self.picking, reason = None, result.problem or "the robot gave no reason"
        if result.progress == Progress.PLACED:
            self._confirm_placed(slab)
        elif untouched and result.progress in (Progress.REFUSED, Progress.NO_GRIP):
            slab.move_to(Stage.LABELLED)
            slab.slot = None
            self._journal.add(slab)
            if result.progress == Progress.NO_GRIP:
                self.lose_tracking(f"the gripper could not lift {slab.slab_id}")
            else:
                self.pick_refusal = reason
        else:
            slab.move_to(Stage.UNACCOUNTED)
            self.tracker.remove(slab)
            self.unaccounted[slab] = reason

    def _confirm_placed(self, slab: Slab) -> None:
        """Record that the robot has put the slab in its pallet slot."""
        assert slab.slot
        pallet = self.pallet_bays.bays[slab.slot.bay]
        self.pallet_bays.add_slab(pallet, slab, slab.mass)
        self._journal.add(pallet)
        self._finish(slab, Place.REVIEW if pallet.destination == REVIEW else Place.PLACED)
        self.finished += 1
        self.finish_times.append(self.clock.now)

    # The operator's answers, which `recovery.py` has checked

    def confirm_bays_empty(self) -> None:
        """Note that every bay holds an empty pallet."""
        self.bays_unchecked = False

    def clear_pick_refusal(self) -> None:
        """Let the robot be asked again for the slab that it refused."""
        self.pick_refusal = ""

    def account_for(self, slab: Slab, placed: bool) -> None:
        """Record whether a slab whose placement failed is in its slot, or was taken away."""
        del self.unaccounted[slab]
        if placed:
            self._confirm_placed(slab)
        else:
            self._finish(slab, Place.REMOVED)

    def clear_belt(self, count: int) -> None:
        """Record that `count` slabs were taken off the belt, and start tracking afresh.

        If more were tracked, those that were seen least are recorded as the photo-eyes' mistakes.
        """

        def evidence(slab: Slab) -> tuple[bool, bool, bool]:
            return bool(slab.image_stamp), slab.sighting is Sighting.CONFIRMED, bool(slab.length)

        tracked = sorted(self.tracker.slabs, key=evidence, reverse=True)
        unseen = [self._new_slab() for _ in range(count - len(tracked))]
        for rank, slab in enumerate(tracked + unseen):
            self._finish(slab, Place.REMOVED if rank < count else Place.VOID)
        self.restart_tracking()
        self.product_check.clear()
        self._stations.cancel_slab_commands()
        self.tracking_lost, self.pallet_to_swap = "", None

    def take_out(self, pallet: Pallet) -> None:
        """Record that a pallet has been exchanged for an empty one."""
        self.pallet_bays.take_out(pallet)
        self._journal.add(pallet)
        self.pallet_to_swap = None

    def put_back(self, pallet: Pallet, bay: int) -> None:
        """Record that a pallet which was set aside stands in a bay again."""
        self.pallet_bays.put_back(pallet, bay)
        self._journal.add(pallet)
        self.pallet_to_swap = None

    # Steps that several stages share

    def _finish(self, slab: Slab, place: Place) -> None:
        self.tracker.remove(slab)
        slab.finish(place, self.clock.wall)
        self._journal.add(slab)

    def _check_result(self, station: str, slab: Slab, problem: str) -> None:
        self._stations.count_result(station, problem)
        if problem:
            self._send_to_review(slab, problem)

    def _send_to_review(self, slab: Slab, reason: str) -> None:
        slab.route(Decision(REVIEW, reason))
        self._journal.add(slab, Event(self.clock.wall, "doubt", slab.slab_id, reason))
