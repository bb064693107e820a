from types import SimpleNamespace

from support.shifts import assert_sound, offline, played

from marble_line.line.messages import LineState, StationStatus
from marble_line.ros.event_log import EventLog


def test_a_shift_logs_its_states_alarms_questions_devices_and_model_once_each(tmp_path):
    faults = [{"kind": "out_of_labels", "slab": 3}, {"kind": "dropped_slab", "slab": 6}]
    line, lines = offline(tmp_path, 30, faults=faults), []
    logger = SimpleNamespace(info=lines.append, warning=lines.append, error=lines.append)
    logs = {name: EventLog(logger) for name in line.runners}

    def log(message, _):
        if isinstance(message, LineState | StationStatus):
            logs[getattr(message, "station", "conveyor")].receive(message)

    line.taps.append(log)
    assert_sound(played(line))
    once = [
        "Grading with model plain",
        "Not ready: the printer is out of labels",
        "Ready again",
        "Alarm 302 SLAB_UNACCOUNTED at palletizer: ",
        "Alarm 302 SLAB_UNACCOUNTED at palletizer has cleared",
        "Question for the operator: Where is",
    ]
    counts = {start: sum(each.startswith(start) for each in lines) for start in once}
    assert counts.pop("Ready again") == 2  # the printer, and the robot
    assert set(counts.values()) == {1}, lines
    assert lines.count("State: Execute") == 3
    assert len(lines) < 45
