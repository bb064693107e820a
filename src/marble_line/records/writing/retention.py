"""Keeps the record's pictures within their budget, and says when the disk will be full."""

import shutil
import sqlite3
import threading
from contextlib import suppress
from pathlib import Path

from PIL import Image

from marble_line.common.errors import MarbleLineError
from marble_line.common.files import write_atomically
from marble_line.common.images import read_image
from marble_line.records import pictures
from marble_line.records.database import reading

DAY = 86_400.0
WARN_DAYS = 14.0
EVERY = 600.0  # seconds between two rounds
_AT_ONCE = 500  # slabs read in one go, so that no reader holds the database for long

#: SQL: whether a slab's picture stays whole. Only what a person has graded is ever taught.
_KEPT = (
    "place = 'on_line' OR destination IS 'review' "
    "OR EXISTS (SELECT 1 FROM events WHERE subject = slabs.id AND +kind = 'review')"
)


class Retention:
    """Shrinks the oldest pictures on a thread of its own, and sets `warning` when space is short.

    `budget` is in bytes. With zero, no picture is ever changed.
    """

    def __init__(self, folder: Path, budget: float) -> None:
        self.warning = ""
        self._folder, self._budget = folder, budget
        self._used = 0
        self._counted = self._shrunk = 0  # the rows of `slabs` up to which that has been done
        self._ending = threading.Event()
        self._thread = threading.Thread(target=self._work, name="retention", daemon=True)

    def start(self) -> None:
        """Begin the periodic rounds."""
        self._thread.start()

    def close(self) -> None:
        """End the rounds, and wait for the thread."""
        self._ending.set()
        if self._thread.is_alive():
            self._thread.join()

    def _work(self) -> None:
        while not self._ending.is_set():
            with suppress(MarbleLineError, OSError):  # the writer reports a disk that fails
                self.tidy()
            self._ending.wait(EVERY)

    def tidy(self) -> None:
        """Do one round: shrink pictures until they are within the budget, and update `warning`."""
        with reading(self._folder) as database:
            if self._budget:
                self._count(database)
                self._shrink(database)
            self.warning = self._outlook(database)

    def _rows_after(self, database: sqlite3.Connection, row: int) -> list[sqlite3.Row]:
        """Up to the first slab that is still on the line."""
        query = (
            f"SELECT rowid, image, ({_KEPT}) AS kept FROM slabs WHERE rowid > ? AND rowid < "
            "(SELECT coalesce(min(rowid), 1e18) FROM slabs WHERE place = 'on_line') "
            f"ORDER BY rowid LIMIT {_AT_ONCE}"
        )
        return [] if self._ending.is_set() else database.execute(query, (row,)).fetchall()

    def _count(self, database: sqlite3.Connection) -> None:
        while rows := self._rows_after(database, self._counted):
            self._used += sum(self._bytes(row["image"]) for row in rows)
            self._counted = rows[-1]["rowid"]

    def _shrink(self, database: sqlite3.Connection) -> None:
        while rows := self._rows_after(database, self._shrunk):
            for row in rows:
                if self._used <= self._budget or self._ending.is_set():
                    return
                if not row["kept"] and (before := self._bytes(row["image"])):
                    with suppress(MarbleLineError, Image.UnidentifiedImageError):
                        _shrink_picture(self._folder / row["image"])
                    self._used -= before - self._bytes(row["image"])
                self._shrunk = row["rowid"]

    def _bytes(self, image: str | None) -> int:
        with suppress(FileNotFoundError):
            return (self._folder / image).stat().st_size if image else 0
        return 0

    def _outlook(self, database: sqlite3.Connection) -> str:
        if 0 < self._budget < self._used and not self._ending.is_set():
            return (
                f"the pictures take {self._used / 1e9:.3g} GB though all that may be are shrunk, "
                f"and line.picture_budget is {self._budget / 1e9:g}"
            )
        query = "SELECT image FROM slabs WHERE image NOT NULL ORDER BY rowid DESC LIMIT 50"
        sizes = [self._bytes(row["image"]) for row in database.execute(query)]
        query = (
            "SELECT count(*), max(finished) - min(finished) FROM slabs "
            "WHERE finished > (SELECT finished FROM slabs WHERE finished ORDER BY rowid DESC) - ?"
        )
        slabs, seconds = database.execute(query, (7 * DAY,)).fetchone()
        free = shutil.disk_usage(self._folder).free
        if not (slabs and any(sizes)) or 0 < self._budget < self._used + free:
            return ""
        days = free / (sum(sizes) / len(sizes) * slabs / max(seconds / DAY, 1.0))
        return f"the disk has room for about {days:.0f} more days of pictures" * (days < WARN_DAYS)


def _shrink_picture(path: Path) -> None:
    if max(pictures.size_of(path)) > pictures.SMALL:
        write_atomically(path, pictures.thumbnail_jpeg(read_image(path), pictures.SMALL))
