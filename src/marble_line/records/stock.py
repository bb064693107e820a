"""What the pallets hold: the stock, each pallet's summary, and deliveries."""

import sqlite3
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from itertools import groupby
from typing import Any

from marble_line.line.jobs import in_known_spelling
from marble_line.line.labels import PalletSummary

#: SQL: how far the row of `pallets` has come, as `Pallet.state` says it.
STATE = (
    "CASE WHEN closed IS NULL THEN iif(aside IS NULL, 'open', 'set aside') "
    "WHEN delivery IS NOT NULL THEN 'shipped' "
    "WHEN stocked IS NOT NULL THEN 'in stock' ELSE 'closed' END"
)
IN_STOCK = "stocked IS NOT NULL AND delivery IS NULL"

_THICKNESS = "coalesce(json_extract(definition, '$.slabs.thickness'), 0.0)"


@dataclass(frozen=True)
class StockLine:
    """What the factory holds of one product, grade, format and shade."""

    product: str
    grade: str
    format: str
    shade: str
    pallets: int  # this, `pieces` and `square_metres` count what is in stock
    pieces: int
    square_metres: float
    closed_square_metres: float  # on pallets that are closed, and not yet in stock
    open_square_metres: float


def stock(database: sqlite3.Connection, product: str = "") -> list[StockLine]:
    """All that lies on grades' pallets and is not shipped, of one product or of all."""
    if product:
        known = (row[0] for row in database.execute("SELECT DISTINCT product FROM jobs"))
        product = in_known_spelling(product, known, "product")
    query = (
        "SELECT product, grade, format, shade, "
        "count(DISTINCT iif(stocked IS NULL, NULL, pallets.id)), "
        "sum(iif(stocked IS NULL, 0, pieces)), total(iif(stocked IS NULL, 0, area)), "
        "total(iif(stocked IS NULL AND closed IS NOT NULL, area, 0)), "
        "total(iif(closed IS NULL, area, 0)) "
        "FROM contents JOIN pallets ON pallets.id = pallet JOIN jobs ON jobs.id = contents.job "
        "WHERE delivery IS NULL AND destination != 'review' "
        "AND (?1 = '' OR product = ?1) GROUP BY 1, 2, 3, 4"
    )
    return [
        StockLine(*row[:6], *(round(area, 4) for area in row[6:]))
        for row in database.execute(query, (product,))
    ]


def summaries(database: sqlite3.Connection, condition: str, *values: object) -> list[PalletSummary]:
    """What each pallet holds that meets an SQL `condition`, the oldest first."""
    query = (
        "SELECT pallets.id, destination, mass, jobs.product, jobs.stone, jobs.order_name, "
        f"{_THICKNESS} AS thickness, "
        "(SELECT block FROM jobs AS own WHERE own.id = contents.job) AS block, "
        "grade, format, shade, pieces, area "
        "FROM pallets JOIN jobs ON jobs.id = pallets.job LEFT JOIN contents ON pallet = pallets.id "
        f"WHERE {condition} ORDER BY pallets.rowid"
    )
    found = groupby(database.execute(query, values), key=lambda row: row["id"])
    return [_summary(list(parts)) for _, parts in found]


def _summary(parts: list[sqlite3.Row]) -> PalletSummary:
    first = parts[0]

    def listed(column: str) -> str:
        return "/".join(sorted({part[column] for part in parts if part[column]}))

    return PalletSummary(
        pallet_id=first["id"],
        product=first["product"],
        stone=first["stone"],
        order=first["order_name"],
        blocks=listed("block"),
        grade=first["destination"]
        if first["destination"] == "review"
        else listed("grade") or first["destination"],
        format=listed("format"),
        thickness=first["thickness"],
        shade=listed("shade"),
        pieces=sum(part["pieces"] or 0 for part in parts),
        square_metres=round(sum(part["area"] or 0.0 for part in parts), 4),
        mass=round(first["mass"], 1),
    )


def listed_pallets(
    database: sqlite3.Connection, condition: str, *values: object
) -> list[dict[str, Any]]:
    """The summary of each pallet that meets `condition`, with its `state`, `bay` and `delivery`."""
    query = f"SELECT id, {STATE} AS state, bay, delivery FROM pallets WHERE {condition}"
    states = {row["id"]: row for row in database.execute(query, values)}
    return [
        asdict(each) | {key: row[key] for key in ("state", "bay", "delivery")}
        for each in summaries(database, condition, *values)
        if (row := states.get(each.pallet_id))
    ]


def unshipped_pallets(database: sqlite3.Connection, most: int) -> list[dict[str, Any]]:
    """The newest `most` pallets that are outside the bays, hold slabs and are not shipped."""
    newest = (
        "SELECT rowid FROM pallets WHERE delivery IS NULL AND coalesce(aside, closed) IS NOT NULL "
        f"AND count > 0 ORDER BY aside IS NULL, rowid DESC LIMIT {most}"
    )
    return listed_pallets(database, f"pallets.rowid IN ({newest})")


def latest_deliveries(database: sqlite3.Connection, most: int) -> list[dict[str, Any]]:
    """The last deliveries, the newest first, each with its number of `pallets`."""
    query = (
        "SELECT *, (SELECT count(*) FROM pallets WHERE delivery = name) AS pallets "
        f"FROM deliveries ORDER BY rowid DESC LIMIT {most}"
    )
    return [dict(row) for row in database.execute(query)]


def latest_jobs(database: sqlite3.Connection, most: int) -> list[dict[str, Any]]:
    """The last jobs, the newest first, each with the `pieces` of it that lie on pallets."""
    query = (
        'SELECT id, product, order_name AS "order", block, started, '
        "(SELECT coalesce(sum(pieces), 0) FROM contents WHERE job = jobs.id) AS pieces "
        f"FROM jobs ORDER BY rowid DESC LIMIT {most}"
    )
    return [dict(row) for row in database.execute(query)]


def totals(pallets: Iterable[dict[str, Any]]) -> dict[str, Any]:
    """The pieces, square metres and mass of some listed pallets together."""
    listed = list(pallets)
    return {
        key: round(sum(each[key] for each in listed), 4)
        for key in ("pieces", "square_metres", "mass")
    }
