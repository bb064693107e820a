"""`stock` and `ship`: what the factory holds, and what leaves it."""

import getpass
import time
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from marble_line.cli.line import send
from marble_line.cli.line_options import PRODUCTION, Csv, Html, Namespace, Record
from marble_line.cli.output import JsonFlag, print_document, print_json
from marble_line.common.errors import UsageError
from marble_line.common.files import write_atomically

if TYPE_CHECKING:
    from marble_line.line.messages import Request

commands = typer.Typer()


@commands.command()
def stock(
    product: Annotated[str, typer.Option(metavar="NAME", help="Only this product.")] = "",
    record: Record = PRODUCTION,
    html: Html = None,
    csv: Csv = None,
    as_json: JsonFlag = False,
) -> None:
    """Show the square metres in stock, by product, grade, format and shade."""
    from marble_line.records import stock as stocks
    from marble_line.records.database import reading
    from marble_line.records.trace import is_simulated
    from marble_line.records.views import document, stock_view

    with reading(record) as database:
        lines, simulated = stocks.stock(database, product), is_simulated(database)
    if csv:
        table = document.marked_if_simulated(stock_view.stock_table(lines), simulated)
        write_atomically(csv, document.as_csv(table))
    if html:
        write_atomically(html, document.as_html(stock_view.stock_document(lines, simulated)))
    if as_json:
        print_json([asdict(line) for line in lines])
    else:
        print_document(stock_view.stock_document(lines, simulated))


@commands.command()
def ship(
    delivery: Annotated[str, typer.Argument(help="The delivery's name or number.")],
    pallets: Annotated[
        list[str] | None,
        typer.Argument(help="The pallets' IDs. With none, the packing list is only printed."),
    ] = None,
    customer: Annotated[str, typer.Option(metavar="NAME", help="Who it is for.")] = "",
    record: Record = PRODUCTION,
    namespace: Namespace = "",
    html: Html = None,
    csv: Csv = None,
    as_json: JsonFlag = False,
) -> None:
    """Put pallets on a delivery, and print its packing list."""
    from marble_line.line.messages import Request
    from marble_line.records import trace
    from marble_line.records.database import reading, require_record
    from marble_line.records.views import document, stock_view

    require_record(record)
    if pallets:
        request = Request("ship", delivery, customer, getpass.getuser(), items=tuple(pallets))
        _put_on_record(request, record, namespace)
    with reading(record) as database:
        lot = trace.delivery(database, " ".join(delivery.split()))
    if lot is None:
        raise UsageError(f"no delivery is called '{delivery}'; name its pallets to begin it")
    if as_json:
        print_json(lot)
    else:
        print_document(stock_view.lot_document(lot))
    if csv:
        write_atomically(csv, document.as_csv(stock_view.lot_rows([lot])))
    if html:
        write_atomically(html, document.as_html(stock_view.lot_document(lot)))


def _put_on_record(request: "Request", folder: Path, namespace: str) -> None:
    """A record has one writer, so a line that is running is asked to write it."""
    from marble_line.line.operations import shipping
    from marble_line.records.writing.writer import ProductionRecord, RecordInUse

    try:
        record = ProductionRecord(folder, "", simulated=None)
    except RecordInUse:
        send(request, namespace)
        return
    with closing(record):
        record.write(shipping.ship(record, request, time.time()))
