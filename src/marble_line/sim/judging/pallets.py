"""What a customer would find wrong with a pallet: its stack, and the labels on its slabs."""

from collections.abc import Iterator
from datetime import datetime
from urllib.parse import unquote

from marble_line.bringup.settings import Settings
from marble_line.sim.world.slab import SimSlab

SAME_SIZE = 0.025  # m
SLACK = 0.003  # m


def mass_of(stack: list[SimSlab], settings: Settings) -> float:
    """The true mass of a stack, in kilograms."""
    area = sum(slab.length * slab.width for slab in stack)
    return area * settings.slabs.thickness * settings.slabs.density


def stack_faults(
    stack: list[SimSlab], bay: int, sorted_by_size: bool, settings: Settings
) -> Iterator[str]:
    """Describe each way in which a stack breaks the pallet's limits, or is badly built."""
    limits, first = settings.pallets, stack[0]
    x, y = limits.bays[bay - 1]
    if len(stack) > limits.max_count:
        yield f"holds {len(stack)} slabs, which is too many"
    if (mass := mass_of(stack, settings)) > limits.max_mass + 0.01:
        yield f"is too heavy, at {mass:.0f} kg"
    if max(slab.lies.top for slab in stack) > limits.deck + limits.max_height + SLACK:
        yield "is too tall"
    if not sorted_by_size:
        return
    if any(
        max(abs(each.length - first.length), abs(each.width - first.width)) > SAME_SIZE
        for each in stack
    ):
        yield "mixes sizes"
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
