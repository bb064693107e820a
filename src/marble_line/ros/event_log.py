"""Writes to a node's log, and so to `/rosout`, whatever has changed in its station's reports."""

from typing import Protocol

from marble_line.line.controller.machine.packml import PRODUCING
from marble_line.line.jobs import job_title
from marble_line.line.messages import Alarm, LineState, Severity, State, StationStatus


class Logger(Protocol):
    """The part of rclpy's logger that is used here."""

    def info(self, message: str) -> object:
        """Log at the level INFO."""

    def warning(self, message: str) -> object:
        """Log at the level WARN."""

    def error(self, message: str) -> object:
        """Log at the level ERROR."""


class EventLog:
    """Logs each change of state, job, alarm, question, device and model once."""

    def __init__(self, logger: Logger) -> None:
        self._logger = logger
        self._status = StationStatus(0.0, "", "")
        self._state = self._job = ""
        self._alarms: dict[tuple[str, str], Alarm] = {}
        self._questions: set[str] = set()
        self._has_started = False

    def receive(self, message: object) -> None:
        """Look at one message that the station publishes."""
        if isinstance(message, StationStatus):
            self._log_status(message)
        elif isinstance(message, LineState):
            self._log_alarms(message)
            self._log_state(message)

    def _log_status(self, status: StationStatus) -> None:
        before, self._status = self._status, status
        if status.problem and status.problem != before.problem:
            self._logger.error(f"Not ready: {status.problem}")
        elif not status.problem and (before.problem or not before.station):
            self._logger.info("Ready again" if before.problem else "Ready")
        if status.model_digest != before.model_digest:
            self._logger.info(f"Grading with model {status.model_digest}")

    def _log_alarms(self, line: LineState) -> None:
        self._has_started |= line.state in PRODUCING
        active = {
            (alarm.name, alarm.place): alarm
            for alarm in line.alarms
            # Stations are silent while they start up, which is no news.
            if alarm.active and (self._has_started or alarm.name != "STATION_SILENT")
        }
        for key, alarm in active.items():
            if key not in self._alarms:
                text = f"{_title(alarm)}: {alarm.text}. {alarm.remedy}"
                # rclpy allows each line of code only one severity.
                if alarm.severity == Severity.WARNING:
                    self._logger.warning(text)
                else:
                    self._logger.error(text)
        for key, alarm in self._alarms.items():
            if key not in active:
                self._logger.info(f"{_title(alarm)} has cleared")
        self._alarms = active

    def _log_state(self, line: LineState) -> None:
        # The belt's own waits suspend the line for every slab, and are left out.
        state = (State.EXECUTE if line.state in PRODUCING else line.state).name.title()
        if state != self._state:
            self._logger.info(f"State: {state}")
        job = job_title(line.job.product, line.job.order, line.job.block)
        if job != self._job:
            self._logger.info(f"Job: {job}")
        self._job = job
        questions = {question.text for question in line.questions}
        for text in sorted(questions - self._questions):
            self._logger.warning(f"Question for the operator: {text}")
        self._state, self._questions = state, questions


def _title(alarm: Alarm) -> str:
    return f"Alarm {alarm.code} {alarm.name} at {alarm.place}"
