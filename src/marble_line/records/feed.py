"""The numbered events that other systems follow. `schema/2.sql` says what writes them."""

import json
import sqlite3
from collections.abc import Iterator
from datetime import datetime, timezone
from typing import Any

from marble_line.records.trace import is_simulated


def events(
    database: sqlite3.Connection, since: int = 0, most: int = -1
) -> Iterator[dict[str, Any]]:
    """The events after number `since`, in order: all of them, or the first `most`."""
    simulated = is_simulated(database)
    query = "SELECT sequence, stamp, kind, body FROM feed WHERE sequence > ? ORDER BY 1 LIMIT ?"
    for sequence, stamp, kind, body in database.execute(query, (since, most)):
        time = datetime.fromtimestamp(stamp, timezone.utc).isoformat(timespec="milliseconds")
        head = {"sequence": sequence, "kind": kind, "time": time}
        yield head | json.loads(body) | {"simulated": simulated}


def last_sequence(database: sqlite3.Connection) -> int:
    """The number of the newest event, or 0."""
    return database.execute("SELECT coalesce(max(sequence), 0) FROM feed").fetchone()[0]
