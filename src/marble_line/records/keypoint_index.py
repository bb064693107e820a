"""The keypoints of every picture on record, by which `match` finds a slab from a piece of it.

They follow from the pictures, and have a file of their own that may be deleted and made again.
"""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from itertools import chain
from pathlib import Path
from queue import Full, Queue

import numpy as np

from marble_line.common.errors import RecordError
from marble_line.vision.findings import Pixels
from marble_line.vision.inspection.keypoints import VERSION, KeypointQuery, Keypoints, keypoints_of

FILE = f"keypoints-{VERSION}.sqlite3"

_ROWS_AT_ONCE = 4000
_MOST_WAITING = 16
_SCHEMA = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS codes (slab TEXT PRIMARY KEY, codes BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS poses (slab TEXT PRIMARY KEY, poses BLOB NOT NULL);
"""


class KeypointIndex:
    """Stores and searches the keypoints of each slab, by its ID."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def add(self, slab_id: str, picture: Pixels) -> None:
        """Find the keypoints in a slab's picture, and store them."""
        self.put(slab_id, keypoints_of(picture))

    def put(self, slab_id: str, found: Keypoints) -> None:
        """Store a slab's keypoints, in place of any that it had."""
        with self._database:
            for table, values in vars(found).items():
                query = f"INSERT OR REPLACE INTO {table} VALUES (?, ?)"
                self._database.execute(query, (slab_id, values.tobytes()))

    def get(self, slab_id: str) -> Keypoints:
        """The stored keypoints of a slab."""
        query = "SELECT codes, poses FROM codes JOIN poses USING (slab) WHERE slab = ?"
        codes, poses = self._database.execute(query, (slab_id,)).fetchone()
        return Keypoints(np.frombuffer(codes, "<u8"), np.frombuffer(poses, "<f2").reshape(-1, 4))

    def slabs(self) -> set[str]:
        """The IDs of all indexed slabs."""
        return {slab for (slab,) in self._database.execute("SELECT slab FROM codes")}

    def best_candidates(self, piece: KeypointQuery, count: int) -> list[str]:
        """The slabs that have most keypoints like the piece's, wherever those lie."""
        rows = self._database.execute("SELECT slab, codes FROM codes")
        best: list[tuple[float, str]] = []
        while batch := rows.fetchmany(_ROWS_AT_ONCE):
            slabs, blobs = zip(*batch, strict=True)
            ends = np.cumsum(list(map(len, blobs))) // 8
            votes = piece.votes(np.frombuffer(b"".join(blobs), "<u8"), ends)
            best += [(votes[at], slabs[at]) for at in np.argsort(-votes)[:count] if votes[at]]
        return [slab for _, slab in sorted(best, reverse=True)[:count]]


class Indexer:
    """Adds the line's pictures on a thread of its own, so that the belt never waits for it.

    A picture that it has no time or no room for is added by a later search.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._waiting: Queue[tuple[str, Pixels] | None] = Queue(_MOST_WAITING)
        self._thread = threading.Thread(target=self._work, name="indexer", daemon=True)
        self._thread.start()

    def add(self, slab_id: str, picture: Pixels) -> None:
        """Queue a slab's picture, unless the queue is full."""
        with suppress(Full):
            self._waiting.put_nowait((slab_id, picture))

    def close(self) -> None:
        """Index what is queued, and end the thread."""
        if self._thread.is_alive():
            self._waiting.put(None)
            self._thread.join()

    def _work(self) -> None:
        waiting = iter(self._waiting.get, None)
        for first in waiting:  # the file is opened again after a failure
            with suppress(RecordError), keypoint_index(self._folder) as index:
                for slab_id, picture in chain([first], waiting):
                    index.add(slab_id, picture)


@contextmanager
def keypoint_index(folder: Path) -> Iterator[KeypointIndex]:
    """Open the index in a record's folder, and create it if there is none."""
    try:
        with closing(sqlite3.connect(folder / FILE)) as database:
            database.executescript(_SCHEMA)
            yield KeypointIndex(database)
    except sqlite3.DatabaseError as error:
        raise RecordError(f"{folder / FILE}: {error}; if it is damaged, delete it") from error
