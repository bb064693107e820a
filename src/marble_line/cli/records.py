"""`trace` and `report`: answers from the production record."""

import time
from pathlib import Path
from typing import Annotated

import typer

from marble_line.cli.line_options import PRODUCTION, Csv, Html, Record
from marble_line.cli.output import JsonFlag, print_document, print_json
from marble_line.common.errors import UsageError
from marble_line.common.files import write_atomically

commands = typer.Typer()


@commands.command()
def trace(
    code: Annotated[
        list[str],
        typer.Argument(
            help="A slab's or a pallet's barcode or ID, or a delivery's, order's or block's name."
        ),
    ],
    record: Record = PRODUCTION,
    html: Html = None,
    csv: Csv = None,
    label: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", dir_okay=False, help="Also write its label, as a page to print."
        ),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Show all that is on record about a slab, a pallet, a delivery, an order or a block."""
    from marble_line.records import trace as tracing
    from marble_line.records.database import reading
    from marble_line.records.views import document, stock_view, trace_view

    with reading(record) as database:
        found = tracing.trace(database, " ".join(code))
    slab, pallet, lots = found["slab"], found["pallet"], found.get("lots")
    picture = record / slab["image"] if slab and slab["image"] else None
    if label:
        from marble_line.records.views import label_view

        write_atomically(label, label_view.label_page(label_view.label_of(found, time.time())))
    if csv and lots:
        write_atomically(csv, document.as_csv(stock_view.lot_rows(lots)))
    elif csv:
        if not pallet:
            raise UsageError(f"--csv writes a pallet's manifest, and {slab['id']} is on no pallet")
        write_atomically(csv, document.as_csv(trace_view.manifest_rows(pallet)))
    if html:
        from marble_line.records import pictures

        kept = picture and picture.is_file()
        source = document.data_uri(pictures.annotated_jpeg(record, slab)) if kept else ""
        write_atomically(html, document.as_html(*trace_view.trace_documents(found, source)))
    if as_json:
        print_json(found)
    else:
        for each in trace_view.trace_documents(found, str(picture or "")):
            print_document(each)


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
    by: Annotated[
        str, typer.Option(metavar="KIND", help="Add the yield of each product, order or block.")
    ] = "",
    product: Annotated[str, typer.Option(metavar="NAME", help="Only this product's slabs.")] = "",
    order: Annotated[str, typer.Option(metavar="NAME", help="Only this order's slabs.")] = "",
    block: Annotated[str, typer.Option(metavar="NAME", help="Only this block's slabs.")] = "",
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
        only = {"product": product, "order": order, "block": block}
        made = reporting.report(database, wanted, now, by, only)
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
        print_document(report_view.report_document(made))
