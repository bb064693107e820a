"""Routes that read the production record: trace, match, report and the slabs' pictures."""

import time
from typing import Literal
from urllib.parse import quote

from fastapi import APIRouter, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import HTMLResponse, Response

from marble_line.common.errors import MarbleLineError
from marble_line.common.images import read_image
from marble_line.console.context import ConsoleContext, Context
from marble_line.records import match, pictures, trace
from marble_line.records.period import local, periods
from marble_line.records.report import report
from marble_line.records.trace import NotOnRecord
from marble_line.records.views import document, report_view, stock_view, trace_view
from marble_line.records.views.match_view import match_document

router = APIRouter()

_PALLETS_LISTED = 40


@router.get("/document.css")
def style(context: Context) -> Response:
    """Serve the style sheet that these pages share with the printable files."""
    return Response(context.templates.get_template("document.css").render(), media_type="text/css")


@router.get("/pictures/{size}/{slab_id}.jpg")
def picture(context: Context, size: Literal["small", "large"], slab_id: str) -> Response:
    """Serve a slab's picture: a thumbnail, or a large one with its defects drawn in."""
    with context.record() as database:
        slab = trace.slab(database, slab_id)
    if not slab["image"]:
        raise NotOnRecord(f"no picture was taken of {slab['id']}")
    if size == "large":
        return Response(pictures.annotated_jpeg(context.folder, slab), media_type="image/jpeg")
    small = pictures.thumbnail_jpeg(read_image(context.folder / slab["image"]), pictures.SMALL)
    return Response(
        small, headers={"cache-control": "private, max-age=60"}, media_type="image/jpeg"
    )


def _address(size: str, slab: trace.Entry | None) -> str:
    return f"/pictures/{size}/{quote(slab['id'])}.jpg" if slab and slab["image"] else ""


@router.get("/trace")
def trace_page(context: Context, code: str = "") -> HTMLResponse:
    """Show the slab, pallet or lot of a barcode or name. Without one, list the latest pallets."""
    with context.record() as database:
        if not code.strip():
            listed = trace_view.pallet_list(trace.recent_pallets(database, _PALLETS_LISTED))
            return context.page("trace", parts=[listed], slab=None, pallet=None)
        try:
            found = trace.trace(database, code)
        except NotOnRecord as error:
            return context.page("trace", 404, parts=[_nothing(error)], slab=None, pallet=None)
    traced = trace_view.trace_documents(found, _address("large", found["slab"]))
    return context.page("trace", parts=traced, code=code, **found)


@router.get("/manifest.csv")
def manifest(context: Context, pallet: str) -> Response:
    """Serve a pallet's manifest, or the pallets of a lot, as a CSV file."""
    with context.record() as database:
        traced = trace.trace(database, pallet)
    if lots := traced.get("lots"):
        return download(stock_view.lot_rows(lots), "pallets")
    if not (found := traced["pallet"]):
        raise NotOnRecord(f"{pallet} is on no pallet")
    return download(trace_view.manifest_rows(found), f"manifest-{found['id']}")


@router.get("/match")
def match_page(context: Context, slab: str = "", in_stock: bool = False) -> HTMLResponse:
    """Show the slabs that look most like one on record."""
    if not slab.strip():
        return context.page("match", document=None, in_stock=in_stock)
    try:
        with context.record() as database:
            found = trace.slab(database, slab)
            query = match.query_of_slab(database, found["id"])
    except MarbleLineError as error:
        return context.page("match", 404, document=_nothing(error), in_stock=in_stock)
    wanted = document.Figure(_address("small", found), document.Id(found["id"]), ["Wanted"])
    return context.page(
        "match", document=_matches(context, wanted, query, in_stock), in_stock=in_stock
    )


@router.post("/match")
async def match_photo(context: Context, request: Request, in_stock: bool = False) -> HTMLResponse:
    """Show the slabs that look most like an uploaded photo."""

    def search(photo: bytes) -> HTMLResponse:
        query, small = context.worker.call(match.query_and_thumbnail, photo)
        wanted = document.Figure(document.data_uri(small), "your photo", ["Wanted"])
        return HTMLResponse(
            context.parts("document").whole(_matches(context, wanted, query, in_stock), True)
        )

    return await run_in_threadpool(search, await request.body())


def _matches(
    context: ConsoleContext, wanted: document.Figure, query: match.Query, in_stock: bool
) -> document.Document:
    with context.record() as database:
        found = match.among_slabs(database, context.folder, query, wanted.title, in_stock)
    return match_document(wanted, found, lambda each: _address("small", each.slab))


@router.get("/report")
def report_page(
    context: Context,
    first: str = "",
    last: str = "",
    begins: str = "",
    ends: str = "",
    by: str = "",
    product: str = "",
    order: str = "",
    block: str = "",
    csv: bool = False,
) -> Response:
    """Show the production report for some days or a shift, or serve it as a CSV file."""
    now = time.time()
    shift = f"{begins or 0}-{ends or 0}" if begins or ends else ""
    asked = {"first": first, "last": last, "begins": begins, "ends": ends, "by": by}
    only = {"product": product, "order": order, "block": block}
    asked |= only
    try:
        wanted = periods(first, last, shift, now)
        with context.record() as database:
            made = report(database, wanted, now, by, only)
    except MarbleLineError as error:
        return context.page("report", 400, document=_nothing(error), asked=asked)
    first, last = (local(wanted[at].start)[:10] for at in (0, -1))
    if csv:
        return download(report_view.report_rows(made), f"production-{first}-to-{last}")
    asked |= {"first": first, "last": last}
    return context.page("report", document=report_view.report_document(made), asked=asked)


def _nothing(why: Exception) -> document.Document:
    return document.Document("Nothing to show", [str(why)])


def download(table: document.Table, name: str) -> Response:
    """Serve a table as a CSV file of this name."""
    disposition = {"content-disposition": f'attachment; filename="{quote(name)}.csv"'}
    return Response(document.as_csv(table), headers=disposition, media_type="text/csv")
