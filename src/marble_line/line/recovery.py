"""What the line asks when only a person can know, and what it does with the answers."""

from marble_line.errors import MarbleLineError
from marble_line.line.alarms import Trouble
from marble_line.line.flow import Flow
from marble_line.line.messages import Alarm, BeltState, Question
from marble_line.line.slab import Place, Slab

MOST_SLABS_ON_A_BELT = 500


class Refused(MarbleLineError):
    """A request that cannot be carried out now. The message says what to do first."""


def alarms(flow: Flow) -> list[Alarm]:
    found = [
        Trouble.SLAB_UNACCOUNTED.alarm(f"{slab.slab_id}: {why}")
        for slab, why in flow.unaccounted.items()
    ]
    if flow.bays_unchecked:
        found.append(Trouble.BAYS_UNCHECKED.alarm("the record is new, and knows of no pallets"))
    if flow.lost:
        found.append(Trouble.TRACKING_LOST.alarm(flow.lost))
    if flow.refusal:
        found.append(Trouble.PICK_REFUSED.alarm(flow.refusal))
    if pallet := flow.in_the_way:
        text = f"the next slab has no room until {pallet.pallet_id} ({pallet.destination}) goes"
        found.append(Trouble.PALLET_NEEDED.alarm(text, f"bay {pallet.bay}"))
    return found


def questions(flow: Flow) -> list[Question]:
    """In the order in which they must be answered."""
    asked = [
        Question(
            "slab_found",
            slab.slab_id,
            f"Where is {slab.slab_id}? If it arrived, it is slab {slot.number} in bay {slot.bay}.",
            choices=("placed", "removed"),
            expected=slot.number,
            bay=slot.bay,
        )
        for slab in flow.unaccounted
        if (slot := slab.slot)
    ]
    if flow.bays_unchecked:
        text = "Does every bay hold an empty pallet?"
        asked.append(Question("bays_empty", "", text, ("yes",)))
    if flow.lost and flow.picking is None:
        text = "How many slabs came off the belt? Count any that were taken off earlier."
        asked.append(Question("belt_cleared", "", text, expected=len(flow.tracker.slabs)))
    if pallet := flow.in_the_way:
        text = f"Is there an empty pallet in bay {pallet.bay}?"
        asked.append(Question("pallet_swapped", pallet.pallet_id, text, ("yes",), bay=pallet.bay))
    return asked


def bays_empty(flow: Flow, answer: str) -> None:
    if answer.casefold() not in ("", "yes"):
        raise Refused("put an empty pallet in every bay, then answer 'yes'")
    flow.bays_unchecked = False


def slab_found(flow: Flow, slab_id: str, where: str) -> None:
    slab = next((each for each in flow.unaccounted if each.slab_id == slab_id), None)
    if slab is None:
        raise Refused(f"the line is not looking for '{slab_id}'")
    if where == "placed":
        flow.stack(slab)
    elif where == "removed":
        flow.finish(slab, Place.REMOVED)
    else:
        raise Refused("answer 'placed' or 'removed'")
    del flow.unaccounted[slab]


def belt_cleared(flow: Flow, count: str, belt: BeltState | None) -> None:
    """The operator's count wins over the photo-eyes', which are what failed."""
    if not (count.isdecimal() and len(count) < 9 and int(count) <= MOST_SLABS_ON_A_BELT):
        raise Refused(f"say how many slabs were taken off, from 0 to {MOST_SLABS_ON_A_BELT}")
    if flow.picking or flow.unaccounted:
        raise Refused("first settle the slab that the palletizer was placing")
    if belt is None:
        raise Refused("the photo-eyes cannot be read, so the belt cannot be seen to be clear")
    if True in belt.blocked:
        raise Refused(f"photo-eye {belt.blocked.index(True) + 1} is still blocked")

    def evidence(slab: Slab) -> tuple[bool, bool, bool]:
        return bool(slab.photographed), slab.confirmed, bool(slab.length)

    tracked = sorted(flow.tracker.slabs, key=evidence, reverse=True)
    unseen = [flow.new_slab() for _ in range(int(count) - len(tracked))]
    for rank, slab in enumerate(tracked + unseen):
        flow.finish(slab, Place.REMOVED if rank < int(count) else Place.VOID)
    flow.tracker.restart()
    flow.lost, flow.in_the_way = "", None


def pallet_swapped(flow: Flow, pallet_id: str, line_at_rest: bool) -> None:
    pallet = flow.yard.with_id(pallet_id)
    if pallet is None:
        raise Refused(f"pallet '{pallet_id}' is in no bay")
    heading = [slab for slab in (flow.picking, *flow.unaccounted) if slab and slab.slot]
    if any(slab.slot and slab.slot.bay == pallet.bay for slab in heading):
        raise Refused("first settle the slab that is on its way to this pallet")
    if not line_at_rest and flow.yard.fill(pallet) < 1:
        raise Refused("the palletizer is still using this pallet; hold the line first")
    pallet.closed = flow.wall
    del flow.yard.bays[pallet.bay]
    flow.journal.note(pallet)
    flow.in_the_way = None
