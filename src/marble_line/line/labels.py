"""What is printed on a slab's label, and how its barcode is read back."""

from datetime import datetime
from urllib.parse import quote

from marble_line.devices.protocols import Label

#: With this many, bars are still two dots wide on a 100 mm label at 203 dpi. The printed lines and
#: the record have the whole name.
GRADE_CHARACTERS = 10


def label_for(slab_id: str, grade: str, now: float) -> Label:
    """Make a slab's label at the wall time `now`: its ID, grade, date and time, as bars and as
    text.
    """
    when = datetime.fromtimestamp(now)
    barcode = f"{slab_id} {quote(grade, safe='')[:GRADE_CHARACTERS]} {when:%y%m%d%H%M}"
    return Label(barcode, (grade, slab_id, f"{when:%Y-%m-%d %H:%M:%S}"))


def slab_id_in(barcode: str) -> str:
    """The slab ID that a barcode begins with."""
    return barcode.strip().partition(" ")[0]
