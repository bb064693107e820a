"""Production records of any size, written as the conveyor writes them but without a line."""

from contextlib import closing

import numpy as np

from marble_line.devices.protocols import Spot
from marble_line.line.controller.journal import Delivery, Event
from marble_line.line.controller.pallets import Pallet
from marble_line.line.jobs import Job, Product
from marble_line.line.labels import label_for
from marble_line.line.messages import SlabGrade, SlabImage, Status
from marble_line.line.settings import REVIEW, Format
from marble_line.line.slab import Decision, Place, Slab, Slot, Stage
from marble_line.records.writing.writer import ProductionRecord
from marble_line.vision.findings import Size

GRADES = ("extra", "commercial", "low")
SIZE = Format(length=0.6, width=0.4)
PALLET_HOLDS = 60


class RecordBuilder:
    """One run. Leave it with `shut_down` for an orderly end, or without for a crash."""

    def __init__(self, folder, now):
        self._record = ProductionRecord(folder, "{}")
        self.run, past = self._record.begin_run(now)
        self.job, self._jobs = Job(f"{self.run}-J001", started=now), 1
        self._entries = [self.job, Event(now, "state", "STOPPED", "start-up")]
        self._pallets = {pallet.destination: pallet for pallet in past.pallets}
        self.closed = []
        self._begun, self._slabs = max([0, *(pallet.bay for pallet in past.pallets)]), 0

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with closing(self._record):
            self.flush()

    def flush(self):
        self._record.write(self._entries)
        self._entries = []

    def note(self, *fields):
        self._entries.append(Event(*fields))

    def begin_job(self, now, product, order="", block=""):
        """Close every pallet, and go on with another job."""
        self._jobs += 1
        self.job = Job(f"{self.run}-J{self._jobs:03}", product, Product(), product, order, block)
        self._entries.append(self.job)
        for pallet in self._pallets.values():
            self._close(pallet, now)
        self._pallets.clear()

    def _close(self, pallet, now):
        pallet.closed = pallet.stocked = now
        self.closed.append(pallet)
        self._entries.append(pallet)

    def ship(self, now, name):
        """Put the pallets that have been closed since the last delivery on a new one."""
        self._entries.append(Delivery(name, "", now))
        for pallet in self.closed:
            pallet.delivery = name if pallet.destination != REVIEW else ""
        self._entries += self.closed
        self.closed = []

    def shut_down(self, now):
        self.note(now, "state", "STOPPED", "shutdown")
        self.note(now, "shutdown")

    def stack(self, now, grade, *, signature=(), picture=None, place=None, model="", status=None):
        """A slab that left the line at `now`; with no `grade` it went to review."""
        self._slabs += 1
        slab_id = f"{self.run}-{self._slabs:06}"
        scores = tuple(0.9 if each == grade else 0.05 for each in GRADES)
        status = status or (Status.GRADED if grade else Status.UNSURE)
        graded = SlabGrade(
            *(now, slab_id, status, grade, 0.9, GRADES, scores, model),
            lab=(80.0, 1.0, 9.0),
            size=Size(0.6002, 0.3999),
            signature=tuple(np.asarray(signature).tolist()),
        )
        decision = Decision(grade) if grade else Decision(REVIEW, "not sure")
        slab = Slab(slab_id, now - 20, self.job, image_stamp=now, grade=graded, decision=decision)
        slab.stage = Stage.DELIVERED
        slab.format, slab.metres_per_pixel = SIZE, 0.001
        slab.label = label_for(slab_id, decision.pallet, now).barcode
        if place is None:
            pallet = self._pallet_for(decision.pallet, now)
            slab.slot = Slot(pallet.pallet_id, pallet.bay, pallet.count, Spot(0, 0, 0, 0))
        slab.finish(place or (Place.PLACED if grade else Place.REVIEW), now)
        if picture is not None:
            self._entries.append(SlabImage(now, slab_id, 0.0, picture))
        self._entries += [slab, Event(now, "scanned", slab_id, slab.label)]
        return slab

    def _pallet_for(self, destination, now):
        pallet = self._pallets.get(destination)
        if pallet is None or pallet.count == PALLET_HOLDS:
            self._begun += 1
            if pallet:
                self._close(pallet, now)
            pallet = Pallet(
                f"{self.run}-P{self._begun:03}", self._begun, destination, SIZE, "", now, self.job
            )
            self._pallets[destination] = pallet
        pallet.count += 1
        self._entries.append(pallet)
        return pallet
