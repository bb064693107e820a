"""The one writer of the production record."""

import json
import random
import sqlite3
from contextlib import closing
from dataclasses import asdict, astuple
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock, Timeout

from marble_line.common.errors import RecordError, UsageError
from marble_line.devices.protocols import Spot
from marble_line.line.controller.journal import Entry, Event, RestoredState
from marble_line.line.controller.pallets import Pallet
from marble_line.line.controller.slab import Slab, Slot, Stage
from marble_line.line.messages import SlabImage
from marble_line.line.settings import Format
from marble_line.records import reviews
from marble_line.records.database import DATABASE, open_for_writing, reading
from marble_line.records.integrity import require_intact
from marble_line.records.picture_writer import PictureWriter, image_path
from marble_line.records.retention import Retention

_PREFIX_LETTERS = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"  # none that people confuse


class ProductionRecord:
    """The controller's `Record`, kept in a folder that it locks against other writers."""

    def __init__(
        self,
        folder: Path,
        settings: str,
        *,
        simulated: bool = False,
        seed: int | None = None,
        picture_budget: float = 0.0,
    ) -> None:
        """A `simulated` run has a device that is not real, and never shares a real run's record.

        Only a whole simulation has a `seed`, which makes its IDs repeatable. `settings` is JSON,
        and `picture_budget` is in bytes.
        """
        require_intact(folder / DATABASE)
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
            raise RecordError(
                f"{folder}: another line is writing this record; give each its own line.record"
            ) from error
        self._database = open_for_writing(folder)
        self._pictures = PictureWriter(folder)
        self._retention = Retention(folder, picture_budget)

    def begin_run(self, now: float, model: str) -> tuple[str, RestoredState]:
        restored = self._restore(model)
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

    def knows(self, slab_id: str) -> bool:
        return bool(self._one("SELECT 1 FROM slabs WHERE id = ?", slab_id))

    def known_grades(self, slab_id: str) -> list[str]:
        row = self._one("SELECT scores FROM slabs WHERE id = ?", slab_id)
        of_its_model = json.loads((row and row["scores"]) or "{}")
        return list(dict.fromkeys([*of_its_model, *reviews.grades_in_use(self._database)]))

    def close(self) -> None:
        self._retention.close()
        self._pictures.close()
        self._database.close()
        self._lock.release()

    def _write(self, entry: Entry, pictured: set[str]) -> None:
        run = self._database.execute
        match entry:
            case Pallet():
                self._upsert("pallets", _pallet_row(entry))
            case Slab():
                self._upsert("slabs", _slab_row(entry, entry.slab_id in pictured))
                if entry.finished and entry.grade and entry.grade.signature:
                    signature = np.array(entry.grade.signature, "<f4").tobytes()
                    self._upsert("signatures", {"slab": entry.slab_id, "signature": signature})
            case Event():
                run("INSERT INTO events VALUES (?, ?, ?, ?, ?)", tuple(vars(entry).values()))
                run(
                    "UPDATE runs SET last_seen = ?, shut_down = ? WHERE prefix = ?",
                    (entry.stamp, entry.kind == "shutdown", self._prefix),
                )

    def _upsert(self, table: str, row: dict[str, Any]) -> None:
        """The first column is the key. Columns left out keep what they hold."""
        key, *others = row
        self._database.execute(
            f"INSERT INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))}) "
            f"ON CONFLICT ({key}) DO UPDATE SET {', '.join(f'{c} = excluded.{c}' for c in others)}",
            tuple(row.values()),
        )

    def _restore(self, configured_model: str) -> RestoredState:
        rows = self._database.execute(
            "SELECT *, (SELECT model FROM slabs WHERE pallet = pallets.id AND model IS NOT NULL "
            "ORDER BY position LIMIT 1) AS model FROM pallets WHERE closed IS NULL"
        )
        pallets = {row["id"]: _pallet_from(row) for row in rows}
        rows = self._database.execute("SELECT * FROM slabs WHERE place = 'on_line' ORDER BY rowid")
        slabs = [_slab_from(row, pallets) for row in rows]
        last_run = self._one("SELECT shut_down FROM runs ORDER BY rowid DESC")
        chosen = self._one("SELECT * FROM events WHERE kind = 'model' ORDER BY rowid DESC")
        # An operator's choice lapses when the settings name another model.
        model = chosen["subject"] if chosen and chosen["detail"] == configured_model else ""
        checked = self._one("SELECT 1 FROM events WHERE kind = 'bays_empty'")
        new = not (self._starts_with_empty_bays or checked or self._one("SELECT 1 FROM pallets"))
        rows = self._database.execute("SELECT subject, detail FROM events WHERE kind = 'lineage'")
        interrupted = bool(last_run and not last_run[0])
        lineages = tuple((digest, lineage) for digest, lineage in rows)
        return RestoredState(slabs, list(pallets.values()), interrupted, model, new, lineages)

    def _one(self, query: str, *values: object) -> sqlite3.Row | None:
        return self._database.execute(f"{query} LIMIT 1", values).fetchone()

    def _failure(self, error: Exception) -> RecordError:
        return RecordError(f"cannot write the production record in {self._folder}: {error}")


def require_same_kind(folder: Path, simulated: bool) -> None:
    """Raise `UsageError` if a run would mix simulated and real production in this record."""
    if not (folder / DATABASE).exists():
        return
    with reading(folder) as database:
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
        database.execute("UPDATE pallets SET closed = ? WHERE closed IS NULL", (now,))
        database.execute(
            "UPDATE slabs SET place = 'removed', finished = ?, pallet = NULL, position = NULL, "
            "spot = NULL WHERE place = 'on_line'",
            (now,),
        )


def _pallet_row(pallet: Pallet) -> dict[str, Any]:
    return {
        "id": pallet.pallet_id,
        "bay": pallet.bay,
        "destination": pallet.destination,
        "slab_length": pallet.format and pallet.format.length,
        "slab_width": pallet.format and pallet.format.width,
        "pattern": pallet.pattern,
        "lab": json.dumps(pallet.lab),
        "count": pallet.count,
        "mass": pallet.mass,
        "opened": pallet.opened,
        "closed": pallet.closed or None,
    }


def _pallet_from(row: sqlite3.Row) -> Pallet:
    size = (
        Format(length=row["slab_length"], width=row["slab_width"]) if row["slab_length"] else None
    )
    return Pallet(
        row["id"],
        row["bay"],
        row["destination"],
        size,
        row["pattern"],
        row["opened"],
        tuple(json.loads(row["lab"])),
        row["count"],
        row["mass"],
        model=row["model"] or "",
    )


def _slab_row(slab: Slab, pictured: bool) -> dict[str, Any]:
    """Only what is known, so that a slab restored after a crash erases nothing."""
    slot = slab.slot
    row: dict[str, Any] = {
        "id": slab.slab_id,
        "place": slab.place.value,
        "entered": slab.entered,
        "finished": slab.finished or None,
        "pallet": slot and slot.pallet_id,
        "position": slot and slot.number,
        "spot": slot and json.dumps(astuple(slot.spot)),
    }
    if slab.length:
        row["length"] = slab.length
    if slab.label:
        row["label"] = slab.label
    if pictured:
        row["image"] = image_path(slab.slab_id)
    if slab.image_stamp:
        row["metres_per_pixel"], row["calibration"] = slab.metres_per_pixel, slab.calibration
    if decision := slab.decision:
        row |= {"destination": decision.pallet, "reason": decision.reason, "shade": decision.shade}
    if grade := slab.grade:
        findings = {
            "size": vars(grade.size),
            "lab": grade.lab,
            "cracks": [asdict(crack) for crack in grade.cracks],
            "chips": [asdict(chip) for chip in grade.chips],
        }
        size = slab.format or grade.size
        row |= {
            "status": grade.status.name.lower(),
            "grade": grade.grade or None,
            "confidence": grade.confidence,
            "scores": json.dumps(dict(zip(grade.grades, grade.scores, strict=False))),
            "model": grade.model_digest,
            "length": grade.size.length,
            "width": grade.size.width,
            "format": slab.format and slab.format.name,
            "area": size.length * size.width,
            "findings": json.dumps(findings),
        }
    return row


def _slab_from(row: sqlite3.Row, pallets: dict[str, Pallet]) -> Slab:
    """As much of a slab as is needed to ask about it."""
    slab = Slab(row["id"], row["entered"], length=row["length"] or 0.0)
    if pallet := pallets.get(row["pallet"]):
        spot = Spot(*json.loads(row["spot"]))
        slab.slot = Slot(pallet.pallet_id, pallet.bay, row["position"], spot)
        slab.format, slab.stage = pallet.format, Stage.UNACCOUNTED
    return slab
