"""Our side of the handshake with a PLC that owns the belt, tracks the slabs and switches lanes.

Each side repeats its words until the other acknowledges them, so either may restart or lose the
link at any time. The PLC uses an answer only if it saw the picture taken while that slab was in
view, and so no delay on our side can give a slab the lane of another.
"""

from collections import Counter, deque
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from marble_line.common.errors import MarbleLineError
from marble_line.devices.fieldbus.words import LAST
from marble_line.line.controller.changeover import JobControl
from marble_line.line.controller.journal import Event
from marble_line.line.controller.machine.alarms import AlarmType
from marble_line.line.controller.sequencer import SlabSequencer
from marble_line.line.jobs import Job, tidy_name
from marble_line.line.messages import Alarm, OutletState, PlcReply, PlcRequest
from marble_line.line.settings import REVIEW
from marble_line.line.slab import Decision, Place, Slab, Stage
from marble_line.line.timing import PeriodicTimer

REPEAT_EVERY = 0.5  # s
#: More slabs than this are never on a belt, so the oldest is then given up.
MOST_SLABS = 500

_OVERRULED = "the PLC had no valid answer in time, so its picture may be of another slab"


class PlcLanes:
    """Photographs each slab that the PLC announces, gives its lane, and records where it went."""

    def __init__(
        self, line: SlabSequencer, jobs: JobControl, start_job: Callable[[Job], None]
    ) -> None:
        self._line, self._jobs, self._start_job = line, jobs, start_job
        self._settings = line.settings.plc
        self._review_lane = self._settings.lane_of(REVIEW)
        slabs = line.tracker.slabs
        self._reply = PlcReply(0.0, seen=slabs[-1].plc_sequence if slabs else 0)
        self._published: PlcReply | None = None
        self._repeats = PeriodicTimer(REPEAT_EVERY)
        self._request: PlcRequest | None = None
        self._answers: deque[Slab] = deque()  # until the PLC has acknowledged them
        self._last_exit = line.journal.record.last_event("exit")
        self._taken: Counter[int] = Counter()  # by lane
        self._wrong_lane = self._job_refusal = ""
        self._refused = 0

    @property
    def refused(self) -> int:
        """How many requests and values from the PLC were refused."""
        return self._refused + (self._request.refused if self._request else 0)

    def receive(self, request: PlcRequest) -> None:
        """Take the PLC's words."""
        # After a start, a trigger that is already there may be for a slab that has long gone.
        if request.trigger not in (0, self._reply.seen):
            self._reply = replace(self._reply, seen=request.trigger)
            if self._request:
                self._photograph(request.trigger, request.trigger_slab)
        self._request = request
        if self._answers and self._answers[0].plc_sequence == request.result_ack:
            self._answers.popleft()
        if request.exit:
            self._note_exit(request.exit, request.exit_slab, request.exit_lane)
        self._give_up_on_slabs_before(request.oldest)
        if request.job not in (0, self._reply.job_ack):
            self._change_job(request)
        self._reply = replace(self._reply, exit_ack=request.exit, job_ack=request.job)

    def _photograph(self, sequence: int, number: int) -> None:
        slab = self._line.admit(sequence, number)
        self._line.request_picture_now(slab, partial(self._note_exposed, sequence))

    def _note_exposed(self, sequence: int) -> None:
        self._reply = replace(self._reply, exposed=sequence)

    def _note_exit(self, sequence: int, number: int, lane: int) -> None:
        line, report = self._line, f"{sequence} {number} {lane}"
        if report == self._last_exit:
            return
        self._last_exit = report
        known = (
            s for s in line.tracker.slabs if (s.plc_sequence, s.plc_slab) == (sequence, number)
        )
        if (slab := next(known, None)) is None:
            slab = line.admit(sequence, number)
            line.send_to_review(slab, "it was not photographed")
        line.journal.add(Event(line.clock.wall, "exit", slab.slab_id, report))
        if not lane:
            self._finish(slab, Place.REMOVED)
            return
        self._taken[lane] += 1
        slab.outlet = f"lane {lane}"
        if lane == self._review_lane and slab.destination != REVIEW:
            line.send_to_review(slab, _OVERRULED)
        elif lane not in (self._review_lane, self._settings.lane_of(slab.destination)):
            meant = slab.destination or REVIEW
            self._wrong_lane = f"the PLC put {slab.slab_id}, which is {meant}, in lane {lane}"
            self._refused += lane not in self._settings.lanes.values()
            slab.decision = Decision(slab.outlet, self._wrong_lane)
        self._finish(slab, Place.REVIEW if lane == self._review_lane else Place.PLACED)

    def _give_up_on_slabs_before(self, oldest: int) -> None:
        """The PLC will never report these, since it has restarted or has lost count."""
        slabs = self._line.tracker.slabs
        for slab in slabs[:]:
            forgotten = not oldest or (slab.plc_sequence - oldest) % LAST > LAST // 2
            if forgotten or len(slabs) > MOST_SLABS:
                self._line.send_to_review(slab, "the PLC did not say where it went")
                self._finish(slab, Place.REMOVED)

    def _finish(self, slab: Slab, place: Place) -> None:
        if slab in self._answers:
            self._answers.remove(slab)
        self._line.confirm_left(slab, place)

    def _change_job(self, request: PlcRequest) -> None:
        products, number = self._settings.products, request.job_product
        try:
            if not 0 < number <= len(products):
                raise MarbleLineError(f"plc.products has no product number {number}")
            if "\N{REPLACEMENT CHARACTER}" in request.job_order + request.job_block:
                raise MarbleLineError("its order or block is not UTF-8 text")
            order, block = (
                tidy_name(request.job_order, "order"),
                tidy_name(request.job_block, "block"),
            )
            self._start_job(self._jobs.prepare(products[number - 1], order, block, []))
            self._line.journal.add(
                Event(self._line.clock.wall, "job", products[number - 1], "", "PLC")
            )
            self._job_refusal = ""
        except MarbleLineError as error:
            self._job_refusal = f"the PLC's job was refused: {error}"
            self._refused += 1

    def step(self, producing: bool) -> None:
        """Queue the answer of each slab that has been decided."""
        line = self._line
        for slab in line.tracker.slabs:
            if slab.stage is Stage.GRADING:
                line.wait_for_grade(slab, belt_is_waiting=True)
            if slab.stage is Stage.ROUTED and not slab.from_record:
                if slab.destination != REVIEW and (doubt := self._doubt(slab, producing)):
                    line.send_to_review(slab, doubt)
                slab.move_to(Stage.DIVERTING)
                line.journal.add(slab)
                self._answers.append(slab)

    def _doubt(self, slab: Slab, producing: bool) -> str:
        if not self._settings.lane_of(slab.destination):
            return f"plc.lanes has no lane for {slab.destination}"
        if self._line.is_held_back(slab):
            return "it may be of another product"
        return "" if producing else "the line was not ready"

    def reply(self, producing: bool) -> PlcReply | None:
        """Our words, if they are new or due again. They say nothing that is not on record yet."""
        job, products = self._jobs.current, [name.casefold() for name in self._settings.products]
        name = job.product_name.casefold()
        reply = replace(
            self._reply,
            ready=producing and self._jobs.is_ready(job),
            job_refused=bool(self._job_refusal),
            product=products.index(name) + 1 if name in products else 0,
        )
        if self._answers:
            slab = self._answers[0]
            reply = replace(
                reply,
                result=slab.plc_sequence,
                result_slab=slab.plc_slab,
                result_lane=self._settings.lane_of(slab.destination),
                result_id=slab.slab_id,
                result_grade=slab.grade.grade if slab.grade else "",
            )
        if self._line.journal.problem:
            reply = replace(self._published or PlcReply(0.0), ready=False)
        now = self._line.clock.now
        if not (self._repeats.due(now) or reply != self._published):
            return None
        self._published = reply
        return replace(reply, stamp=now)

    def alarms(self) -> list[Alarm]:
        """The alarms for a slab in a wrong lane, and for a job that could not be started."""
        causes = {
            AlarmType.WRONG_LANE: self._wrong_lane,
            AlarmType.PRODUCT_REFUSED: self._job_refusal,
        }
        return [kind.alarm(text) for kind, text in causes.items() if text]

    def clear_alarms(self) -> None:
        """Take the operator's word that they have been seen to."""
        self._wrong_lane = self._job_refusal = ""

    def outlets(self) -> tuple[OutletState, ...]:
        """Each lane, with the slabs that it has taken in this run."""
        lanes = sorted({*self._settings.lanes.values()})
        return tuple(OutletState(f"lane {n}", 0.0, "ready", "", "", self._taken[n]) for n in lanes)
