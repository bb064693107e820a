"""The operator's commands and answers. Each is on record before it is acknowledged."""

from marble_line.errors import MarbleLineError
from marble_line.line import packml, recovery
from marble_line.line.conveyor import Conveyor
from marble_line.line.journal import Event
from marble_line.line.messages import Command, Reply, Request, Severity, Task
from marble_line.line.packml import State
from marble_line.line.recovery import Refused
from marble_line.line.settings import Belt
from marble_line.schema import suggest, validate

MACHINE_COMMANDS = ("start", "stop", "hold", "reset", "clear")
ANSWERS = (
    "bays_empty",
    "belt_cleared",
    "slab_found",
    "pallet_swapped",
    "review",
    "use_model",
    "speed",
)
LONGEST_TEXT = 4096

_AT_REST = (State.STOPPED, State.HELD, State.ABORTED, State.IDLE, State.RESETTING)


def handle(line: Conveyor, request: Request, now: float) -> Reply:
    line.flow.now = now
    line.reports.hurry()
    try:
        if max(map(len, vars(request).values())) > LONGEST_TEXT:
            raise Refused(f"no text may be longer than {LONGEST_TEXT} characters")
        if request.action in MACHINE_COMMANDS:
            _command(line, request.action, now)
        elif request.action in ANSWERS:
            _answer(line, request, now)
        else:
            known = (*MACHINE_COMMANDS, *ANSWERS)
            raise Refused(f"no action '{request.action}'; {suggest(request.action, known)}")
    except MarbleLineError as refusal:
        return Reply(False, str(refusal))
    line.journal.note(
        Event(line.flow.wall, request.action, request.subject, request.value.strip(), request.who)
    )
    return Reply(True, "" if line.journal.commit() else "done, but not yet on record")


def _command(line: Conveyor, name: str, now: float) -> None:
    if line.shadow:
        raise Refused("in shadow mode the line only watches")
    if name == "reset" and line.state in (State.HELD, State.IDLE, State.RESETTING):
        _reset_stations(line, now)
        return
    if line.state not in packml.COMMANDS[name]:
        if name in ("stop", "hold") and line.state not in packml.PRODUCING:
            return  # it is standing still or about to, which is what was asked
        raise Refused(_way_on(line.state))
    if name == "reset":
        _reset_stations(line, now)
    elif name == "clear":
        line.belt.reset_drive()
        _refuse_during(line, Severity.ABORT, now)
    elif name == "start":
        _forgive(line)
        _refuse_during(line, Severity.HOLD, now)
    line.command(name, "operator")


def _way_on(state: State) -> str:
    if state in packml.PRODUCING:
        return "the line is already running"
    accepted = (name for name in ("clear", "reset", "start") if state in packml.COMMANDS[name])
    step = next(accepted, "")
    advice = f"{step} it next" if step else "see to any alarm, and wait for that to end"
    return f"the line is {state.name.lower()}; {advice}"


def _refuse_during(line: Conveyor, severity: Severity, now: float) -> None:
    for alarm in line.alarms(now):
        if alarm.severity >= severity:
            raise Refused(f"{alarm.place}: {alarm.text}. {alarm.remedy}")


def _forgive(line: Conveyor) -> None:
    line.crew.forgive()
    line.flow.refusal = ""
    if line.model_refusal:  # the operator goes on with whatever model the classifier has
        line.model_refusal, line.flow.wrong_model = "", None


def _reset_stations(line: Conveyor, now: float) -> None:
    if line.flow.unaccounted:
        raise Refused("first say what became of the slab that the palletizer was placing")
    _forgive(line)
    for station in ("camera", "labeler", "palletizer"):
        if not line.crew.silent(station, now):
            line.crew.order(Command(station, Task.RESET), lambda _: None)


def _answer(line: Conveyor, request: Request, now: float) -> None:
    # An answer that could not be recorded would be asked for again after a crash, and count twice.
    line.journal.note(Event(line.flow.wall, "request", "", request.action, request.who))
    if not line.journal.commit():
        raise Refused(line.journal.problem)
    subject, value = request.subject, request.value.strip()
    match request.action:
        case "bays_empty":
            recovery.bays_empty(line.flow, value)
        case "belt_cleared":
            if line.state not in _AT_REST:
                raise Refused("hold the line first")
            recovery.belt_cleared(line.flow, value, line.belt.reading(now))
            line.crew.withdraw()
        case "slab_found":
            recovery.slab_found(line.flow, subject, value)
        case "pallet_swapped":
            recovery.pallet_swapped(line.flow, subject, line.state in _AT_REST)
        case "review":
            if not line.record.knows(subject):
                raise Refused(f"no slab '{subject}' is on record")
            if not (value and request.who.strip()):
                raise Refused("a review needs a grade and the name of who gives it")
        case "use_model":
            if line.crew.silent("classifier", now):
                raise Refused("nothing is heard from the classifier")
            line.flow.wrong_model = None
            line.load_model(value, request.who)
        case "speed":
            belt = validate(Belt, {**line.settings.belt.model_dump(), "speed": value}, "belt")
            if problems := line.misfits(line.settings.model_copy(update={"belt": belt})):
                raise Refused(problems[0])
            line.belt.speed_setting = belt.speed
