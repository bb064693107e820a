"""What a customer would find wrong with a pallet: its stack, and the labels on its slabs."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any
from urllib.parse import unquote

from marble_line.bringup.settings import Settings
from marble_line.devices.protocols import Label
from marble_line.sim.world.slab import SimSlab

SAME_SIZE = 0.025  # m
SLACK = 0.003  # m


def mass_of(stack: list[SimSlab]) -> float:
    """The true mass of a stack, in kilograms."""
    return sum(
        slab.length * slab.width * slab.thickness * slab.job.settings.slabs.density
        for slab in stack
    )


def mixtures(stack: list[SimSlab]) -> Iterator[str]:
    """Name what a pallet holds more than one of: products, orders or blocks."""
    for index, kind in enumerate(("products", "orders", "blocks")):
        names = sorted({slab.job.lot[index] for slab in stack})
        if len(names) > 1 and not (kind == "blocks" and stack[0].job.mix_blocks):
            yield f"mixes {kind}: {' and '.join(names)}"


def stack_faults(
    stack: list[SimSlab], centre: tuple[float, float], sorted_by_size: bool, settings: Settings
) -> Iterator[str]:
    """Describe each way in which a stack breaks the pallet's limits, or is badly built."""
    limits, first = settings.pallets, stack[0]
    x, y = centre
    if len(stack) > limits.max_count:
        yield f"holds {len(stack)} slabs, which is too many"
    if (mass := mass_of(stack)) > limits.max_mass + 0.01:
        yield f"is too heavy, at {mass:.0f} kg"
    if max(slab.lies.top for slab in stack) > limits.deck + limits.max_height + SLACK:
        yield "is too tall"
    yield from mixtures(stack)
    if not sorted_by_size:
        return
    if any(
        max(abs(each.length - first.length), abs(each.width - first.width)) > SAME_SIZE
        for each in stack
    ):
        yield "mixes sizes"
    if any(slab.by_lane for slab in stack):
        return  # how people stack a lane's slabs is not the line's doing
    boxes = [slab.lies for slab in stack]
    if any(
        abs(box.x - x) + box.length / 2 > limits.length / 2 + SLACK
        or abs(box.y - y) + box.width / 2 > limits.width / 2 + SLACK
        for box in boxes
    ):
        yield "has a slab that overhangs it"
    for number, box in enumerate(boxes):
        if any(
            abs(other.top - box.top) < SLACK and other.overlaps(box) for other in boxes[:number]
        ):
            yield "has slabs that overlap in one layer"
            break
    for slab in stack:
        under = [box.top for box in boxes if box.top < slab.lies.top and box.overlaps(slab.lies)]
        if abs(slab.lies.top - slab.thickness - max([limits.deck, *under])) > SLACK:
            yield "has a slab that does not rest on the one below"
            break


def pallet_label_fault(label: Label | None, facts: dict[str, Any]) -> str:
    """What is wrong with the label that was printed for a closed pallet; empty if nothing is."""
    if label is None:
        return "has no label"
    text = f" {' '.join(label.lines)} "
    due = (
        facts["lot"][0],
        f"{facts['count']} pcs",
        f"{facts['area']:.2f} m2",
        f"{facts['mass']:.0f} kg",
    )
    sound = label.barcode == facts["id"] and all(f" {each} " in text for each in due)
    return "" if sound else f"has a label that reads '{text.strip()}'"


def label_fault(slab: SimSlab, pallet: str, settings: Settings) -> str:
    """What is wrong with the label of a slab on a grade's pallet; empty if nothing is."""
    if settings.devices.printer.backend == "none" or slab.verdict is None:
        return ""
    scanned = settings.devices.scanner.backend != "none"
    if len(slab.labels) != 1:
        # Without a scanner, the line cannot know that a label fell off.
        return f"has {len(slab.labels)} labels" if scanned or slab.labels else ""
    (label,) = slab.labels
    name = slab.verdict.grade or pallet
    slab_id, grade, time = [*label.barcode.split(" "), "", ""][:3]
    shortened = unquote(grade.rpartition("%")[0] if "%" in grade[-2:] else grade, errors="ignore")
    if slab_id != slab.verdict.slab_id or not (grade and name.startswith(shortened)):
        return f"has the label '{label.barcode}'"
    if label.lines and label.lines[:2] != (name, slab_id):
        return f"has a label that reads '{' '.join(label.lines)}'"
    near = (
        datetime.fromtimestamp(at + minutes * 60)
        for at in label.wall_times
        for minutes in (-1, 0, 1)
    )
    if time not in (f"{each:%y%m%d%H%M}" for each in near):
        return f"has a label of the wrong time, '{time}'"
    if scanned and label.barcode not in slab.last_scan:
        return "has a label that the scanner did not read"
    return ""
