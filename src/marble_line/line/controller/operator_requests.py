"""The operator's commands and answers. Each is on record before it is acknowledged."""

from dataclasses import replace

from marble_line.common.errors import MarbleLineError
from marble_line.common.schema import suggest
from marble_line.line.controller import packml, recovery
from marble_line.line.controller.conveyor import ConveyorController
from marble_line.line.controller.journal import Event
from marble_line.line.controller.recovery import RequestRefused
from marble_line.line.messages import Command, Reply, Request, Severity, State, Task

MACHINE_COMMANDS = ("start", "stop", "hold", "reset", "clear")
ANSWERS = (
    "bays_empty",
    "belt_cleared",
    "slab_found",
    "pallet_swapped",
    "review",
    "add_grade",
    "use_model",
    "speed",
)
LONGEST_TEXT = 4096

_AT_REST = (State.STOPPED, State.HELD, State.ABORTED, State.IDLE, State.RESETTING)


def handle(line: ConveyorController, request: Request, now: float) -> Reply:
    """Carry out an operator's request at the steady time `now`, or reply with why it is refused."""
    line.begin_request(now)
    try:
        if max(map(len, vars(request).values())) > LONGEST_TEXT:
            raise RequestRefused(f"no text may be longer than {LONGEST_TEXT} characters")
        if request.action in MACHINE_COMMANDS:
            _command(line, request.action, now)
        elif request.action in ANSWERS:
            request = _in_known_spelling(line, request)
            _answer(line, request, now)
        else:
            known = (*MACHINE_COMMANDS, *ANSWERS)
            raise RequestRefused(f"no action '{request.action}'; {suggest(request.action, known)}")
    except MarbleLineError as refusal:
        return Reply(False, str(refusal))
    line.journal.add(
        Event(line.clock.wall, request.action, request.subject, request.value.strip(), request.who)
    )
    return Reply(True, "" if line.journal.commit() else "done, but not yet on record")


def _command(line: ConveyorController, name: str, now: float) -> None:
    if line.shadow:
        raise RequestRefused("in shadow mode the line only watches")
    if name == "reset" and line.state in (State.HELD, State.IDLE, State.RESETTING):
        _reset_stations(line, now)
        return
    if line.state not in packml.COMMANDS[name]:
        if name in ("stop", "hold") and line.state not in packml.PRODUCING:
            return  # it is standing still or about to, which is what was asked
        raise RequestRefused(_next_step(line.state))
    if name == "reset":
        _reset_stations(line, now)
    elif name == "clear":
        line.belt.reset_drive()
        _refuse_during(line, Severity.ABORT, now)
    elif name == "start":
        line.clear_failures()
        _refuse_during(line, Severity.HOLD, now)
    line.command(name, "operator")


def _next_step(state: State) -> str:
    if state in packml.PRODUCING:
        return "the line is already running"
    accepted = (name for name in ("clear", "reset", "start") if state in packml.COMMANDS[name])
    step = next(accepted, "")
    advice = f"{step} it next" if step else "see to any alarm, and wait for that to end"
    return f"the line is {state.name.lower()}; {advice}"


def _refuse_during(line: ConveyorController, severity: Severity, now: float) -> None:
    for alarm in line.alarms(now):
        if alarm.severity >= severity:
            raise RequestRefused(f"{alarm.place}: {alarm.text}. {alarm.remedy}")


def _reset_stations(line: ConveyorController, now: float) -> None:
    if line.sequencer.unaccounted:
        raise RequestRefused("first say what became of the slab that the palletizer was placing")
    line.clear_failures()
    for station in ("camera", "labeler", "palletizer"):
        if not line.stations.is_silent(station, now):
            line.stations.send_command(Command(station, Task.RESET), lambda _: None)


def _in_known_spelling(line: ConveyorController, request: Request) -> Request:
    """A review with its grade spelt as the line spells it. One that nobody knows is refused."""
    grade = request.value.strip()
    if request.action != "review" or not (grade and line.record.knows(request.subject)):
        return request
    known = line.record.known_grades(request.subject)
    spellings = {name.casefold(): name for name in reversed(known)}
    if grade.casefold() not in spellings:
        fix = suggest(grade, known) if known else "none is known yet"
        raise RequestRefused(f"no grade is called '{grade}'; {fix} (add_grade makes a new one)")
    return replace(request, value=spellings[grade.casefold()])


def _answer(line: ConveyorController, request: Request, now: float) -> None:
    # An answer that could not be recorded would be asked for again after a crash, and count twice.
    line.journal.add(Event(line.clock.wall, "request", "", request.action, request.who))
    if not line.journal.commit():
        raise RequestRefused(line.journal.problem)
    subject, value = request.subject, request.value.strip()
    match request.action:
        case "bays_empty":
            recovery.bays_empty(line.sequencer, value)
        case "belt_cleared":
            if line.state not in _AT_REST:
                raise RequestRefused("hold the line first")
            recovery.belt_cleared(line.sequencer, value, line.belt.reading(now))
        case "slab_found":
            recovery.slab_found(line.sequencer, subject, value)
        case "pallet_swapped":
            recovery.pallet_swapped(line.sequencer, subject, line.state in _AT_REST)
        case "review":
            if not line.record.knows(subject):
                raise RequestRefused(f"no slab '{subject}' is on record")
            if not (value and request.who.strip()):
                raise RequestRefused("a review needs a grade and the name of who gives it")
        case "add_grade":
            if not value:
                raise RequestRefused("give the new grade's name")
        case "use_model":
            if line.stations.is_silent("classifier", now):
                raise RequestRefused("nothing is heard from the classifier")
            line.use_model(value, request.who)
        case "speed":
            line.set_speed(value)
