"""`trace` and `report`: answers from the production record."""

import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from rich.table import Table

from marble_line.cli.line_options import PRODUCTION, Record
from marble_line.cli.output import JsonFlag, out, print_json
from marble_line.errors import UsageError
from marble_line.files import write_whole

if TYPE_CHECKING:
    from marble_line.records.sheet import Sheet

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
    from marble_line.records import sheet, trace_sheets
    from marble_line.records import trace as tracing
    from marble_line.records.database import reading

    with reading(record) as database:
        found = tracing.trace(database, " ".join(code))
    slab, pallet = found.values()
    picture = record / slab["image"] if slab and slab["image"] else None
    if csv:
        if not pallet:
            raise UsageError(f"--csv writes a pallet's manifest, and {slab['id']} is on no pallet")
        write_whole(csv, sheet.as_csv(trace_sheets.manifest_rows(pallet)))
    if html:
        from marble_line.records import pictures

        kept = picture and picture.is_file()
        source = sheet.embedded(pictures.marked(record, slab)) if kept else ""
        write_whole(html, sheet.as_html(trace_sheets.trace_sheet(found, source)))
    if as_json:
        print_json(found)
    else:
        _print(trace_sheets.trace_sheet(found, str(picture or "")))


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
    from marble_line.records import report_sheets, sheet
    from marble_line.records.database import reading
    from marble_line.records.period import periods

    now = time.time()
    wanted = periods(first, last, shift, now)
    with reading(record) as database:
        made = reporting.report(database, wanted, now)
    if csv:
        write_whole(csv, sheet.as_csv(report_sheets.report_rows(made)))
    if html:
        write_whole(html, sheet.as_html(report_sheets.report_sheet(made)))
    if as_json:
        print_json(made.total.summary() | {"days": [day.summary() for day in made.periods]})
    else:
        _print(report_sheets.report_sheet(made))


def _print(sheet: "Sheet") -> None:
    from marble_line.records.sheet import shown

    out.print(sheet.title, style="bold")
    for notice in sheet.notices:
        out.print(notice)
    facts = sheet.facts | ({"Picture": sheet.picture} if sheet.picture else {})
    for name, value in facts.items():
        out.print(f"  {name:<{max(map(len, facts))}}  {shown(value)}", soft_wrap=True)
    for content in sheet.tables:
        used = [at for at in range(len(content.header)) if any(row[at] for row in content.rows)]
        table = Table(box=None, pad_edge=False, collapse_padding=True, padding=(0, 2))
        for at in used:
            justify: Any = "right" if content.numeric[at] else "left"
            table.add_column(content.header[at], justify=justify, overflow="fold")
        for row in content.rows:
            table.add_row(*(shown(row[at]) for at in used))
        if content.rows:
            out.print(f"\n{content.title}", style="bold")
            out.print(table)
