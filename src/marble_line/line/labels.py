"""What is printed on the labels of slabs and pallets, and how their barcodes are read back."""

from dataclasses import dataclass
from datetime import datetime
from urllib.parse import quote

from marble_line.devices.protocols import Label
from marble_line.line.settings import REVIEW

#: With this many, bars are still two dots wide on a 100 mm label at 203 dpi. The printed lines and
#: the record have the whole name.
GRADE_CHARACTERS = 10


def grade_on_label(verdict: str | None, grade: str | None, destination: str | None) -> str:
    """A person's grade; or else the machine's, unless the slab was sent to review."""
    return verdict or (destination != REVIEW and grade) or destination or REVIEW


def label_for(slab_id: str, grade: str, now: float) -> Label:
    """Make a slab's label at the wall time `now`: its ID, grade, date and time, as bars and as
    text.
    """
    when = datetime.fromtimestamp(now)
    barcode = f"{slab_id} {quote(grade, safe='')[:GRADE_CHARACTERS]} {when:%y%m%d%H%M}"
    return Label(barcode, (grade, slab_id, f"{when:%Y-%m-%d %H:%M:%S}"))


@dataclass(frozen=True)
class PalletSummary:
    """What a pallet holds, as its label says it. Several grades, shades or blocks are listed."""

    pallet_id: str
    product: str
    stone: str
    order: str
    blocks: str
    grade: str
    format: str
    thickness: float  # m
    shade: str
    pieces: int
    square_metres: float
    mass: float  # kg


def pallet_label(pallet: PalletSummary) -> Label:
    """Make a pallet's label. Its barcode is the pallet's ID."""
    size = f"{pallet.format}x{round(pallet.thickness * 100, 2):g} cm" if pallet.format else ""
    lines = (
        (pallet.pallet_id, pallet.product),
        (pallet.grade, size, pallet.shade),
        (f"{pallet.pieces} pcs", f"{pallet.square_metres:.2f} m2", f"{pallet.mass:.0f} kg"),
        (pallet.order and f"order {pallet.order}", pallet.blocks and f"block {pallet.blocks}"),
    )
    texts = ("  ".join(filter(None, parts)) for parts in lines)
    return Label(pallet.pallet_id, tuple(filter(None, texts)))


def id_in(barcode: str) -> str:
    """The ID of the slab or pallet that a barcode begins with, however it was typed."""
    return next(iter(barcode.split()), "").upper()
