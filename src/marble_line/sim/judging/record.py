"""Compares the production record with what really happened, fact by fact."""

import json
import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from marble_line.common.errors import ImageError
from marble_line.common.images import read_image
from marble_line.sim.world.slab import middle_colour

SIZE = 0.004  # m, beyond the uncertainty on record
TIME = 2.0  # s
COLOUR = 30.0  # levels, where the stone is marked and the slab's middle is not quite the frame's
PLAIN_COLOUR = 5.0

#: SQL: where the row of `slabs` is now, in the referee's words. Scrap counts as removed.
PLACE_NOW = (
    "CASE WHEN scrapped THEN 'removed' WHEN place NOT IN ('placed', 'review') THEN place "
    "WHEN (SELECT destination FROM pallets WHERE id = pallet) = 'review' THEN 'review' "
    "ELSE 'placed' END"
)

Facts = dict[str, Any]


def pallet_faults(database: sqlite3.Connection, facts: Facts) -> Iterator[str]:
    """Describe each way in which a pallet's record differs from the facts."""
    row = database.execute("SELECT * FROM pallets WHERE id = ?", (facts["id"],)).fetchone()
    if row is None:
        yield "is not on record"
        return
    for key in ("destination", "bay", "count"):
        if facts[key] is not None and row[key] != facts[key]:
            yield f"is on record with {key} {row[key]}, not {facts[key]}"
    gone = bool(row["closed"] or row["aside"])
    if facts["swapped"] != gone:
        yield f"is on record as {'gone' if gone else 'in its bay'}"
    yield from _job_faults(database, row["job"], facts["lot"][:2])
    query = "SELECT coalesce(sum(pieces), 0), total(area) FROM contents WHERE pallet = ?"
    pieces, area = database.execute(query, (facts["id"],)).fetchone()
    measured = facts["destination"] != "review"
    if pieces != facts["count"] or (measured and abs(area - facts["area"]) > 0.02 * facts["area"]):
        yield f"counts towards stock as {pieces} pieces and {area:.2f} m2"
    # Nobody has measured some of the slabs in review.
    if facts["destination"] != "review" and abs(row["mass"] - facts["mass"]) > 0.02 * facts["mass"]:
        yield f"is on record with a mass of {row['mass']:.0f} kg, not {facts['mass']:.0f}"


def _job_faults(database: sqlite3.Connection, job_id: str, lot: list[str]) -> Iterator[str]:
    query = "SELECT catalogue_name, order_name, block FROM jobs WHERE id = ?"
    recorded = database.execute(query, (job_id,)).fetchone() or (None, None, None)
    for kind, name, true in zip(("product", "order", "block"), recorded, lot, strict=False):
        if name != true:
            yield f"is on record with {kind} {name}, not {true}"


def scrap_faults(database: sqlite3.Connection, facts: Facts) -> Iterator[str]:
    """Describe how the record of a scrapped slab differs from the facts."""
    query = "SELECT 1 FROM slabs WHERE id = ? AND scrapped AND pallet IS NULL"
    if not database.execute(query, (facts["scrapped"],)).fetchone():
        yield "is not on record as scrapped"


def slab_faults(database: sqlite3.Connection, folder: Path, facts: Facts) -> Iterator[str]:
    """Describe each way in which a stacked slab's record differs from the facts."""
    query = f"SELECT *, {PLACE_NOW} AS now FROM slabs WHERE pallet = ? AND position = ?"
    row = database.execute(query, (facts["pallet_id"], facts["position"])).fetchone()
    # A slab may go to review because the line cannot tell which it is.
    known = row and row["id"] == facts["id"]
    if not (row and row["now"] == facts["place"] and (known or facts["place"] == "review")):
        yield f"is not on record at position {facts['position']} of {facts['pallet_id']}"
        return
    yield from _job_faults(database, row["job"], facts["lot"])
    if facts["reviewed_as"]:
        yield from _review_faults(database, row, facts)
        return
    if row["destination"] != facts["pallet"]:
        yield f"is on record with destination {row['destination']}, not {facts['pallet']}"
    spot = json.loads(row["spot"] or "[0, 0, 0]")[:3]
    if np.abs(np.subtract(spot, facts["lies"] or 0)).max() > SIZE:
        yield f"is on record at {row['spot']}, and lies at {facts['lies']}"
    if facts["place"] == "review":
        if not row["reason"]:
            yield "is on record in review with no reason"
        return
    for key in ("grade", "label", "model", "status"):
        if row[key] != facts[key] and (facts[key] or key != "label"):
            yield f"is on record with {key} {row[key]}, not {facts[key]}"
    if row["format"] != facts["format"]:
        yield f"is on record with format {row['format']}, not {facts['format']}"
    slack = SIZE + json.loads(row["findings"])["size"]["uncertainty"] + facts["size_tolerance"]
    if max(abs(row["length"] - facts["length"]), abs(row["width"] - facts["width"])) > slack:
        yield f"is on record as {row['length']:.3f} x {row['width']:.3f} m"
    if not any(start - TIME <= row["entered"] <= end + TIME for start, end in facts["entered"]):
        yield "is on record as entering at another time than it did"
    yield from _picture_faults(folder, row["image"], facts)


def _review_faults(database: sqlite3.Connection, row: sqlite3.Row, facts: Facts) -> Iterator[str]:
    query = "SELECT detail FROM events WHERE subject = ? AND kind = 'review' ORDER BY rowid DESC"
    (verdict,) = database.execute(query, (row["id"],)).fetchone() or [None]
    if (verdict, row["format"]) != (facts["reviewed_as"], facts["format"]):
        yield f"is on record as reviewed to {verdict}, in the format {row['format']}"
    query = "SELECT to_pallet, to_position FROM moves WHERE slab = ? ORDER BY rowid DESC"
    if tuple(database.execute(query, (row["id"],)).fetchone() or ()) != (
        row["pallet"],
        row["position"],
    ):
        yield "has no move on record to where it lies"


def _picture_faults(folder: Path, image: str | None, facts: Facts) -> Iterator[str]:
    try:
        picture = read_image(folder / (image or "none"))
    except ImageError:
        yield "has no picture on record"
        return
    shape = picture.shape[1] / len(picture) * facts["width"] / facts["length"]
    limit = PLAIN_COLOUR if facts["model"].startswith("plain") else COLOUR
    unlike = facts["colour"] and np.abs(middle_colour(picture) - facts["colour"]).max() > limit
    if unlike or not 0.85 < shape < 1.15:
        yield "has the picture of something else on record"
