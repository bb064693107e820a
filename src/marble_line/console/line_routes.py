"""The line as it is now, and the operator's commands and answers."""

from collections import Counter
from contextlib import suppress
from typing import Annotated, Literal

from fastapi import APIRouter
from fastapi.responses import HTMLResponse
from pydantic import BaseModel, StringConstraints

from marble_line.common.errors import MarbleLineError
from marble_line.console.context import ConsoleContext, Context
from marble_line.console.top_view import top_view
from marble_line.line.controller.machine import packml
from marble_line.line.messages import LineState, Reply, Request, State
from marble_line.records import reviews

router = APIRouter()

MIX_OF = 200  # slabs

Text = Annotated[
    str, StringConstraints(strip_whitespace=True, max_length=100, pattern=r"^[^\x00-\x1f]*$")
]


class OperatorRequest(BaseModel):
    """A command or an answer from the line's page."""

    action: Literal[
        "start",
        "stop",
        "hold",
        "reset",
        "clear",
        "bays_empty",
        "belt_cleared",
        "slab_found",
        "outlet_pause",
        "outlet_resume",
        "move",
        "scrap",
        "correct_format",
        "correct_job",
        "print_label",
        "pallet_swapped",
        "pallet_put_back",
        "pallet_closed",
        "pallet_stocked",
        "pallet_returned",
    ]
    subject: Text = ""
    value: Text = ""
    who: Text = ""


@router.get("/")
def line_page(context: Context) -> HTMLResponse:
    """Serve the page that shows the running line."""
    settings = context.settings
    is_long = settings.lists_outlets or settings.plc_leads
    return context.page("line", is_long=is_long, has_view=not settings.plc_leads)


@router.post("/operate")
def operate(context: Context, order: OperatorRequest) -> str:
    """Pass an operator's command or answer to the line."""
    who = order.who or "console"
    return message_or_raise(
        context.line.operate(Request(order.action, order.subject, order.value, who))
    )


def message_or_raise(reply: Reply) -> str:
    """Return the message of a request that succeeded, and raise that of one that was refused."""
    if not reply.success:
        raise MarbleLineError(reply.message)
    return reply.message


@router.get("/live")
def live(context: Context, page: str = "") -> dict[str, object]:
    """Whether the line is heard from, and the HTML of each part of `page` that changes."""
    line, parts = context.line.state(), context.parts("live")
    regions = {"state": parts.state(line, _tone(line))}
    if line:
        regions["simulated"] = parts.simulated(line.simulated)
    if line and page in ("line", "jobs"):
        regions["job"] = parts.job(line.job, page == "line")
    if line and page == "line":
        regions |= _line_regions(context, line)
    # The line must stay in view though its record cannot be read: an alarm says why.
    with suppress(MarbleLineError), context.record() as database:
        regions["waiting"] = parts.waiting(len(context.waiting(database)))
        if page == "line":
            slabs = reviews.latest(database, MIX_OF)
            mix = Counter(slab["destination"] for slab in slabs)
            regions["last"] = parts.last(slabs[0] if slabs else None)
            regions["mix"] = parts.mix(sorted(mix.items()), len(slabs))
    return {"heard": line is not None, "regions": regions}


def _line_regions(context: ConsoleContext, line: LineState) -> dict[str, str]:
    parts = context.parts("live")
    accepted = [name for name, states in packml.COMMANDS.items() if line.state in states]
    return {
        "status": parts.status(line, _tone(line), context.settings.plc_leads),
        "buttons": parts.buttons(set(accepted) - {"start"} if line.questions else accepted),
        "alarms": parts.alarms(line.alarms),
        "question": parts.question(line.questions[0]) if line.questions else "",
        "view": context.parts("top_view").draw(line, **top_view(line, context.settings)),
        "pace": parts.pace(line),
        "outlets": parts.outlets(line.outlets),
        "pallets": parts.pallets(line.pallets),
    }


def _tone(line: LineState | None) -> str:
    if line is None:
        return "unknown"
    if line.state in packml.PRODUCING:
        return "running"
    if line.state in (State.ABORTING, State.ABORTED):
        return "aborted"
    return "held" if line.state in (State.HOLDING, State.HELD) else "still"
