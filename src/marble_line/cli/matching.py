"""`match` and `index`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from rich.table import Column, Table

from marble_line.cli.line_options import PRODUCTION, Record
from marble_line.cli.output import JsonFlag, fail_on, out, print_json, progress, say
from marble_line.cli.photo_options import RawSize, photos_in
from marble_line.errors import UsageError
from marble_line.files import write_whole

if TYPE_CHECKING:
    from marble_line.records.match import Candidate, Matches, Query

commands = typer.Typer()

_OF_A_SLAB = ("id", "grade", "format", "pallet", "position")


@commands.command()
def match(
    image: Annotated[Path, typer.Argument(help="A photo, or a slab's ID or barcode.")],
    among: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Search these photos, not the record.")
    ] = None,
    record: Record = PRODUCTION,
    html: Annotated[
        Path | None,
        typer.Option(metavar="FILE", dir_okay=False, help="Also show them side by side."),
    ] = None,
    raw_size: RawSize = None,
    as_json: JsonFlag = False,
) -> None:
    """Find the slab that a piece is from, and the slabs that look most like it."""
    from marble_line.records import match as matching
    from marble_line.records import match_sheets
    from marble_line.records.database import reading

    unreadable: list[Any] = []
    if among and not among.is_dir():
        raise UsageError(f"{among}: no such folder")
    wanted, photo, slab_id = _wanted(image, record, raw_size)
    if among:
        photos = photos_in([among])
        looked_at = progress(photos, "Comparing", len(photos))
        found, unreadable = matching.among_photos(looked_at, wanted, raw_size)
    else:
        with reading(record) as database:
            found = matching.among_slabs(database, record, wanted, but=slab_id)
    if html:
        _write_matches(html, slab_id or image.name, photo, found, raw_size)
    if as_json:
        print_json([_match_row(candidate) for candidate in found.candidates])
    elif found.candidates:
        _print_matches(found.candidates)
    for notice in match_sheets.match_notices(found):
        say(notice)
    fail_on(unreadable)


@commands.command()
def index(record: Record = PRODUCTION) -> None:
    """Index the record's older pictures, so that `match` can find a slab from a piece of it."""
    from marble_line.records.database import reading
    from marble_line.records.match import complete_index

    with reading(record) as database:
        added = complete_index(database, record, lambda ids: progress(ids, "Indexing", len(ids)))
    say(f"Indexed {added:,} more slabs; all are indexed now.")


def _wanted(image: Path, record: Path, raw_size: RawSize) -> tuple["Query", Path, str]:
    """What to look for, its photo, and its slab's ID if it is on record."""
    from marble_line.images import read_image
    from marble_line.records import match as matching
    from marble_line.records import trace as tracing
    from marble_line.records.database import reading

    if image.exists():
        return matching.query_of_photo(read_image(image, raw_size)), image, ""
    if image.parent.name or Path(image.name.split(" ")[0]).suffix:
        raise UsageError(f"{image}: no such photo")
    with reading(record) as database:
        slab = tracing.slab(database, image.name)
        query = matching.query_of_slab(database, slab["id"])
    return query, record / (slab["image"] or ""), slab["id"]


def _match_row(candidate: "Candidate") -> dict[str, Any]:
    row = {"file": str(candidate.file), "distance": candidate.distance}
    if slab := candidate.slab:
        row |= {key: slab[key] for key in _OF_A_SLAB}
    return row | ({"keypoints": candidate.keypoints} if candidate.keypoints else {})


def _print_matches(found: list["Candidate"]) -> None:
    on_record = found[0].slab is not None
    named = ["Slab", "Grade", "Size", "Pallet", "No."] if on_record else ["File"]
    table = Table("Distance", "Close", *(Column(name, overflow="fold") for name in named))
    for candidate in found:
        row = _match_row(candidate)
        cells = [str(row[key] or "") for key in (_OF_A_SLAB if on_record else ["file"])]
        close = "same stone" if candidate.keypoints else "yes" if candidate.close else "no"
        table.add_row(f"{candidate.distance:.2f}", close, *cells)
    out.print(table)


def _write_matches(path: Path, name: str, photo: Path, found: "Matches", raw_size: RawSize) -> None:
    from marble_line.images import read_image
    from marble_line.records import match_sheets, pictures, sheet

    def source(file: Path) -> str:
        if not file.is_file():  # old pictures may have been cleared out of the record
            return ""
        return sheet.embedded(pictures.shrunk(read_image(file, raw_size), pictures.SMALL))

    wanted = sheet.Figure(source(photo), name, ["Wanted"])
    matches = match_sheets.match_sheet(wanted, found, lambda candidate: source(candidate.file))
    write_whole(path, sheet.as_html(matches))
