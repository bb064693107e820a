"""Running totals of the record's slabs, which are brought up to date from its feed."""

import threading
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from marble_line.common.errors import MarbleLineError
from marble_line.records import feed, reviews
from marble_line.records.database import reading


class Totals(NamedTuple):
    """The pieces and square metres on record, each by place and destination."""

    pieces: Counter[tuple[str, str]]
    square_metres: dict[tuple[str, str], float]
    last_event: int = 0
    last_slab: dict[str, Any] | None = None  # the row of the last one that was given a destination


class TotalsReader:
    """Reads only the events that are new at each call, from any thread."""

    def __init__(self, record: Path) -> None:
        self._record = record
        self._totals = Totals(Counter(), {})
        self._lock = threading.Lock()

    def read(self) -> Totals:
        """The totals now, or the last that were known if the record cannot be read."""
        query = (
            "SELECT json_extract(body, '$.place'), coalesce(json_extract(body, '$.destination'), "
            "''), count(*), total(json_extract(body, '$.square_metres')) FROM feed "
            "WHERE kind = 'slab' AND sequence > ? AND sequence <= ? GROUP BY 1, 2"
        )
        with self._lock, suppress(MarbleLineError), reading(self._record) as database:
            before, last = self._totals, feed.last_sequence(database)
            pieces, areas = before.pieces.copy(), before.square_metres.copy()
            for place, destination, count, area in database.execute(
                query, (before.last_event, last)
            ):
                pieces[place, destination] += count
                areas[place, destination] = areas.get((place, destination), 0.0) + area
            slab = next(map(dict, reviews.latest(database, 1)), None)
            self._totals = Totals(pieces, areas, last, slab)
        return self._totals
