"""What people have said about slabs, and which slabs still wait for them."""

import json
import sqlite3

#: SQL: the grade that a person last gave the row of `slabs`. The plus keeps to the subject's index.
VERDICT = (
    "(SELECT detail FROM events WHERE subject = slabs.id AND +kind = 'review' "
    "ORDER BY rowid DESC LIMIT 1)"
)

_WAITING = (
    f"destination = 'review' AND place IN ('review', 'passed') AND {VERDICT} IS NULL "
    "AND scrapped IS NULL"
)


def waiting(database: sqlite3.Connection, most: int) -> list[str]:
    """Doubtful slabs that nobody has graded, from the top of the pile down."""
    query = f"SELECT id FROM slabs INDEXED BY doubtful_slabs WHERE {_WAITING}"
    return [row["id"] for row in database.execute(f"{query} ORDER BY rowid DESC LIMIT {most}")]


def to_move(database: sqlite3.Connection, most: int) -> list[str]:
    """Of the last `most` slabs that people graded, those that still lie on a review pallet."""
    query = (
        "SELECT slabs.id FROM slabs JOIN pallets ON pallets.id = pallet "
        "WHERE pallets.destination = 'review' AND slabs.id IN (SELECT subject FROM events "
        f"WHERE kind = 'review' ORDER BY stamp DESC LIMIT {most}) ORDER BY pallet, position DESC"
    )
    return [row["id"] for row in database.execute(query)]


def change_marker(database: sqlite3.Connection) -> tuple[object, ...]:
    """A value that changes whenever `waiting` may have, and that is quick to read on any record."""
    query = "SELECT (SELECT max(rowid) FROM events), max(rowid), "
    query += "(SELECT count(*) FROM slabs WHERE place = 'on_line') FROM slabs"
    return tuple(database.execute(query).fetchone())


def latest(database: sqlite3.Connection, most: int) -> list[sqlite3.Row]:
    """The last slabs that were given a destination, newest first, each with its `verdict`."""
    query = f"SELECT *, {VERDICT} AS verdict FROM slabs WHERE destination IS NOT NULL"
    return database.execute(f"{query} ORDER BY rowid DESC LIMIT {most}").fetchall()


def graded_by_people(database: sqlite3.Connection, since: float = 0.0) -> list[sqlite3.Row]:
    """Slabs with a picture and a `verdict`, oldest first."""
    query = (
        f"SELECT id, image, metres_per_pixel, calibration, model, status, findings, length, "
        f"{VERDICT} AS verdict "
        "FROM slabs WHERE id IN (SELECT subject FROM events WHERE kind = 'review') "
        "AND image IS NOT NULL AND entered >= ? ORDER BY rowid"
    )
    return database.execute(query, (since,)).fetchall()


def grades_in_use(database: sqlite3.Connection) -> list[str]:
    """The grades of the model that graded last, and then others that people have used."""
    query = "SELECT scores FROM slabs WHERE scores != '{}' ORDER BY rowid DESC LIMIT 1"
    scores = database.execute(query).fetchone()
    given = sorted(
        row["detail"]
        for kind in ("review", "add_grade")
        for row in database.execute(
            "SELECT detail FROM events WHERE kind = ? ORDER BY rowid DESC LIMIT 100", (kind,)
        )
    )
    return list(dict.fromkeys([*(json.loads(scores[0]) if scores else ()), *given]))
