"""The controller's jobs, pallets and slabs as rows of the record, and back."""

import json
import sqlite3
from dataclasses import asdict, astuple
from typing import Any

from marble_line.devices.protocols import Spot
from marble_line.line.controller.pallets import Pallet
from marble_line.line.jobs import Job, Product, Quantity
from marble_line.line.messages import SlabGrade, Status
from marble_line.line.settings import Format
from marble_line.line.slab import Decision, Place, Slab, Slot
from marble_line.records.writing.picture_writer import image_path
from marble_line.vision.findings import Size


def job_row(job: Job) -> dict[str, Any]:
    """A job's columns."""
    return {
        "id": job.job_id,
        "product": job.product_name,
        "catalogue_name": job.catalogue_name,
        "stone": job.product.stone,
        "order_name": job.order,
        "block": job.block,
        "quantities": json.dumps([asdict(each) for each in job.quantities]),
        "started": job.started,
        "definition": job.product.model_dump_json(),
        "chosen_model": job.chosen_model,
        "model": job.model_digest,
        "lineage": job.lineage,
    }


def job_from(row: sqlite3.Row) -> Job:
    """The job of a row."""
    return Job(
        row["id"],
        row["product"],
        Product.model_validate_json(row["definition"]),
        row["catalogue_name"],
        row["order_name"],
        row["block"],
        tuple(Quantity(**each) for each in json.loads(row["quantities"])),
        row["started"],
        row["chosen_model"],
        row["model"],
        row["lineage"],
    )


def pallet_row(pallet: Pallet) -> dict[str, Any]:
    """A pallet's columns."""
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
        "job": pallet.job.job_id,
        "lineage": pallet.lineage,
        "aside": pallet.aside or None,
        "stocked": pallet.stocked or None,
        "delivery": pallet.delivery or None,
    }


def pallet_from(row: sqlite3.Row, job: Job) -> Pallet:
    """The pallet of a row."""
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
        job,
        row["lineage"],
        tuple(json.loads(row["lab"])),
        row["count"],
        row["mass"],
        **{time: row[time] or 0.0 for time in ("aside", "closed", "stocked")},
        delivery=row["delivery"] or "",
    )


def slab_row(slab: Slab, pictured: bool) -> dict[str, Any]:
    """Only what is known, so that a slab restored after a crash erases nothing."""
    slot = slab.slot
    row: dict[str, Any] = {
        "id": slab.slab_id,
        "place": slab.place.value,
        "entered": slab.entered,
        "job": slab.job.job_id,
        "finished": slab.finished or None,
        "pallet": slot and slot.pallet_id,
        "position": slot and slot.number,
        "spot": slot and slot.spot and json.dumps(astuple(slot.spot)),
        "outlet": slab.outlet or None,
    }
    if slab.plc_sequence:
        row["plc_sequence"], row["plc_slab"] = slab.plc_sequence, slab.plc_slab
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
    if (grade := slab.grade) and not slab.from_record:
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


def slab_from(row: sqlite3.Row, job: Job) -> Slab:
    """As much of a slab as is needed to ask about it, or to move it.

    The row also has the slab's `verdict`, whether it was `corrected`, and its pallet's `bay`.
    """
    slab = Slab(row["id"], row["entered"], job, length=row["length"] or 0.0)
    slab.place, slab.scrapped = Place(row["place"]), row["scrapped"] or 0.0
    slab.verdict, slab.corrected = row["verdict"] or "", bool(row["corrected"])
    slab.format = next((f for f in job.product.slabs.formats if f.name == row["format"]), None)
    slab.outlet = row["outlet"] or ""
    slab.plc_sequence, slab.plc_slab = row["plc_sequence"] or 0, row["plc_slab"] or 0
    slab.from_record = True
    if row["destination"]:
        slab.decision = Decision(row["destination"], row["reason"], row["shade"])
    if row["pallet"]:
        spot = Spot(*json.loads(row["spot"] or "[]"))
        slab.slot = Slot(row["pallet"], row["bay"], row["position"], spot)
    if row["findings"]:
        found = json.loads(row["findings"])
        slab.grade = SlabGrade(
            *(row["entered"], row["id"], Status[row["status"].upper()], row["grade"] or ""),
            model_digest=row["model"],
            lab=tuple(found["lab"]),
            size=Size(row["length"], row["width"]),
        )
    return slab
