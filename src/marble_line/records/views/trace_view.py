"""A slab's trace and a pallet's manifest, as people read them."""

from collections.abc import Sequence

from marble_line.common.tables import Cell, Table
from marble_line.records.period import local
from marble_line.records.trace import Entry
from marble_line.records.views.document import SIMULATED, Document, Id, marked_if_simulated
from marble_line.records.views.stock_view import lot_document

_PLACES = {
    "on_line": "still on the line",
    "removed": "taken off the line by hand",
    "passed": "watched in shadow mode",
    "void": "a photo-eye's mistake: there was no such slab",
}
_EVENTS = {
    "doubt": "sent to review",
    "review": "graded by a person",
    "exit": "reported by the PLC",
    "slab_found": "found after a stop",
    "pallet_swapped": "swapped for an empty pallet",
    "pallet_put_back": "put back in a bay",
    "pallet_closed": "closed",
    "pallet_stocked": "put in stock",
    "pallet_returned": "taken off its delivery",
    "scrap": "reason for scrapping",
    "correct_format": "format corrected",
    "correct_job": "job corrected",
    "was": "before the correction",
    "print_label": "label asked for",
    "printed": "label printed",
}


def trace_documents(found: Entry, picture: str = "") -> list[Document]:
    """Lay out what `trace` found. A name may be that of an order and of a block."""
    return [lot_document(lot) for lot in found.get("lots", ())] or [trace_document(found, picture)]


def trace_document(found: Entry, picture: str = "") -> Document:
    """Lay out a slab's facts and history, or a pallet's manifest."""
    slab, pallet = found["slab"], found["pallet"]
    if slab is None:
        return _manifest_document(pallet)
    tables = [_history(slab)]
    if pallet:
        mates = manifest(pallet)
        tables.append(Table(f"On pallet {pallet['id']}", mates.header, mates.rows))
    notices = [SIMULATED] * slab["simulated"]
    return Document(f"Slab {slab['id']}", notices, picture, slab_facts(slab), tables=tables)


def slab_facts(slab: Entry) -> dict[str, Cell]:
    """The known facts about a slab, by their headings."""
    scores = sorted((slab["scores"] or {}).items(), key=lambda score: -score[1])
    reviews = [event for event in slab["events"] if event["kind"] == "review"]
    facts = {
        "Machine's grade": slab["grade"] or (slab["status"] or "not graded").replace("_", " "),
        "Person's grade": f"{slab['verdict']}, by {reviews[-1]['operator']}" if reviews else "",
        "Reason": slab["reason"],
        "Scores": ", ".join(f"{grade} {score:.0%}" for grade, score in scores),
        "Where": whereabouts(slab),
        "Pallet": slab["pallet"] and Id(slab["pallet"]),
        **_job_facts(slab),
        **(_measurements(slab) if slab["findings"] else {}),
        "Entered": local(slab["entered"]),
        "Left the line": local(slab["finished"]),
        "Outlet": slab["outlet"],
        "PLC's number": slab["plc_slab"] is not None and str(slab["plc_slab"]),
        "Label": slab["label"],
        "Model": slab["model"],
        "Calibration": slab["calibration"],
    }
    return {name: value for name, value in facts.items() if value}


def whereabouts(slab: Entry) -> str:
    """Where a slab is, in words."""
    if slab["scrapped"]:
        return "scrapped"
    if slab["place"] in _PLACES:
        return _PLACES[slab["place"]]
    if not slab["pallet"]:
        return f"sent into {slab['outlet']} by the PLC"
    return f"number {slab['position']} from the bottom; its pallet is {slab['pallet_state']}"


def _job_facts(entry: Entry) -> dict[str, Cell]:
    facts = {
        "Product": ", ".join(filter(None, [entry["product"], entry["stone"]])),
        "Order": Id(entry["order"]),
        "Block": Id(entry["block"]),
        "Delivery": Id(entry["delivery"] or ""),
    }
    return {name: value for name, value in facts.items() if value}


def _measurements(slab: Entry) -> dict[str, Cell]:
    size, lab, cracks, chips = (slab["findings"][key] for key in ("size", "lab", "cracks", "chips"))
    measured = f"{size['length'] * 1000:.1f} x {size['width'] * 1000:.1f} mm"
    colour = "L* {:.1f}, a* {:.1f}, b* {:.1f}".format(*lab) if lab else ""
    longest = ", ".join(f"{crack['length'] * 1000:.0f} mm long" for crack in cracks)
    deepest = ", ".join(f"{chip['depth'] * 1000:.1f} mm deep" for chip in chips)
    return {
        "Size": f"{slab['format'] or 'no known format'}, measured {measured}",
        "Shade": ", ".join(filter(None, [slab["shade"], colour])),
        "Cracks": longest or ("none" if lab else "not inspected"),
        "Chips": deepest or "none",
    }


def _history(entry: Entry) -> Table:
    happened = [
        (stamp, _EVENTS.get(kind, kind), detail, operator)
        for stamp, kind, detail, operator in (event.values() for event in entry["events"])
        if kind != "move"  # which its moves tell in full
    ]
    for move in entry["moves"]:
        way = f"{move['slab']} from {move['from_pallet']} no. {move['from_position']}"
        way += f" to {move['to_pallet']} no. {move['to_position']}" if move["to_pallet"] else ""
        kind = "moved" if move["to_pallet"] else "scrapped"
        happened.append((move["stamp"], kind, way, move["operator"]))
    rows = [[local(stamp), *rest] for stamp, *rest in sorted(happened, key=lambda each: each[0])]
    return Table("History", ["Time", "Event", "Detail", "By"], rows)


def manifest(pallet: Entry) -> Table:
    """The slabs on a pallet, from the bottom up."""
    header = ["No.", "Slab", "Machine's grade", "Person's grade", "Size", "m²", "Stacked", "Reason"]
    rows = [
        [
            slab["position"],
            Id(slab["id"]),
            *(slab[key] for key in ("grade", "verdict", "format", "area")),
            local(slab["finished"]),
            slab["reason"],
        ]
        for slab in pallet["slabs"]
    ]
    return Table("Slabs, from the bottom up", header, rows)


def manifest_rows(pallet: Entry) -> Table:
    """A pallet's manifest for a spreadsheet, where each row must say which pallet it belongs to."""
    table = manifest(pallet)
    rows = [
        [
            pallet["id"],
            pallet["destination"],
            *row,
            pallet["product"],
            pallet["order"],
            slab["block"],
        ]
        for row, slab in zip(table.rows, pallet["slabs"], strict=True)
    ]
    table = Table(
        table.title, ["Pallet", "Contents", *table.header, "Product", "Order", "Block"], rows
    )
    return marked_if_simulated(table, pallet["simulated"])


def _manifest_document(pallet: Entry) -> Document:
    slabs = pallet["slabs"]
    notices = [SIMULATED] * pallet["simulated"]
    if pallet["state"] == "open":
        notices.append(f"Still in bay {pallet['bay']}: more slabs may be put on it.")
    as_named = (None, pallet["destination"])
    overridden = sum(slab["verdict"] not in (*as_named, slab["grade"]) for slab in slabs)
    if overridden and pallet["destination"] != "review":
        notices.append(f"A person has given {overridden} of these slabs another grade.")
    facts: dict[str, Cell] = {
        "Contents": pallet["destination"],
        **_job_facts(pallet | {"block": pallet["summary"]["blocks"] or pallet["block"]}),
        "State": pallet["state"],
        "Size": ", ".join(sorted({slab["format"] or "other" for slab in slabs})),
        "Pieces": len(slabs),
        "Square metres": float(sum(slab["area"] or 0 for slab in slabs)),
        "Stone, worked out": f"{pallet['mass']:,.0f} kg",
        "Begun": local(pallet["opened"]) + (f", in bay {pallet['bay']}" if pallet["bay"] else ""),
        "Closed": local(pallet["closed"]) or "not yet",
    }
    tables = [manifest(pallet), _history(pallet)]
    return Document(f"Manifest of pallet {pallet['id']}", notices, facts=facts, tables=tables)


def pallet_list(pallets: Sequence[Entry]) -> Document:
    """List the pallets that left last, and those in their bays."""

    def table(title: str, last: str, closed: bool) -> Table:
        rows = [
            [
                Id(each["id"]),
                each["destination"],
                each["count"],
                local(each["closed"]) or each["bay"],
            ]
            for each in pallets
            if closed == (each["closed"] is not None)
        ]
        return Table(title, ["Pallet", "Contents", "Pieces", last], rows)

    tables = [table("Latest to leave", "Closed", True), table("In their bays", "Bay", False)]
    return Document("Pallets", ["No pallet has been begun yet."] * (not pallets), tables=tables)
