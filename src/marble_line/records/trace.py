"""From a barcode or an ID to all that is on record about a slab or a pallet."""

import json
import sqlite3
from typing import Any

from marble_line.common.errors import UsageError
from marble_line.line.labels import slab_id_in
from marble_line.records.reviews import VERDICT

Entry = dict[str, Any]

_JSON_COLUMNS = ("scores", "findings", "spot", "lab")


class NotOnRecord(UsageError):
    """No slab or pallet has that ID."""


def trace(database: sqlite3.Connection, code: str) -> Entry:
    """`{"slab": ..., "pallet": ...}`: a slab with the pallet that it lies on, or a pallet alone."""
    if pallet := _pallet(database, _id_in(code)):
        return {"slab": None, "pallet": pallet}
    found = slab(database, code)
    stacked = found["place"] in ("placed", "review")
    return {"slab": found, "pallet": _pallet(database, found["pallet"]) if stacked else None}


def slab(database: sqlite3.Connection, code: str) -> Entry:
    """All that is on record about the slab of this barcode or ID. Raises `NotOnRecord`."""
    query = f"SELECT *, {VERDICT} AS verdict FROM slabs WHERE id = ?"
    row = database.execute(query, (_id_in(code),)).fetchone()
    if row is None:
        raise NotOnRecord(f"nothing is on record as '{code.strip()[:80]}'")
    return _entry(database, row)


def recent_pallets(database: sqlite3.Connection, most: int) -> list[Entry]:
    """Up to `most` of the pallets that left last, and then those in their bays."""
    left = f"SELECT * FROM pallets WHERE closed IS NOT NULL ORDER BY closed DESC LIMIT {most}"
    in_bays = "SELECT * FROM pallets WHERE closed IS NULL ORDER BY bay"
    return [dict(row) for query in (left, in_bays) for row in database.execute(query)]


def _id_in(code: str) -> str:
    return slab_id_in(" ".join(code.split())).upper()


def _pallet(database: sqlite3.Connection, pallet_id: str) -> Entry | None:
    row = database.execute("SELECT * FROM pallets WHERE id = ?", (pallet_id,)).fetchone()
    if row is None:
        return None
    query = (
        f"SELECT position, id, grade, {VERDICT} AS verdict, confidence, format, area, shade, "
        "reason, finished FROM slabs WHERE pallet = ? AND place != 'on_line' ORDER BY position"
    )
    slabs = [dict(each) for each in database.execute(query, (pallet_id,))]
    return _entry(database, row) | {"slabs": slabs}


def _entry(database: sqlite3.Connection, row: sqlite3.Row) -> Entry:
    """The row with its JSON unpacked, its events, and whether it comes from a simulation."""
    entry = dict(row)
    entry |= {key: json.loads(entry[key]) for key in _JSON_COLUMNS if entry.get(key)}
    query = "SELECT stamp, kind, detail, operator FROM events WHERE subject = ? ORDER BY rowid"
    entry["events"] = [dict(event) for event in database.execute(query, (row["id"],))]
    query = "SELECT 1 FROM runs WHERE prefix = ? AND simulated"
    entry["simulated"] = bool(database.execute(query, (row["id"].split("-")[0],)).fetchone())
    return entry
