"""The `match` and `index` commands."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from marble_line.cli.line_options import PRODUCTION, Record
from marble_line.cli.output import (
    JsonFlag,
    fail_on,
    print_json,
    print_note,
    print_table,
    progress,
)
from marble_line.cli.photo_options import Bits, RawSize, photos_in, read_options
from marble_line.common.errors import UsageError
from marble_line.common.files import write_atomically
from marble_line.common.tables import Table

if TYPE_CHECKING:
    from marble_line.common.images import ReadOptions
    from marble_line.records.match import Candidate, Matches, Query

commands = typer.Typer()

_OF_A_SLAB = ("id", "grade", "format", "pallet", "position", "in_stock")


@commands.command()
def match(
    image: Annotated[Path, typer.Argument(help="A photo, or a slab's ID or barcode.")],
    among: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Search these photos, not the record.")
    ] = None,
    in_stock: Annotated[
        bool, typer.Option("--in-stock", help="Keep to slabs on pallets that are in stock.")
    ] = False,
    record: Record = PRODUCTION,
    html: Annotated[
        Path | None,
        typer.Option(metavar="FILE", dir_okay=False, help="Also show them side by side."),
    ] = None,
    raw_size: RawSize = None,
    bits: Bits = None,
    as_json: JsonFlag = False,
) -> None:
    """Find the slab that a piece is from, and the slabs that look most like it."""
    from marble_line.records import match as matching
    from marble_line.records.database import reading
    from marble_line.records.views import match_view

    unreadable: list[Any] = []
    options = read_options(raw_size, bits)
    if among and not among.is_dir():
        raise UsageError(f"{among}: no such folder")
    if among and in_stock:
        raise UsageError("--in-stock searches the record, so leave out --among")
    wanted, photo, slab_id = _wanted(image, record, options)
    if among:
        photos = photos_in([among])
        looked_at = progress(photos, "Comparing", len(photos))
        found, unreadable = matching.among_photos(looked_at, wanted, options)
    else:
        with reading(record) as database:
            found = matching.among_slabs(database, record, wanted, slab_id, in_stock)
    if html:
        _write_matches(html, slab_id or image.name, photo, found, options)
    if as_json:
        print_json([_match_row(candidate) for candidate in found.candidates])
    elif found.candidates:
        _print_matches(found.candidates)
    for notice in match_view.match_notices(found):
        print_note(notice)
    fail_on(unreadable)


@commands.command()
def index(record: Record = PRODUCTION) -> None:
    """Index the record's older pictures, so that `match` can find a slab from a piece of it."""
    from marble_line.records.database import reading
    from marble_line.records.match import complete_index

    with reading(record) as database:
        added = complete_index(database, record, lambda ids: progress(ids, "Indexing", len(ids)))
    print_note(f"Indexed {added:,} more slabs; all are indexed now.")


def _wanted(image: Path, record: Path, options: "ReadOptions") -> tuple["Query", Path, str]:
    """What to look for, its photo, and its slab's ID if it is on record."""
    from marble_line.common.images import read_image
    from marble_line.records import match as matching
    from marble_line.records import trace as tracing
    from marble_line.records.database import reading

    if image.exists():
        return matching.query_of_photo(read_image(image, options)), image, ""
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
    named = ["Slab", "Grade", "Size", "Pallet", "No.", "In stock"] if on_record else ["File"]
    rows: list[list[Any]] = []
    for candidate in found:
        row = _match_row(candidate)
        cells = [row[key] for key in (_OF_A_SLAB if on_record else ["file"])]
        cells = [("no", "yes")[cell] if isinstance(cell, bool) else cell for cell in cells]
        close = "same stone" if candidate.keypoints else "yes" if candidate.close else "no"
        rows.append([candidate.distance, close, *cells])
    print_table(Table("", ["Distance", "Close", *named], rows))


def _write_matches(
    path: Path, name: str, photo: Path, found: "Matches", options: "ReadOptions"
) -> None:
    from marble_line.common.images import read_image
    from marble_line.records import pictures
    from marble_line.records.views import document, match_view

    def source(file: Path) -> str:
        if not file.is_file():  # old pictures may have been cleared out of the record
            return ""
        return document.data_uri(pictures.thumbnail_jpeg(read_image(file, options), pictures.SMALL))

    wanted = document.Figure(source(photo), name, ["Wanted"])
    matches = match_view.match_document(wanted, found, lambda candidate: source(candidate.file))
    write_atomically(path, document.as_html(matches))
