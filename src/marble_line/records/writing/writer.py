"""The one writer of the production record."""

import random
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock, Timeout

from marble_line.common.errors import RecordError, UsageError
from marble_line.line.controller.journal import (
    Correction,
    Delivery,
    Entry,
    Event,
    Move,
    RestoredState,
)
from marble_line.line.controller.pallets import Pallet
from marble_line.line.jobs import DEFAULT_PRODUCT, Job
from marble_line.line.messages import SlabImage
from marble_line.line.slab import Slab, Stage
from marble_line.records.database import DATABASE, open_for_writing, reading_as_stored
from marble_line.records.integrity import require_intact
from marble_line.records.writing import rows
from marble_line.records.writing.lookup import RecordLookup
from marble_line.records.writing.picture_writer import PictureWriter, image_path
from marble_line.records.writing.retention import Retention

_PREFIX_LETTERS = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"  # none that people confuse


class RecordInUse(RecordError):
    """A running line holds the record's lock."""


class ProductionRecord(RecordLookup):
    """The controller's `Record`, kept in a folder that it locks against other writers."""

    def __init__(
        self,
        folder: Path,
        settings: str,
        *,
        simulated: bool | None = False,
        seed: int | None = None,
        picture_budget: float = 0.0,
    ) -> None:
        """A `simulated` run has a device that is not real, and never shares a real run's record.

        Only a whole simulation has a `seed`, which makes its IDs repeatable. `settings` is JSON,
        and `picture_budget` is in bytes. `simulated` is None for a writer that begins no run.
        """
        require_intact(folder / DATABASE)
        if simulated is not None:
            require_same_kind(folder, simulated)
        self._folder = folder
        self._run = {"settings": settings, "simulated": simulated}
        self._starts_with_empty_bays = seed is not None
        self._chance = random.Random(seed)
        self._prefix = ""
        self._lock = FileLock(folder / "writer.lock", timeout=0, thread_local=False)
        try:
            self._lock.acquire()
        except Timeout as error:
            raise RecordInUse(
                f"{folder}: another line is writing this record; give each its own line.record"
            ) from error
        super().__init__(open_for_writing(folder))
        self._pictures = PictureWriter(folder)
        self._retention = Retention(folder, picture_budget)

    def begin_run(self, now: float) -> tuple[str, RestoredState]:
        restored = self._restore()
        while not self._prefix or self._one("SELECT 1 FROM runs WHERE prefix = ?", self._prefix):
            self._prefix = "".join(self._chance.choices(_PREFIX_LETTERS, k=6))
        run = {"prefix": self._prefix, "started": now, "last_seen": now, **self._run}
        try:
            with self._database:
                self._upsert("runs", run)
                for slab in restored.slabs:  # a crash can come between a picture and its row
                    if (self._folder / (image := image_path(slab.slab_id))).is_file():
                        query = "UPDATE slabs SET image = ? WHERE id = ?"
                        self._database.execute(query, (image, slab.slab_id))
        except sqlite3.Error as error:
            raise self._failure(error) from error
        self._retention.start()
        return self._prefix, restored

    @property
    def warning(self) -> str:
        return self._retention.warning

    def write(self, entries: list[Entry]) -> None:
        pictured = self._save_pictures(entries)
        try:
            with self._database:
                for entry in entries:
                    self._write(entry, pictured)
                self._count_contents(entries)
        except sqlite3.Error as error:
            raise self._failure(error) from error
        for slab_id in pictured:
            self._pictures.forget(slab_id)

    def _save_pictures(self, entries: list[Entry]) -> set[str]:
        """Start on the new pictures. Return the IDs of the slabs whose pictures are on disk.

        A slab's picture is waited for at the slab's next entry, which is usually its grade. So it
        is on disk before the slab is labelled or picked, and no row names a file that is missing.
        """
        new = {entry.slab_id: entry for entry in entries if isinstance(entry, SlabImage)}
        saved = set()
        try:
            for entry in entries:
                if isinstance(entry, SlabImage):
                    self._pictures.start(entry)
            for slab in (entry for entry in entries if isinstance(entry, Slab)):
                due = slab.slab_id not in new or slab.label or slab.slot or slab.finished
                if due and self._pictures.wait(slab.slab_id):
                    saved.add(slab.slab_id)
        except OSError as error:
            raise self._failure(error) from error
        return saved

    def close(self) -> None:
        self._retention.close()
        self._pictures.close()
        self._database.close()
        self._lock.release()

    def _write(self, entry: Entry, pictured: set[str]) -> None:
        run = self._database.execute
        match entry:
            case Pallet():
                self._upsert("pallets", rows.pallet_row(entry))
            case Slab():
                self._upsert("slabs", rows.slab_row(entry, entry.slab_id in pictured))
                if entry.finished and entry.grade and entry.grade.signature:
                    signature = np.array(entry.grade.signature, "<f4").tobytes()
                    self._upsert("signatures", {"slab": entry.slab_id, "signature": signature})
            case Job():
                self._upsert("jobs", rows.job_row(entry))
            case Delivery():
                self._upsert("deliveries", vars(entry))
            case Move(stamp, slab_id, source, target, operator):
                onto = target or (None, None)
                row = (stamp, slab_id, *source, *onto, operator)
                run("INSERT INTO moves VALUES (?, ?, ?, ?, ?, ?, ?)", row)
                run(
                    "UPDATE slabs SET pallet = ?, position = ?, spot = NULL, scrapped = ? "
                    "WHERE id = ?",
                    (*onto, None if target else stamp, slab_id),
                )
            case Correction(slab_id, job_id, size):
                run(
                    "UPDATE slabs SET job = ?, format = ?, area = coalesce(?, area) WHERE id = ?",
                    (job_id, size and size.name, size and size.length * size.width, slab_id),
                )
            case Event():
                run("INSERT INTO events VALUES (?, ?, ?, ?, ?)", tuple(vars(entry).values()))
                run(
                    "UPDATE runs SET last_seen = ?, shut_down = ? WHERE prefix = ?",
                    (entry.stamp, entry.kind == "shutdown", self._prefix),
                )

    def _count_contents(self, entries: list[Entry]) -> None:
        """Bring `contents` up to date for every pallet that these entries may have changed."""
        pallets = {entry.pallet_id for entry in entries if isinstance(entry, Pallet)}
        for entry in entries:
            if isinstance(entry, Event) and entry.kind in ("review", "was"):
                pallets.update(
                    self._one("SELECT pallet FROM slabs WHERE id = ?", entry.subject) or ()
                )
        for query in (
            "DELETE FROM contents WHERE pallet = ?",
            "INSERT INTO contents SELECT * FROM counted_contents WHERE pallet = ?",
        ):
            self._database.executemany(query, [(pallet,) for pallet in pallets])

    def _upsert(self, table: str, row: dict[str, Any]) -> None:
        """The first column is the key. Columns left out keep what they hold."""
        key, *others = row
        self._database.execute(
            f"INSERT INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))}) "
            f"ON CONFLICT ({key}) DO UPDATE SET {', '.join(f'{c} = excluded.{c}' for c in others)}",
            tuple(row.values()),
        )

    def _restore(self) -> RestoredState:
        slabs = self._slabs("place = 'on_line' ORDER BY rowid")
        pallets = self._pallets("closed IS NULL AND aside IS NULL")
        for slab in slabs:
            if slab.slot:
                slab.stage = Stage.UNACCOUNTED
        last_run = self._one("SELECT shut_down FROM runs ORDER BY rowid DESC")
        checked = self._one("SELECT 1 FROM events WHERE kind = 'bays_empty'")
        new = not (self._starts_with_empty_bays or checked or self._one("SELECT 1 FROM pallets"))
        # A pallet that was closed before the record had jobs may have been sold long ago.
        unlabelled = self._database.execute(
            "SELECT id FROM pallets WHERE closed > (SELECT min(started) FROM jobs WHERE id NOT "
            "LIKE '%-J000') AND stocked IS NULL AND delivery IS NULL AND destination != 'review' "
            "AND count > 0"
        )
        interrupted, due = bool(last_run and not last_run[0]), tuple(row[0] for row in unlabelled)
        return RestoredState(slabs, pallets, interrupted, self._last_job("1"), new, due)

    def _failure(self, error: Exception) -> RecordError:
        return RecordError(f"cannot write the production record in {self._folder}: {error}")


def require_same_kind(folder: Path, simulated: bool) -> None:
    """Raise `UsageError` if a run would mix simulated and real production in this record."""
    if not (folder / DATABASE).exists():
        return
    with reading_as_stored(folder) as database:
        (all_simulated,) = database.execute("SELECT min(simulated) FROM runs").fetchone()
    if simulated and all_simulated == 0:
        raise UsageError(f"{folder} is a real production record; give the simulation another")
    if not simulated and all_simulated:
        raise UsageError(f"{folder} is the record of a simulation; name another in line.record")


def end_simulation(folder: Path, now: float) -> None:
    """Close the pallets and slabs that an earlier simulation left, since a new world
    starts empty.
    """
    with (
        closing(ProductionRecord(folder, "", simulated=True)) as record,
        record._database as database,
    ):
        database.execute("UPDATE runs SET shut_down = 1")
        database.execute("UPDATE pallets SET closed = ?, aside = NULL WHERE closed IS NULL", (now,))
        if (last := record._last_job("1")) and last.catalogue_name != DEFAULT_PRODUCT:
            record._upsert("jobs", rows.job_row(Job(f"{last.job_id}-end", started=now)))
        database.execute(
            "UPDATE slabs SET place = 'removed', finished = ?, pallet = NULL, position = NULL, "
            "spot = NULL WHERE place = 'on_line'",
            (now,),
        )
