"""A picture of how a shift ended: each destination with the slabs that reached it."""

from collections import defaultdict
from pathlib import Path

from matplotlib.figure import Figure

from marble_line.common.files import atomic_write
from marble_line.common.images import read_image
from marble_line.line.jobs import DEFAULT_PRODUCT
from marble_line.line.settings import REVIEW
from marble_line.records.database import reading

MOST_IN_A_ROW = 12
MOST_ROWS = 12
ROW = 0.58  # metres of picture that each destination takes
SPACING = 0.04


def draw_pallets(record: Path, earlier_slabs: int, path: Path) -> None:
    """Save the picture at `path`, leaving out the first `earlier_slabs` slabs of the record."""
    rows = defaultdict(list)
    with reading(record) as database:
        query = (
            "SELECT image, length, width, pallets.destination, product FROM slabs "
            "JOIN pallets ON pallets.id = pallet JOIN jobs ON jobs.id = pallets.job "
            "WHERE slabs.rowid > ? AND place != 'on_line' ORDER BY slabs.rowid"
        )
        for *slab, destination, product in database.execute(query, (earlier_slabs,)):
            rows[f"{product} {destination}".removeprefix(f"{DEFAULT_PRODUCT} ")].append(slab)
    names = sorted(rows, key=lambda name: (name.endswith(REVIEW), name))[-MOST_ROWS:]

    figure = Figure(facecolor="#22262b")
    axes = figure.add_axes((0.01, 0.01, 0.98, 0.98), aspect="equal")
    axes.set_axis_off()
    widest = 2.0
    for row, name in enumerate(names):
        x, top = 0.0, -row * ROW
        caption = f"{name}: {len(rows[name])} slab{'s' * (len(rows[name]) != 1)}"
        axes.text(x, top - 0.09, caption, color="white", size=11, parse_math=False)
        for image, length, width in rows[name][:MOST_IN_A_ROW]:
            if image and width:
                extent = (x, x + length, top - 0.13 - width, top - 0.13)
                axes.imshow(read_image(record / image)[::2, ::2], extent=extent)
                x += length + SPACING
        widest = max(widest, x)
    height = max(1, len(names)) * ROW
    axes.set(xlim=(-SPACING, widest), ylim=(-height, 0))
    figure.set_size_inches(2 * widest, 2 * height)
    with atomic_write(path) as scratch:
        figure.savefig(scratch, dpi=110)
