"""From a barcode or a name to all that is on record about a slab, a pallet or a lot."""

import json
import sqlite3
from dataclasses import asdict
from typing import Any

from marble_line.common.errors import UsageError
from marble_line.line.labels import id_in
from marble_line.records import stock
from marble_line.records.reviews import VERDICT

Entry = dict[str, Any]

_JSON_COLUMNS = ("scores", "findings", "spot", "lab")
_JOB_COLUMNS = {"order": "order_name", "block": "block"}


class NotOnRecord(UsageError):
    """No slab or pallet has that ID, and no lot has that name."""


def trace(database: sqlite3.Connection, code: str) -> Entry:
    """`{"slab": ..., "pallet": ...}`: a slab with the pallet that it lies on, or a pallet alone.

    For the name of a delivery, an order or a block, both are None, and there are `lots`.
    """
    if pallet := _pallet(database, id_in(code)):
        return {"slab": None, "pallet": pallet}
    is_slab = database.execute("SELECT 1 FROM slabs WHERE id = ?", (id_in(code),)).fetchone()
    if not is_slab and (named := lots(database, code)):
        return {"slab": None, "pallet": None, "lots": named}
    found = slab(database, code)
    stacked = found["place"] in ("placed", "review") and found["pallet"]
    return {"slab": found, "pallet": _pallet(database, found["pallet"]) if stacked else None}


def slab(database: sqlite3.Connection, code: str) -> Entry:
    """All that is on record about the slab of this barcode or ID. Raises `NotOnRecord`."""
    query = f"SELECT *, {VERDICT} AS verdict FROM slabs WHERE id = ?"
    row = database.execute(query, (id_in(code),)).fetchone()
    if row is None:
        raise NotOnRecord(f"nothing is on record as '{code.strip()[:80]}'")
    query = f"SELECT {stock.STATE}, delivery FROM pallets WHERE id = ?"
    lies_on = database.execute(query, (row["pallet"],)).fetchone()
    state, delivery = lies_on if lies_on and row["place"] != "on_line" else (None, None)
    moves = database.execute("SELECT * FROM moves WHERE slab = ? ORDER BY rowid", (row["id"],))
    return _entry(database, row) | {
        "pallet_state": state,
        "in_stock": state == "in stock",
        "delivery": delivery,
        "moves": [dict(move) for move in moves],
    }


def lots(database: sqlite3.Connection, name: str) -> list[Entry]:
    """The delivery, the order and the block of this name, as far as there are any."""
    name = " ".join(name.split())
    found = [delivery(database, name), *(_of_jobs(database, kind, name) for kind in _JOB_COLUMNS)]
    return [lot for lot in found if lot and name]


def delivery(database: sqlite3.Connection, name: str) -> Entry | None:
    """A delivery with its customer, its pallets and their totals."""
    row = database.execute("SELECT * FROM deliveries WHERE name = ?", (name,)).fetchone()
    if row is None:
        return None
    pallets = stock.listed_pallets(database, "delivery = ?", name)
    lot = {"kind": "delivery", **row, "pallets": pallets, "simulated": is_simulated(database)}
    return lot | stock.totals(pallets)


def _of_jobs(database: sqlite3.Connection, kind: str, name: str) -> Entry | None:
    """An order or a block, with every pallet and delivery that holds any of its slabs."""
    column = _JOB_COLUMNS[kind]
    row = database.execute(f"SELECT {column} FROM jobs WHERE {column} = ?", (name,)).fetchone()
    if row is None or not name:
        return None
    own = f"FROM contents WHERE job IN (SELECT id FROM jobs WHERE {column} = ?)"
    query = f"SELECT coalesce(sum(pieces), 0), total(area) {own}"
    pieces, area = database.execute(query, (name,)).fetchone()
    holding = f"pallets.id IN (SELECT pallet {own})"
    query = f"SELECT * FROM deliveries WHERE name IN (SELECT delivery FROM pallets WHERE {holding})"
    return {
        "kind": kind,
        "name": row[0],
        "pallets": stock.listed_pallets(database, holding, name),
        "deliveries": [dict(each) for each in database.execute(query, (name,))],
        "pieces": pieces,
        "square_metres": round(area, 4),
        "simulated": is_simulated(database),
    }


def is_simulated(database: sqlite3.Connection) -> bool:
    """Whether the record holds nothing but simulated runs."""
    return bool(database.execute("SELECT min(simulated) FROM runs").fetchone()[0])


def recent_pallets(database: sqlite3.Connection, most: int) -> list[Entry]:
    """Up to `most` of the pallets that left last, and then those in their bays."""
    left = f"SELECT * FROM pallets WHERE closed IS NOT NULL ORDER BY closed DESC LIMIT {most}"
    in_bays = "SELECT * FROM pallets WHERE closed IS NULL AND aside IS NULL ORDER BY bay"
    return [dict(row) for query in (left, in_bays) for row in database.execute(query)]


def _pallet(database: sqlite3.Connection, pallet_id: str) -> Entry | None:
    query = f"SELECT *, {stock.STATE} AS state FROM pallets WHERE id = ?"
    row = database.execute(query, (pallet_id,)).fetchone()
    if row is None:
        return None
    query = (
        f"SELECT position, id, grade, {VERDICT} AS verdict, confidence, format, area, shade, "
        "reason, finished, (SELECT block FROM jobs WHERE id = job) AS block "
        "FROM slabs WHERE pallet = ? AND place != 'on_line' ORDER BY position"
    )
    slabs = [dict(each) for each in database.execute(query, (pallet_id,))]
    (summary,) = stock.summaries(database, "pallets.id = ?", pallet_id)
    query = "SELECT * FROM moves WHERE from_pallet = ?1 AND to_pallet IS NOT ?1 ORDER BY rowid"
    moves = [dict(move) for move in database.execute(query, (pallet_id,))]
    return _entry(database, row) | {"slabs": slabs, "summary": asdict(summary), "moves": moves}


def _entry(database: sqlite3.Connection, row: sqlite3.Row) -> Entry:
    """The row with its JSON unpacked, its job, its events, and whether it is simulated."""
    entry = dict(row)
    query = 'SELECT product, stone, order_name AS "order", block FROM jobs WHERE id = ?'
    entry |= database.execute(query, (row["job"],)).fetchone()
    entry |= {key: json.loads(entry[key]) for key in _JSON_COLUMNS if entry.get(key)}
    query = "SELECT stamp, kind, detail, operator FROM events WHERE subject = ? ORDER BY rowid"
    entry["events"] = [dict(event) for event in database.execute(query, (row["id"],))]
    query = "SELECT 1 FROM runs WHERE prefix = ? AND simulated"
    entry["simulated"] = bool(database.execute(query, (row["id"].split("-")[0],)).fetchone())
    return entry
