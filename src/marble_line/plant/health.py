"""Whether the line can produce, as `/health`, `/metrics` and `status --check` all judge it."""

from marble_line.line.controller.machine.packml import PRODUCING
from marble_line.line.messages import LineState, Severity, State

_ABLE = PRODUCING | {State.IDLE, State.STARTING, State.UNHOLDING}


def problem_of(line: LineState | None) -> str:
    """Why the line cannot produce, or "" if it does, or needs only to be started."""
    if line is None:
        return "nothing is heard from the conveyor"
    for alarm in line.alarms:
        if alarm.active and alarm.severity >= Severity.HOLD:
            return f"alarm {alarm.code} at {alarm.place}: {alarm.text}"
    return "" if line.state in _ABLE else f"the line is {line.state.name.lower()}"
