"""Reads jobs, pallets and slabs back from the record, as the controller knows them."""

import json
import sqlite3
from typing import Literal

from marble_line.line.controller.journal import Delivery
from marble_line.line.controller.pallets import Pallet
from marble_line.line.jobs import Job
from marble_line.line.labels import PalletSummary
from marble_line.line.slab import Slab
from marble_line.records import reviews, stock
from marble_line.records.writing import rows

_SLABS = (
    f"SELECT *, {reviews.VERDICT} AS verdict, "
    "(SELECT bay FROM pallets WHERE id = slabs.pallet) AS bay, "
    "EXISTS (SELECT 1 FROM events WHERE subject = slabs.id AND +kind IN ('review', 'was')) "
    "AS corrected FROM slabs"
)
_NAMES = {
    "order": "SELECT order_name FROM jobs WHERE order_name = ?",
    "block": "SELECT block FROM jobs WHERE block = ?",
    "delivery": "SELECT name FROM deliveries WHERE name = ?",
}


class RecordLookup:
    """The reading half of the controller's `Record`, where each method is described."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def slab(self, slab_id: str) -> Slab | None:
        return next(iter(self._slabs("id = ?", slab_id)), None)

    def slabs_on(self, pallet_id: str) -> list[Slab]:
        return self._slabs("pallet = ? AND place != 'on_line' ORDER BY position", pallet_id)

    def pallet(self, pallet_id: str) -> Pallet | None:
        return next(iter(self._pallets("id = ?", pallet_id)), None)

    def pallets_set_aside(self) -> list[Pallet]:
        return self._pallets("closed IS NULL AND aside IS NOT NULL ORDER BY rowid")

    def pallet_summary(self, pallet_id: str) -> PalletSummary:
        return stock.summaries(self._database, "pallets.id = ?", pallet_id)[0]

    def job(self, job_id: str) -> Job | None:
        return self._last_job("id = ?", job_id)

    def last_job(self, product_name: str, order: str | None = None) -> Job | None:
        if order is None:
            return self._last_job("product = ? AND lineage != ''", product_name)
        return self._last_job("product = ? AND order_name = ?", product_name, order)

    def made_for(self, product_name: str, order: str) -> dict[str, tuple[int, float]]:
        query = (
            "SELECT grade, sum(pieces), total(area) FROM jobs "
            "JOIN contents ON contents.job = jobs.id JOIN pallets ON pallets.id = contents.pallet "
            "WHERE +product = ? AND order_name = ? AND destination != 'review' GROUP BY 1"
        )
        made = self._database.execute(query, (product_name, order))
        return {grade: (pieces, area) for grade, pieces, area in made}

    def last_event(self, kind: str) -> str:
        row = self._one("SELECT detail FROM events WHERE +kind = ? ORDER BY rowid DESC", kind)
        return row[0] if row else ""

    def delivery(self, name: str) -> Delivery | None:
        row = self._one("SELECT * FROM deliveries WHERE name = ?", name)
        return Delivery(*row) if row else None

    def spelling(self, kind: Literal["order", "block", "delivery"], name: str) -> str:
        row = self._one(_NAMES[kind], name)
        return row[0] if row else name

    def known_grades(self, slab_id: str) -> list[str]:
        row = self._one("SELECT scores FROM slabs WHERE id = ?", slab_id)
        of_its_model = json.loads((row and row["scores"]) or "{}")
        return list(dict.fromkeys([*of_its_model, *reviews.grades_in_use(self._database)]))

    def _slabs(self, condition: str, *values: object) -> list[Slab]:
        found = self._database.execute(f"{_SLABS} WHERE {condition}", values).fetchall()
        jobs = self._jobs_of(found)
        return [rows.slab_from(row, jobs[row["job"]]) for row in found]

    def _pallets(self, condition: str, *values: object) -> list[Pallet]:
        found = self._database.execute(
            f"SELECT * FROM pallets WHERE {condition}", values
        ).fetchall()
        jobs = self._jobs_of(found)
        return [rows.pallet_from(row, jobs[row["job"]]) for row in found]

    def _jobs_of(self, found: list[sqlite3.Row]) -> dict[str, Job]:
        return {job_id: self.job(job_id) or Job(job_id) for job_id in {row["job"] for row in found}}

    def _last_job(self, condition: str, *values: object) -> Job | None:
        row = self._one(f"SELECT * FROM jobs WHERE {condition} ORDER BY rowid DESC", *values)
        return rows.job_from(row) if row else None

    def _one(self, query: str, *values: object) -> sqlite3.Row | None:
        return self._database.execute(f"{query} LIMIT 1", values).fetchone()
