"""The referee, which alone knows which slab is which and where each one really went."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from marble_line.line.messages import LineState, PalletState, SlabGrade, Status
from marble_line.line.settings import REVIEW, Format
from marble_line.records.database import reading
from marble_line.sim.judging import pallets, record
from marble_line.sim.judging.json_lines import JsonLinesFile
from marble_line.sim.judging.rules import correct_pallet
from marble_line.sim.planning.plan import Plan
from marble_line.sim.world.slab import SimSlab
from marble_line.sim.world.world import World
from marble_line.vision.inspection.shade import delta_e

PLACES = ("placed", "review", "removed", "on_line")
MOST_COMPLAINTS = 20


class Referee:
    """Counts where each slab ends up, and collects complaints about pallets and the record."""

    def __init__(self, world: World, plan: Plan) -> None:
        self.counts: Counter[str] = Counter()
        self.complaints: list[str] = []
        self.sheet = JsonLinesFile(plan.sheet_file)
        self._evidence = JsonLinesFile(plan.evidence_file)
        self._world = world
        self._pallets: tuple[PalletState, ...] = ()
        self._plan = plan
        self._has_desk_printer = world.settings.devices.desk_printer.backend != "none"

    def receive(self, message: object) -> None:
        """Note the names of the line's pallets, and which slab each grade was really for."""
        if isinstance(message, LineState):
            self._pallets = message.pallets
        elif isinstance(message, SlabGrade) and self._world.frames:
            # The camera's own log says whose picture this was, whatever ID it carries.
            _, slab = min(self._world.frames, key=lambda frame: abs(frame[0] - message.stamp))
            slab.verdict = slab.verdict or message
            slab.pictures.add((message.slab_id, message.grade))

    @property
    def slabs_per_minute(self) -> float:
        """The slabs that outlets took from the belt, over the time from the first to the last."""
        first, last = self._world.departure_times
        return round(60 * self._world.departures / (last - first), 2) if last > first else 0.0

    def count_taken(self) -> None:
        """Count the slabs that were taken off by hand since the last call."""
        while self._world.taken:
            self._note(self._world.taken.pop(0), "removed")
        while self._world.storage.scrap:
            slab = self._world.storage.scrap.pop(0)
            self._evidence.add(self._note(slab, "removed") | {"scrapped": slab.picked_as})

    def judge(self, bay: int, swapped: bool = True) -> None:
        """Check the stack in a bay as its pallet leaves, under the name that the line gave it."""
        stack = self._world.stacks.pop(bay, [])
        pallet = next((each for each in self._pallets if each.bay == bay), None)
        name, pallet_id = (pallet.destination, pallet.pallet_id) if pallet else ("unnamed", "")
        self._judge_stack(stack, name, pallet_id, bay, swapped)

    def judge_stored(self, keep: int = 0) -> None:
        """Check the pallets in the storage area and take them away, all but the newest `keep`."""
        stored = self._world.storage.pallets
        while len(stored) > keep:
            pallet = stored.pop(pallet_id := next(iter(stored)))
            if pallet.slabs:
                name = pallet.name or correct_pallet(pallet.slabs[0])[0]
                self._judge_stack(pallet.slabs, name, pallet_id, None, swapped=True)

    def _judge_stack(
        self, stack: list[SimSlab], name: str, pallet_id: str, bay: int | None, swapped: bool
    ) -> None:
        """`bay` is None for a pallet in the storage area."""
        if not stack:
            return
        settings, centre = self._world.settings, self._world.storage.centre_of(bay)
        self._complain(
            f"pallet {pallet_id}", pallets.stack_faults(stack, centre, name != REVIEW, settings)
        )
        self._evidence.add(
            {"id": pallet_id, "destination": name, "bay": bay, "count": len(stack)}
            | {"mass": pallets.mass_of(stack), "swapped": swapped, "lot": stack[0].job.lot}
            | {"area": sum(slab.length * slab.width for slab in stack)}
        )
        for position, slab in enumerate(stack, 1):
            rightful, uniform = correct_pallet(slab)
            if name == REVIEW:
                self.counts["needless"] += rightful != REVIEW or _lacked_its_model(slab)
                row = self._note(slab, "review", name, pallet_id, position)
            else:
                uneven = bool(uniform and _shades_apart(slab, stack[0]) > uniform)
                foreign = any(pallets.mixtures([stack[0], slab]))
                misrouted = rightful != name or uneven or foreign
                row = self._note(slab, "placed", name, pallet_id, position, misrouted)
                self._complain(f"{row['id']}", [self._label_fault(slab, name)])
            self._evidence.add(row | self._facts(slab))

    def _label_fault(self, slab: SimSlab, pallet: str) -> str:
        if not slab.reviewed_as:
            return pallets.label_fault(slab, pallet, self._world.settings)
        label = self._world.storage.labels.get(slab.picked_as)
        right = label and label.lines[:2] == (slab.reviewed_as, slab.picked_as)
        return "" if right or not self._has_desk_printer else "was given no label of its new grade"

    def close(self) -> None:
        """Judge the pallets that are left at the end of the shift, and count the slabs still on the
        line.
        """
        world = self._world
        self.count_taken()
        for bay in sorted(world.stacks):
            self.judge(bay, swapped=False)
        self.judge_stored()
        for slab in [*world.slabs, *world.floor, *(gantry.holding for gantry in world.gantries)]:
            if slab and slab.entered:
                self._note(slab, "on_line")
        self._complain("", world.mishaps)
        needless = self.counts["needless"]
        if not world.faults.struck and needless > max(world.fed / 2, 3):
            self._complain("", [f"{needless} sound slabs went to review though nothing went wrong"])

    def audit(self) -> None:
        """Complain of every way in which the record of a finished shift differs from the world."""
        folder = Path(self._world.settings.line.record)
        with reading(folder) as database:
            query = f"SELECT {record.PLACE_NOW}, count(*) FROM slabs WHERE rowid > ? GROUP BY 1"
            recorded = dict(map(tuple, database.execute(query, (self._plan.earlier_slabs,))))
            for place in PLACES:
                if (count := recorded.get(place, 0)) != self.counts[place]:
                    self._complain(
                        "", [f"{count} slabs on record as {place}, not {self.counts[place]}"]
                    )
            for facts in self._evidence:
                if "bay" in facts:
                    self._complain(f"pallet {facts['id']}", record.pallet_faults(database, facts))
                    closed = facts["bay"] and facts["swapped"] and facts["destination"] != REVIEW
                    if closed and self._has_desk_printer:
                        label = self._world.storage.labels.get(facts["id"])
                        self._complain(
                            f"pallet {facts['id']}", [pallets.pallet_label_fault(label, facts)]
                        )
                elif "scrapped" in facts:
                    self._complain(f"{facts['id']}", record.scrap_faults(database, facts))
                else:
                    self._complain(f"{facts['id']}", record.slab_faults(database, folder, facts))

    def _facts(self, slab: SimSlab) -> dict[str, Any]:
        verdict = slab.verdict
        return {
            "label": slab.labels[-1].barcode if slab.labels else None,
            "model": verdict and verdict.model_digest,
            "status": verdict and verdict.status.name.lower(),
            "length": slab.length,
            "width": slab.width,
            "format": Format(length=slab.length, width=slab.width).name,
            "size_tolerance": slab.job.settings.inspection.size,
            "lies": slab.put_at and [slab.put_at.x, slab.put_at.y, slab.put_at.top],
            "lot": slab.job.lot,
            "entered": slab.entering,
            "colour": slab.colour,
        }

    def _note(
        self,
        slab: SimSlab,
        place: str,
        pallet: str | None = None,
        pallet_id: str | None = None,
        position: int | None = None,
        misrouted: bool = False,
    ) -> dict[str, Any]:
        self.counts[place] += 1
        self.counts["misrouted"] += misrouted
        verdict = slab.verdict
        row = {
            "id": (verdict.slab_id if verdict and not slab.reviewed_as else slab.picked_as) or None,
            "source": slab.source,
            "grade": slab.reviewed_as or (verdict and verdict.grade) or None,
            "reviewed_as": slab.reviewed_as or None,
            **dict(zip(("product", "order", "block"), slab.job.lot, strict=True)),
            "pallet": pallet,
            "number": slab.number,
            "truth": slab.truth,
            "size": Format(length=slab.length, width=slab.width).name,
            "place": place,
            "pallet_id": pallet_id,
            "position": position,
            "misrouted": misrouted,
        }
        self.sheet.add(row)
        return row

    def _complain(self, subject: str, faults: Iterable[str]) -> None:
        for fault in filter(None, faults):
            if len(self.complaints) < MOST_COMPLAINTS:
                self.complaints.append(f"{subject} {fault}".strip())


def _lacked_its_model(slab: SimSlab) -> bool:
    """Whether a slab of a job that the line was told of was taken for an unknown stone."""
    told = slab.job.lot[0] != "default" and not slab.job.asked.forgotten
    return told and slab.verdict is not None and slab.verdict.status == Status.UNKNOWN_STONE


def _shades_apart(slab: SimSlab, first: SimSlab) -> float:
    labs = [each.verdict.lab for each in (slab, first) if each.verdict and each.verdict.lab]
    return delta_e(*labs) if len(labs) == 2 else 0.0
