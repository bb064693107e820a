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

from marble_line.devices.protocols import Spot
from marble_line.errors import RecordError
from marble_line.files import write_whole
from marble_line.images import encode_image
from marble_line.line.journal import Entry, Event, Past
from marble_line.line.messages import SlabImage
from marble_line.line.pallets import Pallet
from marble_line.line.settings import Format
from marble_line.line.slab import Slab, Slot
from marble_line.records.database import DATABASE, open_for_writing
from marble_line.records.integrity import require_sound
from marble_line.records.keypoint_index import Indexer
from marble_line.records.retention import Retention

_PREFIX_LETTERS = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"  # none that people confuse


class ProductionRecord:
    def __init__(
        self, folder: Path, settings: str, sim_seed: int | None = None, picture_budget: float = 0.0
    ) -> None:
        """A simulation's seed marks the run as simulated, and makes its IDs repeatable.

        `picture_budget` is in bytes.
        """
        require_sound(folder / DATABASE)
        self._folder = folder
        self._run = {"settings": settings, "simulated": sim_seed is not None}
        self._chance = random.Random(sim_seed)
        self._prefix = ""
        self._lock = FileLock(folder / "writer.lock", timeout=0, thread_local=False)
        try:
            self._lock.acquire()
        except Timeout as error:
            raise RecordError(
                f"{folder}: another line is writing this record; give each its own line.record"
            ) from error
        self._database = open_for_writing(folder)
        self._indexer = Indexer(folder)
        self._retention = Retention(folder, picture_budget)

    def begin_run(self, now: float, model: str) -> tuple[str, Past]:
        past = self._past(model)
        while not self._prefix or self._one("SELECT 1 FROM runs WHERE prefix = ?", self._prefix):
            self._prefix = "".join(self._chance.choices(_PREFIX_LETTERS, k=6))
        run = {"prefix": self._prefix, "started": now, "last_seen": now, **self._run}
        try:
            with self._database:
                self._upsert("runs", run)
        except sqlite3.Error as error:
            raise self._failure(error) from error
        self._retention.start()
        return self._prefix, past

    @property
    def warning(self) -> str:
        return self._retention.warning

    def write(self, entries: list[Entry]) -> None:
        try:
            with self._database:
                for entry in entries:
                    self._write(entry)
        except (sqlite3.Error, OSError) as error:
            raise self._failure(error) from error

    def knows(self, slab_id: str) -> bool:
        return bool(self._one("SELECT 1 FROM slabs WHERE id = ?", slab_id))

    def close(self) -> None:
        self._retention.close()
        self._indexer.close()
        self._database.close()
        self._lock.release()

    def _write(self, entry: Entry) -> None:
        run = self._database.execute
        match entry:
            case SlabImage():
                picture = encode_image(entry.image, ".jpg")
                write_whole(self._folder / image_path(entry.slab_id), picture)
                self._indexer.add(entry.slab_id, entry.image)
            case Pallet():
                self._upsert("pallets", _pallet_row(entry))
            case Slab():
                self._upsert("slabs", _slab_row(entry))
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

    def _past(self, configured_model: str) -> Past:
        rows = self._database.execute("SELECT * FROM pallets WHERE closed IS NULL")
        pallets = {row["id"]: _pallet_from(row) for row in rows}
        rows = self._database.execute("SELECT * FROM slabs WHERE place = 'on_line' ORDER BY rowid")
        slabs = [_slab_from(row, pallets) for row in rows]
        last_run = self._one("SELECT shut_down FROM runs ORDER BY rowid DESC")
        chosen = self._one("SELECT * FROM events WHERE kind = 'model' ORDER BY rowid DESC")
        # An operator's choice lapses when the settings name another model.
        model = chosen["subject"] if chosen and chosen["detail"] == configured_model else ""
        checked = self._one("SELECT 1 FROM events WHERE kind = 'bays_empty'")
        new = not (self._run["simulated"] or checked or self._one("SELECT 1 FROM pallets"))
        return Past(slabs, list(pallets.values()), bool(last_run and not last_run[0]), model, new)

    def _one(self, query: str, *values: object) -> sqlite3.Row | None:
        return self._database.execute(f"{query} LIMIT 1", values).fetchone()

    def _failure(self, error: Exception) -> RecordError:
        return RecordError(f"cannot write the production record in {self._folder}: {error}")


def end_simulation(folder: Path, now: float) -> None:
    """A new simulated world starts empty, so what the last one left in its record has gone."""
    with closing(ProductionRecord(folder, "", sim_seed=0)) as record, record._database as database:
        database.execute("UPDATE runs SET shut_down = 1")
        database.execute("UPDATE pallets SET closed = ? WHERE closed IS NULL", (now,))
        database.execute(
            "UPDATE slabs SET place = 'removed', finished = ?, pallet = NULL, position = NULL, "
            "spot = NULL WHERE place = 'on_line'",
            (now,),
        )


def image_path(slab_id: str) -> str:
    """At most a thousand pictures a folder."""
    return f"images/{slab_id[:-3]}/{slab_id}.jpg"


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
    )


def _slab_row(slab: Slab) -> dict[str, Any]:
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
    if slab.photographed:
        row["image"] = image_path(slab.slab_id)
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
        slab.format = pallet.format
    return slab
