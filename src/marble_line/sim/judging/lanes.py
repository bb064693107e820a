"""The referee of a plant whose PLC leads, which has lanes and no pallets."""

import sqlite3
from collections.abc import Container, Iterator
from pathlib import Path
from typing import Any

from marble_line.line.settings import REVIEW
from marble_line.records.database import reading
from marble_line.sim.judging.referee import Referee
from marble_line.sim.judging.rules import correct_pallet
from marble_line.sim.world.slab import SimSlab


class LaneReferee(Referee):
    """Judges each slab as it enters a lane, and the record's word on it at the end."""

    #: The PLC's numbers of the slabs that it may not have reported, because it restarted.
    unreported: Container[int] = ()

    def judge_lane(self, slab: SimSlab, lane: int, number: int) -> None:
        """Take a slab that has left the belt. `number` is the PLC's, or 0 if it had lost it."""
        names = [name for name, each in self._world.settings.plc.lanes.items() if each == lane]
        rightful, name = correct_pallet(slab)[0], next(iter(names), "unnamed")
        place = "review" if name == REVIEW else "placed"
        self.counts["needless"] += place == "review" and rightful != REVIEW
        wrong = place == "placed" and rightful.casefold() not in map(str.casefold, names)
        row = self._note(slab, place, name, f"lane {lane}", misrouted=wrong)
        self._evidence.add(row | {"plc_slab": number, "pictures": sorted(slab.pictures)})

    def audit(self) -> None:
        with reading(Path(self._world.settings.line.record)) as database:
            query = "SELECT * FROM slabs WHERE rowid > ?"
            rows: dict[int, list[sqlite3.Row]] = {}
            for row in database.execute(query, (self._plan.earlier_slabs,)):
                rows.setdefault(row["plc_slab"], []).append(row)
        for facts in self._evidence:
            if number := facts["plc_slab"]:
                found = _faults(rows.pop(number, []), facts, number in self.unreported)
                self._complain(f"the PLC's slab {number}", found)
        for number, others in rows.items():  # which the PLC forgot while they were on the belt
            places = {row["place"] for row in others} - {"removed"}
            self._complain(f"the PLC's slab {number}", (f"is on record as {p}" for p in places))


def _faults(rows: list[sqlite3.Row], facts: dict[str, Any], excused: bool) -> Iterator[str]:
    if len(rows) > 1:
        yield "is on record twice"
    elif not rows or rows[0]["place"] == "removed":
        yield "" if excused else "is not on record in any lane"
    elif (rows[0]["outlet"], rows[0]["place"]) != (facts["pallet_id"], facts["place"]):
        yield f"is on record in {rows[0]['outlet']}, and went into {facts['pallet_id']}"
    elif facts["place"] == "placed" and [rows[0]["id"], rows[0]["grade"]] not in facts["pictures"]:
        yield "is on record with the picture and grade of another"
