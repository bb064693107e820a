"""Compares the production record with what really happened, fact by fact."""

import json
import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from marble_line.common.errors import ImageError
from marble_line.common.images import read_image
from marble_line.sim.world.slab import middle_colour

SIZE = 0.004  # m, beyond the uncertainty on record
TIME = 2.0  # s
COLOUR = 30.0  # levels, where the stone is marked and the slab's middle is not quite the frame's
PLAIN_COLOUR = 5.0

Facts = dict[str, Any]


def pallet_faults(database: sqlite3.Connection, facts: Facts) -> Iterator[str]:
    """Describe each way in which a pallet's record differs from the facts."""
    row = database.execute("SELECT * FROM pallets WHERE id = ?", (facts["id"],)).fetchone()
    if row is None:
        yield "is not on record"
        return
    for key in ("destination", "bay", "count"):
        if row[key] != facts[key]:
            yield f"is on record with {key} {row[key]}, not {facts[key]}"
    if facts["swapped"] != bool(row["closed"]):
        yield f"is on record as {'gone' if row['closed'] else 'in its bay'}"
    # Nobody has measured some of the slabs in review.
    if facts["destination"] != "review" and abs(row["mass"] - facts["mass"]) > 0.02 * facts["mass"]:
        yield f"is on record with a mass of {row['mass']:.0f} kg, not {facts['mass']:.0f}"


def slab_faults(database: sqlite3.Connection, folder: Path, facts: Facts) -> Iterator[str]:
    """Describe each way in which a stacked slab's record differs from the facts."""
    query = "SELECT * FROM slabs WHERE pallet = ? AND position = ?"
    row = database.execute(query, (facts["pallet_id"], facts["position"])).fetchone()
    # A slab may go to review because the line cannot tell which it is.
    known = row and row["id"] == facts["id"]
    if not (row and row["place"] == facts["place"] and (known or facts["place"] == "review")):
        yield f"is not on record at position {facts['position']} of {facts['pallet_id']}"
        return
    if row["destination"] != facts["pallet"]:
        yield f"is on record with destination {row['destination']}, not {facts['pallet']}"
    if np.abs(np.subtract(json.loads(row["spot"])[:3], facts["lies"])).max() > SIZE:
        yield f"is on record at {row['spot']}, and lies at {facts['lies']}"
    if facts["place"] == "review":
        if not row["reason"]:
            yield "is on record in review with no reason"
        return
    for key in ("grade", "label", "model", "status"):
        if row[key] != facts[key] and (facts[key] or key != "label"):
            yield f"is on record with {key} {row[key]}, not {facts[key]}"
    if row["format"] != facts["format"]:
        yield f"is on record with format {row['format']}, not {facts['format']}"
    slack = SIZE + json.loads(row["findings"])["size"]["uncertainty"] + facts["size_tolerance"]
    if max(abs(row["length"] - facts["length"]), abs(row["width"] - facts["width"])) > slack:
        yield f"is on record as {row['length']:.3f} x {row['width']:.3f} m"
    if not any(start - TIME <= row["entered"] <= end + TIME for start, end in facts["entered"]):
        yield "is on record as entering at another time than it did"
    yield from _picture_faults(folder, row["image"], facts)


def _picture_faults(folder: Path, image: str | None, facts: Facts) -> Iterator[str]:
    try:
        picture = read_image(folder / (image or "none"))
    except ImageError:
        yield "has no picture on record"
        return
    shape = picture.shape[1] / len(picture) * facts["width"] / facts["length"]
    limit = PLAIN_COLOUR if facts["model"] == "plain" else COLOUR
    unlike = facts["colour"] and np.abs(middle_colour(picture) - facts["colour"]).max() > limit
    if unlike or not 0.85 < shape < 1.15:
        yield "has the picture of something else on record"
