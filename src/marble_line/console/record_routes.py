"""Trace, match and report, and the slabs' pictures."""

import time
from typing import Literal
from urllib.parse import quote

from fastapi import APIRouter, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import HTMLResponse, Response

from marble_line.console.site import Site, TheSite
from marble_line.errors import MarbleLineError
from marble_line.images import read_image
from marble_line.records import match, pictures, report_sheets, sheet, trace, trace_sheets
from marble_line.records.match_sheets import match_sheet
from marble_line.records.period import local, periods
from marble_line.records.report import report
from marble_line.records.trace import NotOnRecord

router = APIRouter()

_PALLETS_LISTED = 40


@router.get("/sheet.css")
def style(site: TheSite) -> Response:
    return Response(site.templates.get_template("sheet.css").render(), media_type="text/css")


@router.get("/pictures/{size}/{slab_id}.jpg")
def picture(site: TheSite, size: Literal["small", "large"], slab_id: str) -> Response:
    with site.record() as database:
        slab = trace.slab(database, slab_id)
    if not slab["image"]:
        raise NotOnRecord(f"no picture was taken of {slab['id']}")
    if size == "large":
        return Response(pictures.marked(site.folder, slab), media_type="image/jpeg")
    small = pictures.shrunk(read_image(site.folder / slab["image"]), pictures.SMALL)
    return Response(
        small, headers={"cache-control": "private, max-age=60"}, media_type="image/jpeg"
    )


def _address(size: str, slab: trace.Entry | None) -> str:
    return f"/pictures/{size}/{quote(slab['id'])}.jpg" if slab and slab["image"] else ""


@router.get("/trace")
def trace_page(site: TheSite, code: str = "") -> HTMLResponse:
    with site.record() as database:
        if not code.strip():
            listed = trace_sheets.pallet_list(trace.recent_pallets(database, _PALLETS_LISTED))
            return site.page("trace", sheet=listed, slab=None, pallet=None)
        try:
            found = trace.trace(database, code)
        except NotOnRecord as error:
            return site.page("trace", 404, sheet=_nothing(error), slab=None, pallet=None)
    traced = trace_sheets.trace_sheet(found, _address("large", found["slab"]))
    return site.page("trace", sheet=traced, **found)


@router.get("/manifest.csv")
def manifest(site: TheSite, pallet: str) -> Response:
    with site.record() as database:
        found = trace.trace(database, pallet)["pallet"]
    if not found:
        raise NotOnRecord(f"{pallet} is on no pallet")
    return _download(trace_sheets.manifest_rows(found), f"manifest-{found['id']}")


@router.get("/match")
def match_page(site: TheSite, slab: str = "") -> HTMLResponse:
    if not slab.strip():
        return site.page("match", sheet=None)
    try:
        with site.record() as database:
            found = trace.slab(database, slab)
            query = match.query_of_slab(database, found["id"])
    except MarbleLineError as error:
        return site.page("match", 404, sheet=_nothing(error))
    wanted = sheet.Figure(_address("small", found), sheet.Id(found["id"]), ["Wanted"])
    return site.page("match", sheet=_matches(site, wanted, query))


@router.post("/match")
async def match_photo(site: TheSite, request: Request) -> HTMLResponse:
    def search(photo: bytes) -> HTMLResponse:
        query, small = site.child.call(match.query_and_thumbnail, photo)
        wanted = sheet.Figure(sheet.embedded(small), "your photo", ["Wanted"])
        return HTMLResponse(site.parts("sheet").whole(_matches(site, wanted, query), True))

    return await run_in_threadpool(search, await request.body())


def _matches(site: Site, wanted: sheet.Figure, query: match.Query) -> sheet.Sheet:
    with site.record() as database:
        found = match.among_slabs(database, site.folder, query, but=wanted.title)
    return match_sheet(wanted, found, lambda each: _address("small", each.slab))


@router.get("/report")
def report_page(
    site: TheSite,
    first: str = "",
    last: str = "",
    begins: str = "",
    ends: str = "",
    csv: bool = False,
) -> Response:
    now = time.time()
    shift = f"{begins or 0}-{ends or 0}" if begins or ends else ""
    asked = {"first": first, "last": last, "begins": begins, "ends": ends}
    try:
        wanted = periods(first, last, shift, now)
    except MarbleLineError as error:
        return site.page("report", 400, sheet=_nothing(error), asked=asked)
    with site.record() as database:
        made = report(database, wanted, now)
    first, last = (local(wanted[at].start)[:10] for at in (0, -1))
    if csv:
        return _download(report_sheets.report_rows(made), f"production-{first}-to-{last}")
    asked |= {"first": first, "last": last}
    return site.page("report", sheet=report_sheets.report_sheet(made), asked=asked)


def _nothing(why: Exception) -> sheet.Sheet:
    return sheet.Sheet("Nothing to show", [str(why)])


def _download(table: sheet.Table, name: str) -> Response:
    disposition = {"content-disposition": f'attachment; filename="{quote(name)}.csv"'}
    return Response(sheet.as_csv(table), headers=disposition, media_type="text/csv")
