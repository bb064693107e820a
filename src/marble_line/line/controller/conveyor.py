"""The conveyor controller: owns the line's state, drives the belt, and alone keeps the record."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import Any, ClassVar

from marble_line.common.errors import UsageError
from marble_line.common.schema import validate
from marble_line.devices.protocols import Drive
from marble_line.line.controller import recovery, status
from marble_line.line.controller.changeover import JobControl
from marble_line.line.controller.desk_labels import DeskLabels
from marble_line.line.controller.journal import Event, Journal, Record
from marble_line.line.controller.machine import packml
from marble_line.line.controller.machine.alarms import AlarmType
from marble_line.line.controller.machine.belt import BeltController
from marble_line.line.controller.machine.packml import PRODUCING
from marble_line.line.controller.machine.station_client import StationClient
from marble_line.line.controller.plc_lanes import PlcLanes
from marble_line.line.controller.sequencer import SlabSequencer
from marble_line.line.jobs import Catalogue, Job, Product
from marble_line.line.messages import (
    Alarm,
    BeltState,
    Command,
    CommandResult,
    DriveState,
    GateState,
    LineState,
    Message,
    OrderLine,
    PlcReply,
    PlcRequest,
    Severity,
    SlabGrade,
    SlabImage,
    State,
    StationStatus,
    Task,
)
from marble_line.line.settings import BeltSettings, LineSettings
from marble_line.line.slab import Stage
from marble_line.line.timing import LineClock, PeriodicTimer

REPORT_EVERY = 0.5
CLOCK_STEP = 0.5  # s; a larger change of the wall clock is put on record
RUN_ON = 2.0  # s for which a belt that others drive may move on after the line has stopped

#: The states in which a robot that waits at a stack is not told to come back.
_NO_PARKING = packml.STANDING | {State.ABORTING, State.CLEARING}


class ConveyorController:
    """The line's PackML state machine, which steps the belt, the slabs and the record."""

    subscribes: ClassVar[tuple[type, ...]] = (
        BeltState,
        StationStatus,
        CommandResult,
        SlabImage,
        SlabGrade,
        GateState,
        PlcRequest,
    )
    publishes: ClassVar[tuple[type, ...]] = (Command, DriveState, LineState, PlcReply)

    def __init__(
        self,
        settings: LineSettings,
        drive: Drive | None,
        record: Record,
        catalogue: Catalogue,
        stations: Collection[str],
        now: float,
        clock_offset: float,
        problems_of: Callable[[Any], list[str]],
        pace_of: Callable[[Any], float],
        simulated: tuple[str, ...] = (),
    ) -> None:
        """`stations` names the other stations, and `drive` is None if others drive the belt.

        `problems_of` says why the layout or the devices could not work under other settings,
        and `pace_of` how many slabs a minute they could do at best.
        `simulated` names the devices that are not real, for the reports.
        """
        run, restored = record.begin_run(now + clock_offset)
        self.settings = settings
        self.record = record
        self.clock = LineClock(now, clock_offset)
        self.journal = Journal(record)
        self.stations = StationClient(settings, stations, run)
        self.belt = BeltController(settings, drive)
        parts = (self.stations, self.journal, self.clock)
        self.jobs = JobControl(catalogue, *parts, run, restored.job)
        self.sequencer = SlabSequencer(settings, *parts, self.jobs, run, restored)
        self.desk_labels = DeskLabels(*parts, restored.unlabelled)
        self.plc = (
            PlcLanes(self.sequencer, self.jobs, self.start_job) if settings.plc_leads else None
        )
        self._simulated = simulated
        self._problems_of, self._pace_of = problems_of, pace_of
        self._progress: tuple[object, tuple[OrderLine, ...]] = (None, ())  # and when it was read
        self._reports = PeriodicTimer(REPORT_EVERY)
        self._causes: dict[tuple[str, str], Alarm] = {}  # of the present hold or abort
        self._last_slab_at = self._produced_at = now
        self.state = State.UNKNOWN
        self._enter(State.STOPPED if settings.handles_slabs else State.HELD, "start-up")
        self._note_pace(self.jobs.current.product)
        if (restored.interrupted or self.sequencer.tracker.slabs) and not self.plc:
            self.sequencer.lose_tracking(
                "the line was shut down while it may have had slabs on the belt"
            )

    @property
    def at_rest(self) -> bool:
        """Whether the line stands still, and will until an operator starts it."""
        return self.state in packml.STANDING

    def set_clock_offset(self, now: float, offset: float) -> None:
        """Say by how many seconds the wall clock is ahead of the steady time `now`."""
        step = offset - self.clock.offset
        self.clock.set(now, offset)
        if abs(step) > CLOCK_STEP:
            self.journal.add(Event(self.clock.wall, "clock", "", f"{step:+.3f}"))

    def begin_request(self, now: float) -> None:
        """Set the time for an operator's request, whose effect is reported at the next step."""
        self.clock.set(now, self.clock.offset)
        self._reports.expire_now()

    def step(self, now: float, inbox: Sequence[Message]) -> list[Message]:
        """Run one control cycle at the steady time `now`, and return the messages to publish."""
        self.clock.set(now, self.clock.offset)
        for message in inbox:
            self._receive(message, now)
        if reason := self.belt.position_problem(now) or self._running_on(now):
            self.sequencer.lose_tracking(reason)
        acts = self.settings.handles_slabs
        if self.sequencer.tracker.slabs or not (acts and self.belt.is_meant_to_run):
            self._last_slab_at = now

        for robot in self.sequencer.dispatcher.robots:  # first, so that its alarms spare the line
            robot.watch_station(self.state in PRODUCING)
        alarms, unwritten = self.alarms(now), self.journal.problem
        (self._change_state if acts else self._follow_outages)(alarms, now)
        producing = self.state in PRODUCING or not acts
        self.sequencer.advance(self.belt.motion(now), producing, self.state not in _NO_PARKING)
        if self.plc:
            self.plc.step(self.state in PRODUCING)
        may_move = self.journal.commit() and producing and not self.sequencer.tracking_lost

        if not self.journal.problem:
            self.desk_labels.step(now)
            self.journal.commit()
        if self.journal.problem != unwritten:  # so that no report hides a write that is pending
            alarms = self.alarms(now)

        outgoing = self.stations.due_commands(now, producing)
        if drive := self._drive(may_move, now):
            outgoing.append(drive)
        if self.plc and (reply := self.plc.reply(self.state in PRODUCING)):
            outgoing.append(reply)
        if self._reports.due(now):
            outgoing.append(self._report(alarms, now))
        return outgoing

    def _running_on(self, now: float) -> str:
        """No gate may fire long after the line has stopped, though others drive the belt."""
        if self.state in PRODUCING or self.belt.is_driven or not self.settings.handles_slabs:
            self._produced_at = now
        moves = self.sequencer.tracker.slabs and not self.belt.at_rest(now)
        late = now - self._produced_at > RUN_ON
        return "the belt ran on while the line was not producing" if moves and late else ""

    def _drive(self, may_move: bool, now: float) -> DriveState | None:
        """A hold lets the robots lift the moving slabs that they were sent for. A stop does not."""
        sequencer = self.sequencer
        gently = self.state in PRODUCING or self.state == State.HOLDING
        if gently and sequencer.dispatcher.holds_belt_steady and not sequencer.tracking_lost:
            return self.belt.keep_speed(now)
        return self.belt.run_to(sequencer.next_stop() if may_move else float("-inf"), now)

    def _receive(self, message: Message, now: float) -> None:
        match message:
            case BeltState():
                moving = self.belt.was_moving
                if not self.belt.receive(message, now):
                    if moving or self.sequencer.tracker.slabs:
                        self.sequencer.lose_tracking("the photo-eyes went unread for a time")
                    else:
                        self.sequencer.restart_tracking()
                if "camera" in self.stations.statuses:
                    self.sequencer.track(message)
            case StationStatus(station=station) if station in self.stations.names:
                restarted = self.stations.update_status(message, now)
                if station == "classifier":
                    self.jobs.note_classifier(message, restarted, self.sequencer.tracked)
            case CommandResult():
                self.stations.receive(message)
            case SlabImage():
                self.sequencer.receive_image(message)
            case SlabGrade():
                self.sequencer.receive_grade(message)
            case PlcRequest() if self.plc:
                self.plc.receive(message)
            case GateState():
                for gate, full in zip(self.sequencer.dispatcher.gates, message.full, strict=False):
                    gate.note_full(full)

    def alarms(self, now: float) -> list[Alarm]:
        """Every alarm that is active now."""
        found = self.plc.alarms() if self.plc else self.belt.alarms(now)
        found += self.stations.alarms(now) + recovery.alarms(self.sequencer)
        if self.journal.problem:
            found.append(AlarmType.RECORD_FAILED.alarm(self.journal.problem))
        elif warning := self.record.warning:
            found.append(AlarmType.RECORD_FILLING.alarm(warning))
        if now - self._last_slab_at > (idle := self.settings.line.idle_warning):
            found.append(AlarmType.NO_SLABS.alarm(f"no slab has been seen for over {idle:g} s"))
        return self.sequencer.dispatcher.softened(found + self.jobs.alarms())

    def _follow_outages(self, alarms: list[Alarm], now: float) -> None:
        """Where others handle the slabs there is nothing to stop, but outages are on record."""
        blocking = next((alarm for alarm in alarms if alarm.severity >= Severity.HOLD), None)
        if blocking is None:
            self._enter(State.EXECUTE)
        elif self.state != State.HELD:
            self._enter(State.HELD, blocking.name)
            self._note_alarm(blocking)

    def _note_alarm(self, alarm: Alarm) -> None:
        self.journal.add(
            Event(self.clock.wall, "alarm", alarm.name, f"{alarm.place}: {alarm.text}")
        )

    def _change_state(self, alarms: list[Alarm], now: float) -> None:
        blocking = [alarm for alarm in alarms if alarm.severity >= Severity.HOLD]
        for alarm in blocking:
            command = "abort" if alarm.severity == Severity.ABORT else "hold"
            if self.command(command, alarm.name):
                self._causes[alarm.name, alarm.place] = alarm
                self._note_alarm(alarm)
        state = self.state
        if state in packml.AT_REST and self.belt.at_rest(now) and self._robots_rest():
            self._enter(packml.AT_REST[state])
        elif state in packml.WHEN_READY and not (blocking or self._preparing()):
            self._causes.clear()
            self._enter(packml.WHEN_READY[state])
        elif state in PRODUCING:
            waiting = not self.belt.is_meant_to_run and bool(self.sequencer.tracker.slabs)
            self._enter(packml.SUSPENSION.get((state, waiting), state))

    def _robots_rest(self) -> bool:
        parks = self.state not in _NO_PARKING
        robots = self.sequencer.dispatcher.robots
        return not any(robot.is_moving or (parks and robot.must_park) for robot in robots)

    def _preparing(self) -> bool:
        return self.stations.is_pending(Task.RESET) or self.stations.is_pending(Task.LOAD_MODEL)

    def command(self, name: str, cause: str) -> bool:
        """Apply a PackML command, and return whether the present state accepted it."""
        state = packml.COMMANDS[name].get(self.state)
        if state:
            self._enter(state, cause)
            for robot in self.sequencer.dispatcher.robots if state == State.ABORTING else ():
                robot.cancel()
        return state is not None

    def _enter(self, state: State, cause: str = "") -> None:
        if state != self.state:
            if not (state in PRODUCING and self.state in PRODUCING):
                self.journal.add(Event(self.clock.wall, "state", state.name, cause))
            self.state = state
            self._reports.expire_now()

    def set_speed(self, speed: str) -> None:
        """Set the belt's speed in m/s. Raises `UsageError` if the line cannot work at it."""
        belt = validate(BeltSettings, {**self.settings.belt.model_dump(), "speed": speed}, "belt")
        self._require_workable(self.jobs.current.product, belt)
        self.belt.set_speed(belt.speed)

    def start_job(self, job: Job) -> None:
        """Change over to a job. Raises `UsageError` if the belt is set too fast for its formats."""
        belt = self.settings.belt.model_copy(update={"speed": self.belt.speed_setting})
        self._require_workable(job.product, belt)
        self.sequencer.start_job(job, self.belt.position(self.clock.now))
        self._note_pace(job.product)

    def _note_pace(self, product: Product) -> None:
        """Reports measure the line's performance against this."""
        if self.settings.handles_slabs:
            pace = self._pace_of(self.settings.model_copy(update={"slabs": product.slabs}))
            self.journal.add(Event(self.clock.wall, "pace", "", f"{pace:.2f}"))

    def _require_workable(self, product: Product, belt: BeltSettings) -> None:
        changes = {"belt": belt, "slabs": product.slabs}
        if problems := self._problems_of(self.settings.model_copy(update=changes)):
            raise UsageError(problems[0])

    def clear_failures(self) -> None:
        """Clear the alarms that last until the operator asks for another try."""
        self.stations.clear_failures()
        for outlet in self.sequencer.dispatcher.outlets:
            outlet.clear_fault()
        if self.plc:
            self.plc.clear_alarms()
        self.jobs.try_again()

    def _report(self, alarms: list[Alarm], now: float) -> LineState:
        position, pallets = self.belt.position(now), status.pallets(self.sequencer)
        listed = {key: replace(alarm, active=False) for key, alarm in self._causes.items()}
        if (read := (self.journal.commits, self.jobs.current)) != self._progress[0]:
            self._progress = (read, status.order_progress(self.jobs.current, self.record))
        job = status.job_state(self.jobs, self.sequencer, self._progress[1])
        warnings = status.warnings(pallets, self.settings.pallets.warn_at) + status.order_met(job)
        for alarm in alarms + warnings:
            listed[alarm.name, alarm.place] = alarm
        classifier = self.stations.statuses.get("classifier")
        lifted = [slab for slab in self.sequencer.in_outlets if slab.stage is Stage.CARRYING]
        return LineState(
            stamp=now,
            state=self.state,
            belt_position=position,
            speed_setting=self.belt.speed_setting,
            model_digest=classifier.model_digest if classifier else "",
            model_path=self.jobs.current.model,
            alarms=tuple(sorted(listed.values(), key=lambda each: -each.severity)),
            questions=tuple(recovery.questions(self.sequencer, self.jobs.current)),
            slabs=status.slabs(self.sequencer, position),
            in_gripper=lifted[0].slab_id if lifted else "",
            pallets=pallets,
            finished=self.sequencer.finished,
            throughput=status.throughput(self.sequencer),
            simulated=self._simulated,
            job=job,
            outlets=self.plc.outlets() if self.plc else status.outlets(self.sequencer),
            refused=self.plc.refused if self.plc else 0,
        )

    def close(self) -> None:
        """Stop the belt, put the shutdown on record, and close the record."""
        self.belt.close()
        self._enter(State.STOPPED, "shutdown")
        if not self.sequencer.tracking_lost:
            self.journal.add(Event(self.clock.wall, "shutdown"))
        self.journal.commit()
        self.record.close()
