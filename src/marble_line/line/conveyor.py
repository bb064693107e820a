"""The conveyor controller: owns the line's state, drives the belt, and alone keeps the record."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import Any, ClassVar

from marble_line.devices.protocols import Drive
from marble_line.line import overview, packml, recovery
from marble_line.line.alarms import Trouble
from marble_line.line.belt import Belt
from marble_line.line.crew import Crew
from marble_line.line.flow import Flow
from marble_line.line.journal import Event, Journal, Record
from marble_line.line.messages import (
    Alarm,
    BeltState,
    Command,
    CommandResult,
    DriveState,
    LineState,
    Message,
    Severity,
    SlabGrade,
    SlabImage,
    StationStatus,
    Task,
)
from marble_line.line.packml import PRODUCING, State
from marble_line.line.settings import LineSettings
from marble_line.line.station import Every

REPORT_EVERY = 0.5
CLOCK_STEP = 0.5  # s; a larger change of the wall clock is put on record


class Conveyor:
    hears: ClassVar[tuple[type, ...]] = (
        BeltState,
        StationStatus,
        CommandResult,
        SlabImage,
        SlabGrade,
    )
    says: ClassVar[tuple[type, ...]] = (Command, DriveState, LineState)

    def __init__(
        self,
        settings: LineSettings,
        drive: Drive | None,
        record: Record,
        stations: Collection[str],
        now: float,
        clock_offset: float,
        misfits: Callable[[Any], list[str]],
    ) -> None:
        """`misfits` says why the layout or the devices could not work under other settings."""
        self.misfits = misfits
        run, past = record.begin_run(now + clock_offset, settings.classifier.model)
        self.settings = settings
        self.record = record
        self.journal = Journal(record)
        self.crew = Crew(settings, stations, run)
        self.belt = Belt(settings, drive)
        self.flow = Flow(settings, self.crew, self.journal, run, past)
        self.shadow = settings.line.mode == "shadow"
        self.model_path = past.model or settings.classifier.model
        self.model_refusal = ""
        self.reports = Every(REPORT_EVERY)
        self._causes: dict[tuple[str, str], Alarm] = {}  # of the present hold or abort
        self._last_slab_at = now
        self.flow.now, self.flow.clock_offset = now, clock_offset
        self.state = State.UNKNOWN
        self._enter(State.HELD if self.shadow else State.STOPPED, "start-up")
        if past.interrupted or self.flow.tracker.slabs:
            self.flow.lose("the line was shut down while it may have had slabs on the belt")

    def set_clock(self, now: float, offset: float) -> None:
        """`offset` is the wall clock's time minus the steady time `now`."""
        step = offset - self.flow.clock_offset
        self.flow.now, self.flow.clock_offset = now, offset
        if abs(step) > CLOCK_STEP:
            self.journal.note(Event(self.flow.wall, "clock", "", f"{step:+.3f}"))

    def step(self, now: float, inbox: Sequence[Message]) -> list[Message]:
        self.flow.now = now
        for message in inbox:
            self._hear(message, now)
        if reason := self.belt.adrift(now):
            self.flow.lose(reason)
        if self.flow.picking and self.crew.silent("palletizer", now):
            self.crew.fail("palletizer", "the palletizer fell silent")

        if self.flow.tracker.slabs or not self.belt.commanded:
            self._last_slab_at = now

        alarms, unwritten = self.alarms(now), self.journal.problem
        (self._follow_outages if self.shadow else self._change_state)(alarms, now)
        producing = self.shadow or self.state in PRODUCING
        self.flow.advance(self.belt.position(now), producing, self.belt.at_rest(now))
        may_move = self.journal.commit() and producing and not self.flow.lost

        if self.journal.problem != unwritten:  # so that no report hides a write that is pending
            alarms = self.alarms(now)

        said = self.crew.to_send(now, producing)
        if drive := self.belt.run_to(self.flow.limit() if may_move else float("-inf"), now):
            said.append(drive)
        if self.reports.due(now):
            said.append(self._report(alarms, now))
        return said

    def _hear(self, message: Message, now: float) -> None:
        match message:
            case BeltState():
                moving = self.belt.was_moving
                if not self.belt.hear(message, now):
                    if moving or self.flow.tracker.slabs:
                        self.flow.lose("the photo-eyes went unread for a time")
                    else:
                        self.flow.tracker.restart()
                if "camera" in self.crew.heard:
                    self.flow.follow(message)
            case StationStatus(station=station) if station in self.crew.stations:
                before = self.crew.heard.get(station)
                if self.crew.hear(message, now) and station == "classifier":
                    self._restore_model(before, message)
            case CommandResult():
                self.crew.receive(message)
            case SlabImage():
                self.flow.receive_image(message)
            case SlabGrade():
                self.flow.receive_grade(message)

    def alarms(self, now: float) -> list[Alarm]:
        found = self.belt.alarms(now) + self.crew.alarms(now) + recovery.alarms(self.flow)
        if self.journal.problem:
            found.append(Trouble.RECORD_FAILED.alarm(self.journal.problem))
        elif warning := self.record.warning:
            found.append(Trouble.RECORD_FILLING.alarm(warning))
        if now - self._last_slab_at > (idle := self.settings.line.idle_warning):
            found.append(Trouble.NO_SLABS.alarm(f"no slab has been seen for over {idle:g} s"))
        if self.model_refusal:
            found.append(Trouble.MODEL_REFUSED.alarm(self.model_refusal))
        return found

    def _follow_outages(self, alarms: list[Alarm], now: float) -> None:
        """In shadow mode there is nothing to stop, but the record must show when it was blind."""
        blocking = next((alarm for alarm in alarms if alarm.severity >= Severity.HOLD), None)
        if blocking is None:
            self._enter(State.EXECUTE)
        elif self.state != State.HELD:
            self._enter(State.HELD, blocking.name)
            self._note_alarm(blocking)

    def _note_alarm(self, alarm: Alarm) -> None:
        self.journal.note(
            Event(self.flow.wall, "alarm", alarm.name, f"{alarm.place}: {alarm.text}")
        )

    def _change_state(self, alarms: list[Alarm], now: float) -> None:
        blocking = [alarm for alarm in alarms if alarm.severity >= Severity.HOLD]
        for alarm in blocking:
            command = "abort" if alarm.severity == Severity.ABORT else "hold"
            if self.command(command, alarm.name):
                self._causes[alarm.name, alarm.place] = alarm
                self._note_alarm(alarm)
        state = self.state
        if state in packml.AT_REST and self.belt.at_rest(now) and not self.flow.picking:
            self._enter(packml.AT_REST[state])
        elif state in packml.WHEN_READY and not (blocking or self._preparing()):
            self._causes.clear()
            self._enter(packml.WHEN_READY[state])
        elif state in PRODUCING:
            waiting = not self.belt.commanded and bool(self.flow.tracker.slabs)
            self._enter(packml.SUSPENSION.get((state, waiting), state))

    def _preparing(self) -> bool:
        return self.crew.awaits(Task.RESET) or self.crew.awaits(Task.LOAD_MODEL)

    def command(self, name: str, cause: str) -> bool:
        """Whether the present state accepts this PackML command."""
        state = packml.COMMANDS[name].get(self.state)
        if state:
            self._enter(state, cause)
            if state == State.ABORTING and self.flow.picking:
                self.crew.order(Command("palletizer", Task.CANCEL), lambda _: None)
        return state is not None

    def _enter(self, state: State, cause: str = "") -> None:
        if state != self.state:
            if not (state in PRODUCING and self.state in PRODUCING):
                self.journal.note(Event(self.flow.wall, "state", state.name, cause))
            self.state = state
            self.reports.hurry()

    def _restore_model(self, before: StationStatus | None, restarted: StationStatus) -> None:
        """A classifier starts with the model in the settings, whichever an operator has chosen."""
        if self.model_path != self.settings.classifier.model:
            if before and before.model_digest != restarted.model_digest:
                self.flow.wrong_model = restarted.model_digest
            self.load_model(self.model_path)

    def load_model(self, path: str, operator: str = "") -> None:
        def loaded(result: CommandResult) -> None:
            self.model_refusal = result.problem
            if not result.problem:
                self.model_path = path
                configured = self.settings.classifier.model
                self.journal.note(Event(self.flow.wall, "model", path, configured, operator))

        self.crew.order(Command("classifier", Task.LOAD_MODEL, text=(path,)), loaded)

    def _report(self, alarms: list[Alarm], now: float) -> LineState:
        position, pallets = self.belt.position(now), overview.pallets(self.flow)
        listed = {key: replace(alarm, active=False) for key, alarm in self._causes.items()}
        for alarm in alarms + overview.warnings(pallets, self.settings.pallets.warn_at):
            listed[alarm.name, alarm.place] = alarm
        classifier, picking = self.crew.heard.get("classifier"), self.flow.picking
        lifted = picking and picking not in self.flow.tracker.slabs
        return LineState(
            stamp=now,
            state=self.state,
            belt_position=position,
            speed_setting=self.belt.speed_setting,
            model_digest=classifier.model_digest if classifier else "",
            model_path=self.model_path,
            alarms=tuple(sorted(listed.values(), key=lambda each: -each.severity)),
            questions=tuple(recovery.questions(self.flow)),
            slabs=overview.slabs(self.flow, position),
            in_gripper=picking.slab_id if picking and lifted else "",
            pallets=pallets,
            finished=self.flow.finished,
            throughput=overview.throughput(self.flow),
        )

    def close(self) -> None:
        self.belt.close()
        self._enter(State.STOPPED, "shutdown")
        if not self.flow.lost:
            self.journal.note(Event(self.flow.wall, "shutdown"))
        self.journal.commit()
        self.record.close()
