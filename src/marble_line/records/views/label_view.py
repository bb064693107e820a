"""A label as a page for an office printer, for a line that has no desk printer."""

import re

import zxingcpp

from marble_line.common.errors import UsageError
from marble_line.devices.protocols import Label
from marble_line.line.labels import PalletSummary, grade_on_label, label_for, pallet_label
from marble_line.records.trace import Entry
from marble_line.records.views.document import templates


def label_of(found: Entry, now: float) -> Label:
    """The label that a traced slab or pallet should carry at the wall time `now`."""
    if slab := found["slab"]:
        return label_for(
            slab["id"], grade_on_label(slab["verdict"], slab["grade"], slab["destination"]), now
        )
    if not found["pallet"]:
        raise UsageError("only a slab or a pallet has a label")
    return pallet_label(PalletSummary(**found["pallet"]["summary"]))


def label_page(label: Label) -> bytes:
    """One HTML file with the label's Code 128 bars and its lines."""
    bars = zxingcpp.create_barcode(label.barcode, zxingcpp.BarcodeFormat.Code128).to_svg()
    size = r'(?s).*<svg width="(\d+)" height="(\d+)"'
    drawing = re.sub(size, r'<svg viewBox="0 0 \1 \2" preserveAspectRatio="none"', bars)
    return templates().get_template("label.html").render(label=label, bars=drawing).encode()
