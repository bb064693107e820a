"""Moving slabs, and the Stock tab: pallets that are set aside, in stock or being shipped."""

import time
from urllib.parse import urlencode

from fastapi import APIRouter
from fastapi.responses import HTMLResponse, Response
from pydantic import BaseModel

from marble_line.common.errors import MarbleLineError
from marble_line.console.context import ConsoleContext, Context
from marble_line.console.line_routes import Text, message_or_raise
from marble_line.console.record_routes import download
from marble_line.line.controller.machine.packml import STANDING
from marble_line.line.labels import id_in
from marble_line.line.messages import Request
from marble_line.records import stock, trace
from marble_line.records.views import document, label_view, stock_view
from marble_line.records.writing.lookup import RecordLookup

router = APIRouter()

_PALLETS_LISTED = 200
_LISTED = 12


class Signature(BaseModel):
    """Who asks."""

    who: Text = ""


class ShipRequest(Signature):
    """A delivery with the pallets that were ticked, and those whose labels were scanned."""

    delivery: Text = ""
    customer: Text = ""
    pallet: list[Text] = []
    scanned: str = ""


@router.get("/move")
def move_page(context: Context, slab: str = "") -> HTMLResponse:
    """Say where a slab belongs, with the forms to move, scrap or correct it."""
    with context.record() as database:
        shown = trace.slab(database, slab) if slab.strip() else None
        job = shown and RecordLookup(database).job(shown["job"])
        jobs = stock.latest_jobs(database, _LISTED)
    advice = shown and context.line.operate(Request("where", shown["id"]))
    formats = [size.name for size in job.product.slabs.formats] if job else []
    running = not _stands_still(context)
    return context.page(
        "move", slab=shown, advice=advice, formats=formats, jobs=jobs, running=running
    )


@router.post("/move/hold")
def hold(context: Context, signature: Signature) -> str:
    """Hold the line and wait until it stands, as its last slab may change where this one goes."""
    message_or_raise(context.line.operate(Request("hold", who=signature.who or "console")))
    deadline = time.monotonic() + context.settings.pallets.timeout
    while not _stands_still(context) and time.monotonic() < deadline:
        time.sleep(0.1)
    return "the line is held" if _stands_still(context) else "the line has not come to rest yet"


def _stands_still(context: ConsoleContext) -> bool:
    line = context.line.state()
    return line is not None and line.state in STANDING


@router.get("/label")
def label(context: Context, code: str) -> HTMLResponse:
    """Serve the label of a slab or a pallet, for an office printer."""
    with context.record() as database:
        found = trace.trace(database, id_in(code))
    return HTMLResponse(label_view.label_page(label_view.label_of(found, time.time())))


@router.get("/stock")
def stock_page(context: Context, csv: bool = False) -> Response:
    """Show the stock and the pallets outside the bays, or serve the stock as a CSV file."""
    with context.record() as database:
        lines, simulated = stock.stock(database), trace.is_simulated(database)
        pallets = stock.unshipped_pallets(database, _PALLETS_LISTED)
        deliveries = stock.latest_deliveries(database, _LISTED)
    if csv:
        return download(
            document.marked_if_simulated(stock_view.stock_table(lines), simulated), "stock"
        )
    line = context.line.state()
    taken = {pallet.bay for pallet in line.pallets} if line else set()
    free_bays = [
        bay for bay in range(1, len(context.settings.pallets.bays) + 1) if bay not in taken
    ]
    return context.page(
        "stock",
        document=stock_view.stock_document(lines, simulated),
        pallets=pallets,
        deliveries=deliveries,
        free_bays=free_bays,
    )


@router.post("/ship")
def ship(context: Context, order: ShipRequest) -> dict[str, str]:
    """Put pallets on a delivery, and lead on to its packing list."""
    if not order.who:
        raise MarbleLineError("enter your name first")
    pallets = (*order.pallet, *order.scanned.split())
    request = Request("ship", order.delivery, order.customer, order.who, items=pallets)
    said = message_or_raise(context.line.operate(request)) or f"{order.delivery} is on record"
    return {"said": said, "next": f"/trace?{urlencode({'code': order.delivery})}"}
