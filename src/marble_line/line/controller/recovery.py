"""What the line asks when only a person can know, and what it does with the answers."""

from collections import Counter

from marble_line.common.errors import MarbleLineError
from marble_line.line.controller.gate_outlet import GateOutlet
from marble_line.line.controller.machine.alarms import AlarmType
from marble_line.line.controller.outlet import Outlet
from marble_line.line.controller.pallets import Pallet
from marble_line.line.controller.sequencer import SlabSequencer
from marble_line.line.jobs import Job, in_known_spelling
from marble_line.line.messages import Alarm, BeltState, Question
from marble_line.line.slab import Slab, Slot

MOST_SLABS_ON_A_BELT = 500

#: The answer that keeps a pallet open when it leaves its bay.
SET_ASIDE = "aside"


class RequestRefused(MarbleLineError):
    """A request that cannot be carried out now. The message says what to do first."""


def alarms(sequencer: SlabSequencer) -> list[Alarm]:
    """The alarms that wait for the operator to answer a question, or to put something right."""
    found = [
        AlarmType.SLAB_UNACCOUNTED.alarm(f"{slab.slab_id}: {why}", _station_of(sequencer, slab))
        for slab, why in sequencer.unaccounted.items()
    ]
    if sequencer.bays_unchecked:
        found.append(AlarmType.BAYS_UNCHECKED.alarm("the record is new, and knows of no pallets"))
    found += sequencer.product_check.alarms()
    if sequencer.tracking_lost:
        found.append(AlarmType.TRACKING_LOST.alarm(sequencer.tracking_lost))
    return found + sequencer.dispatcher.alarms()


def _station_of(sequencer: SlabSequencer, slab: Slab) -> str:
    robots = sequencer.dispatcher.robots
    return next((each.station for each in robots if slab.slot and slab.slot.bay in each.bays), "")


def questions(sequencer: SlabSequencer, job: Job) -> list[Question]:
    """What the operator must tell the line, in the order in which it must be answered."""
    dispatcher = sequencer.dispatcher
    asked = [_where_is(slab, slab.slot) for slab in sequencer.unaccounted if slab.slot]
    if sequencer.bays_unchecked:
        text = "Does every bay hold an empty pallet?"
        asked.append(Question("bays_empty", "", text, ("yes",)))
    if sequencer.tracking_lost and not sequencer.picking:
        text = _how_many(sequencer, job)
        asked.append(Question("belt_cleared", "", text, expected=len(sequencer.tracker.slabs)))
    due = [] if sequencer.tracking_lost else dispatcher.pallets_due()
    for pallet in dict.fromkeys(filter(None, [dispatcher.pallet_to_swap, *due])):
        text = f"Is there an empty pallet in bay {pallet.bay}?"
        choices = ("yes", SET_ASIDE) if sequencer.pallet_bays.fill(pallet) < 1 else ("yes",)
        asked.append(Question("pallet_swapped", pallet.pallet_id, text, choices, bay=pallet.bay))
    for outlet in dispatcher.outlets:
        if outlet.fault and sequencer.producing:
            text = f"Is {outlet.name} put right, and is everybody clear of it?"
            asked.append(Question("outlet_resume", outlet.name, text, ("yes",)))
    return asked


def _where_is(slab: Slab, slot: Slot) -> Question:
    there = f"If it arrived, it is slab {slot.number} in bay {slot.bay}."
    text, choices = f"Where is {slab.slab_id}? {there}", ["placed", "removed"]
    if not slab.identified:
        text = f"What was picked as {slab.slab_id} may be another slab, so take it away. {there}"
        choices.remove("placed")
    return Question("slab_found", slab.slab_id, text, tuple(choices), slot.number, slot.bay)


def _how_many(sequencer: SlabSequencer, job: Job) -> str:
    text = "How many slabs came off the belt? Count any that were taken off earlier."
    if gates := sequencer.dispatcher.gates:
        kept = (f"{gate.pallet.count if gate.pallet else 0} at {gate.name}" for gate in gates)
        text += f" Leave only the first slabs of each lane, and count the rest: {', '.join(kept)}."
    earlier = (slab.job.title for slab in sequencer.tracker.slabs)
    for title, count in Counter(each for each in earlier if each != job.title).items():
        text += f" {count} of them are of {title}: do not feed those under this job."
    return text


def find_outlet(sequencer: SlabSequencer, name: str) -> Outlet:
    """The outlet of a name such as `robot 2`."""
    outlets = {outlet.name: outlet for outlet in sequencer.dispatcher.outlets}
    return outlets[in_known_spelling(" ".join(name.replace("_", " ").split()), outlets, "outlet")]


def bays_empty(sequencer: SlabSequencer, answer: str) -> None:
    """Take the answer to whether every bay holds an empty pallet."""
    if answer.casefold() not in ("", "yes"):
        raise RequestRefused("put an empty pallet in every bay, then answer 'yes'")
    sequencer.confirm_bays_empty()


def slab_found(sequencer: SlabSequencer, slab_id: str, where: str) -> None:
    """Take the answer to where a slab is after its placement failed: `placed` or `removed`."""
    slab = next((each for each in sequencer.unaccounted if each.slab_id == slab_id), None)
    if slab is None:
        raise RequestRefused(f"the line is not looking for '{slab_id}'")
    if where not in ("placed", "removed"):
        raise RequestRefused("answer 'placed' or 'removed'")
    if where == "placed" and not slab.identified:
        raise RequestRefused("it may be another slab; take it away, then answer 'removed'")
    sequencer.account_for(slab, placed=where == "placed")


def belt_cleared(sequencer: SlabSequencer, count: str, belt: BeltState | None) -> None:
    """Take the count of slabs that were taken off the belt.

    The operator's count wins over the photo-eyes', which are what failed.
    """
    if not (count.isdecimal() and len(count) < 9 and int(count) <= MOST_SLABS_ON_A_BELT):
        raise RequestRefused(f"say how many slabs were taken off, from 0 to {MOST_SLABS_ON_A_BELT}")
    if sequencer.picking or sequencer.unaccounted:
        raise RequestRefused("first settle the slab that the palletizer was placing")
    if belt is None:
        raise RequestRefused(
            "the photo-eyes cannot be read, so the belt cannot be seen to be clear"
        )
    if True in belt.blocked:
        raise RequestRefused(f"photo-eye {belt.blocked.index(True) + 1} is still blocked")
    sequencer.clear_belt(int(count))


def require_within_reach(sequencer: SlabSequencer, pallet: Pallet, left_alone: bool) -> None:
    """Raise `RequestRefused` if an outlet may be at work on a pallet that a person changes.

    `left_alone` says that it will begin no placement there.
    """
    if sequencer.pallet_bays.with_id(pallet.pallet_id) is None:
        return
    dispatcher = sequencer.dispatcher
    outlet = dispatcher.outlet_of(pallet.bay)
    lane = outlet if isinstance(outlet, GateOutlet) else None
    if lane and sequencer.tracking_lost:
        raise RequestRefused("first clear the belt and the lanes")
    heading = [slab.slot for slab in (*sequencer.in_outlets, *sequencer.unaccounted) if slab.slot]
    if (lane and lane.slabs) or any(slot.bay == pallet.bay for slot in heading):
        raise RequestRefused(f"first settle the slab that is on its way to {pallet.pallet_id}")
    if left_alone or (outlet and outlet.state == "paused") or pallet in dispatcher.pallets_due():
        return
    if outlet and len(dispatcher.outlets) > 1:
        raise RequestRefused(f"{outlet.name} is using {pallet.pallet_id}; pause it first")
    raise RequestRefused(f"the palletizer is using {pallet.pallet_id}; hold the line first")
