"""`trace` and `report`: answers from the production record."""

import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from marble_line.cli.line_options import PRODUCTION, Record
from marble_line.cli.output import JsonFlag, out, print_json, print_table
from marble_line.common.errors import UsageError
from marble_line.common.files import write_atomically

if TYPE_CHECKING:
    from marble_line.records.views.document import Document

commands = typer.Typer()

Html = Annotated[
    Path | None, typer.Option(metavar="FILE", dir_okay=False, help="Also write a page to print.")
]
Csv = Annotated[
    Path | None, typer.Option(metavar="FILE", dir_okay=False, help="Also write a spreadsheet.")
]


@commands.command()
def trace(
    code: Annotated[list[str], typer.Argument(help="A slab's barcode or ID, or a pallet's ID.")],
    record: Record = PRODUCTION,
    html: Html = None,
    csv: Csv = None,
    as_json: JsonFlag = False,
) -> None:
    """Show all that is on record about a slab, or a pallet's manifest."""
    from marble_line.records import trace as tracing
    from marble_line.records.database import reading
    from marble_line.records.views import document, trace_view

    with reading(record) as database:
        found = tracing.trace(database, " ".join(code))
    slab, pallet = found.values()
    picture = record / slab["image"] if slab and slab["image"] else None
    if csv:
        if not pallet:
            raise UsageError(f"--csv writes a pallet's manifest, and {slab['id']} is on no pallet")
        write_atomically(csv, document.as_csv(trace_view.manifest_rows(pallet)))
    if html:
        from marble_line.records import pictures

        kept = picture and picture.is_file()
        source = document.data_uri(pictures.annotated_jpeg(record, slab)) if kept else ""
        write_atomically(html, document.as_html(trace_view.trace_document(found, source)))
    if as_json:
        print_json(found)
    else:
        _print(trace_view.trace_document(found, str(picture or "")))


@commands.command()
def report(
    first: Annotated[
        str,
        typer.Option(
            "--from", metavar="DAY", help="The first day, as 2027-01-31.", show_default="today"
        ),
    ] = "",
    last: Annotated[
        str, typer.Option("--to", metavar="DAY", help="The last day, included.", show_default=False)
    ] = "",
    shift: Annotated[
        str, typer.Option(metavar="HOURS", help="Only these hours of each day, as 22:00-06:00.")
    ] = "",
    record: Record = PRODUCTION,
    html: Html = None,
    csv: Csv = None,
    as_json: JsonFlag = False,
) -> None:
    """Count pieces, square metres, grades, reviews and downtime for a shift or some days."""
    from marble_line.records import report as reporting
    from marble_line.records.database import reading
    from marble_line.records.period import periods
    from marble_line.records.views import document, report_view

    now = time.time()
    wanted = periods(first, last, shift, now)
    with reading(record) as database:
        made = reporting.report(database, wanted, now)
    if csv:
        write_atomically(csv, document.as_csv(report_view.report_rows(made)))
    if html:
        write_atomically(html, document.as_html(report_view.report_document(made)))
    if as_json:
        print_json(
            made.total.summary()
            | {"days": [day.summary() for day in made.periods], "simulated": made.simulated}
        )
    else:
        _print(report_view.report_document(made))


def _print(document: "Document") -> None:
    from marble_line.common.tables import cell_text

    out.print(document.title, style="bold")
    for notice in document.notices:
        out.print(notice)
    facts = document.facts | ({"Picture": document.picture} if document.picture else {})
    for name, value in facts.items():
        out.print(f"  {name:<{max(map(len, facts))}}  {cell_text(value)}", soft_wrap=True)
    for table in document.tables:
        print_table(table)
