"""The operator's commands and answers. Each is on record before it is acknowledged."""

from collections.abc import Callable
from dataclasses import replace

from marble_line.common.errors import MarbleLineError
from marble_line.common.schema import suggest
from marble_line.line.controller import recovery
from marble_line.line.controller.conveyor import ConveyorController
from marble_line.line.controller.journal import Event
from marble_line.line.controller.machine import packml
from marble_line.line.controller.outlet import Outlet
from marble_line.line.controller.recovery import RequestRefused
from marble_line.line.jobs import in_known_spelling, tidy_name
from marble_line.line.labels import id_in
from marble_line.line.messages import Command, Reply, Request, Severity, State, Task
from marble_line.line.operations import pallet_handling, shipping, slab_moves
from marble_line.line.outlets import GATES

MACHINE_COMMANDS = ("start", "stop", "hold", "reset", "clear")
LONGEST_TEXT = 4096
MOST_ITEMS = 1000

Handler = Callable[[ConveyorController, Request], Reply | None]


def handle(line: ConveyorController, request: Request, now: float) -> Reply:
    """Carry out an operator's request at the steady time `now`, or reply with why it is refused."""
    line.begin_request(now)
    reply = None
    try:
        request = _tidied(line, request)
        if request.action == "where":  # which only asks, and so is not put on record
            return slab_moves.where(line, request)
        if request.action in MACHINE_COMMANDS:
            _command(line, request.action, now)
        else:
            # An answer that could not be recorded would be asked for again after a crash, and
            # would count twice.
            line.journal.add(Event(line.clock.wall, "request", "", request.action, request.who))
            if not line.journal.commit():
                raise RequestRefused(line.journal.problem)
            reply = _HANDLERS[request.action](line, request)
    except MarbleLineError as refusal:
        return Reply(False, str(refusal))
    line.journal.add(
        Event(line.clock.wall, request.action, request.subject, request.value, request.who)
    )
    reply = reply or Reply(True)
    return reply if line.journal.commit() else replace(reply, message="done, but not yet on record")


def _tidied(line: ConveyorController, request: Request) -> Request:
    """The request with an ID for a barcode, and with its grade spelt as the line spells it."""
    *texts, items = vars(request).values()
    if max(map(len, [*texts, *items])) > LONGEST_TEXT:
        raise RequestRefused(f"no text may be longer than {LONGEST_TEXT} characters")
    if len(items) > MOST_ITEMS:
        raise RequestRefused(f"a request may list {MOST_ITEMS} items at most")
    if request.action not in ACTIONS:
        raise RequestRefused(f"no action '{request.action}'; {suggest(request.action, ACTIONS)}")
    named = request.action in ("job", "ship", "outlet_pause", "outlet_resume")
    subject, value = request.subject if named else id_in(request.subject), request.value.strip()
    if request.action == "review" and value and line.record.slab(subject):
        try:
            value = in_known_spelling(value, line.record.known_grades(subject), "grade")
        except MarbleLineError as error:
            raise RequestRefused(f"{error} (add_grade makes a new one)") from error
    return replace(request, subject=subject, value=value)


def _command(line: ConveyorController, name: str, now: float) -> None:
    if line.plc and name in ("reset", "start"):
        line.sequencer.product_check.rule_out()
        _reset_stations(line, now)
        return
    if not line.settings.handles_slabs:
        why = "the PLC owns the belt" if line.plc else "in shadow mode the line only watches"
        raise RequestRefused(why)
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
        line.sequencer.product_check.rule_out()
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
    _require_no_lost_slab(line)
    line.clear_failures()
    robots = [robot.station for robot in line.sequencer.dispatcher.robots if not robot.pause_asked]
    for station in ("camera", "labeler", GATES, *robots):
        if not line.stations.is_silent(station, now):
            line.stations.send_command(Command(station, Task.RESET), lambda _: None)


def _require_no_lost_slab(line: ConveyorController, outlet: Outlet | None = None) -> None:
    for slab in line.sequencer.unaccounted:
        if outlet is None or (slab.slot and slab.slot.bay in outlet.bays):
            raise RequestRefused(
                "first say what became of the slab that the palletizer was placing"
            )


def _outlet_pause(line: ConveyorController, request: Request) -> Reply:
    outlet = recovery.find_outlet(line.sequencer, request.subject)
    outlet.pause()
    return Reply(True, f"{outlet.name} finishes its slabs; wait until it shows as paused")


def _outlet_resume(line: ConveyorController, request: Request) -> Reply:
    outlet = recovery.find_outlet(line.sequencer, request.subject)
    if request.value.casefold() not in ("", "yes"):
        raise RequestRefused(f"put {outlet.name} right, then answer 'yes'")
    _require_no_lost_slab(line, outlet)
    outlet.resume()
    waits = f"{outlet.name} is being reset; if it still shows as stopped, it is not ready yet"
    return Reply(True, waits if outlet.problem else "")


def _bays_empty(line: ConveyorController, request: Request) -> None:
    recovery.bays_empty(line.sequencer, request.value)


def _belt_cleared(line: ConveyorController, request: Request) -> None:
    if not line.at_rest:
        raise RequestRefused("hold the line first")
    recovery.belt_cleared(line.sequencer, request.value, line.belt.reading(line.clock.now))


def _slab_found(line: ConveyorController, request: Request) -> None:
    recovery.slab_found(line.sequencer, request.subject, request.value)


def _speed(line: ConveyorController, request: Request) -> None:
    line.set_speed(request.value)


def _job(line: ConveyorController, request: Request) -> Reply:
    if not request.subject.strip():
        raise RequestRefused(f"name the product: {', '.join(line.jobs.catalogue.products())}")
    order, block = tidy_name(request.order, "order"), tidy_name(request.block, "block")
    quantities = [text for text in request.items if text.strip()]
    job = line.jobs.prepare(request.subject, order, block, quantities)
    line.start_job(job)
    begins = line.jobs.first_slab or "the next slab to reach the first photo-eye"
    return Reply(True, f"{job.title} begins with {begins}", job.job_id)


def _use_model(line: ConveyorController, request: Request) -> None:
    if line.stations.is_silent("classifier", line.clock.now):
        raise RequestRefused("nothing is heard from the classifier")
    line.jobs.use_model(request.value, request.who, line.belt.position(line.clock.now))


def _add_grade(line: ConveyorController, request: Request) -> None:
    if not request.value:
        raise RequestRefused("give the new grade's name")


def _print_label(line: ConveyorController, request: Request) -> None:
    if not line.desk_labels.has_printer:
        raise RequestRefused("the line has no desk printer; print the label from the Trace tab")
    if line.record.pallet(request.subject):
        line.desk_labels.print_for_pallet(request.subject)
    else:
        slab_moves.print_label(line, slab_moves.find_slab(line, request.subject))


def _ship(line: ConveyorController, request: Request) -> None:
    line.journal.add(*shipping.ship(line.record, request, line.clock.wall))


_HANDLERS: dict[str, Handler] = {
    "bays_empty": _bays_empty,
    "belt_cleared": _belt_cleared,
    "slab_found": _slab_found,
    "outlet_pause": _outlet_pause,
    "outlet_resume": _outlet_resume,
    "speed": _speed,
    "job": _job,
    "use_model": _use_model,
    "add_grade": _add_grade,
    "review": slab_moves.review,
    "move": slab_moves.move,
    "scrap": slab_moves.scrap,
    "correct_format": slab_moves.correct_format,
    "correct_job": slab_moves.correct_job,
    "print_label": _print_label,
    "pallet_swapped": pallet_handling.swapped,
    "pallet_put_back": pallet_handling.put_back,
    "pallet_closed": pallet_handling.close,
    "pallet_stocked": pallet_handling.stocked,
    "pallet_returned": pallet_handling.returned,
    "ship": _ship,
}
ACTIONS = (*MACHINE_COMMANDS, "where", *_HANDLERS)
