"""Moving, scrapping and correcting slabs that have been stacked."""

from dataclasses import replace

from marble_line.devices.protocols import Spot
from marble_line.line.controller.conveyor import ConveyorController
from marble_line.line.controller.journal import Correction, Event, Move
from marble_line.line.controller.pallets import Pallet, mismatch
from marble_line.line.controller.recovery import RequestRefused, require_within_reach
from marble_line.line.controller.routing import route_by_hand
from marble_line.line.jobs import in_known_spelling
from marble_line.line.labels import id_in
from marble_line.line.messages import Reply, Request
from marble_line.line.operations.pallet_handling import find_pallet
from marble_line.line.patterns import place_on_pallet
from marble_line.line.settings import REVIEW
from marble_line.line.slab import Place, Slab

#: In place of a pallet's ID: an empty pallet outside the bays.
NEW_PALLET = "new"


def review(line: ConveyorController, request: Request) -> Reply:
    """Take a person's grade for a slab, print its new label, and say where it belongs."""
    slab = find_slab(line, request.subject)
    if not (request.value and request.who.strip()):
        raise RequestRefused("a review needs a grade and the name of who gives it")
    if _why_immovable(line, slab):
        return Reply(True)
    slab.verdict = request.value
    advice = _advice(line, slab)
    if advice.subject or not slab.format:
        print_label(line, slab)
    return advice


def print_label(line: ConveyorController, slab: Slab) -> None:
    """Have the desk printer print a label with the slab's present grade."""
    label = slab.make_label(line.clock.wall)
    line.desk_labels.print_for_slab(slab.slab_id, label)


def where(line: ConveyorController, request: Request) -> Reply:
    """Say where a slab belongs. The reply's subject is the pallet, if the slab has to move."""
    return _advice(line, _movable_slab(line, request.subject))


def _advice(line: ConveyorController, slab: Slab) -> Reply:
    source, slab = _pallet_under(line, slab), as_now_graded(slab)
    if slab.destination == REVIEW:
        return Reply(True, f"{slab.slab_id} needs a person's grade first")
    if slab.format is None:
        return Reply(True, f"the size of {slab.slab_id} is not known; correct it first")
    if not mismatch(source, slab):
        return Reply(True, f"{slab.slab_id} stays on {source.pallet_id}")
    bays = line.sequencer.pallet_bays
    # Pallets outside the bays come first, since the line need not stop for them.
    candidates = [*line.record.pallets_set_aside(), *bays.bays.values()]
    suited = (each for each in candidates if not mismatch(each, slab) and bays.fill(each) < 1)
    target = next(suited, None)
    named = _name_of(target) if target else f"a new pallet for {slab.destination}"
    number = target.count + 1 if target else 1
    spot = place_on_pallet(slab.format, number, slab.thickness, line.settings.pallets)
    text = f"put {slab.slab_id} on {named} as number {number}, {_in_words(spot, slab)}"
    text += "".join(f"; {each}" for each in _restacking(source, slab))
    if not line.at_rest and "open" in (source.state, target and target.state):
        text = f"hold the line first, and ask again; as things stand, {text}"
    return Reply(True, text, target.pallet_id if target else NEW_PALLET, spot)


def _name_of(pallet: Pallet) -> str:
    return f"{pallet.pallet_id} ({'set aside' if pallet.aside else f'bay {pallet.bay}'})"


def _in_words(spot: Spot, slab: Slab) -> str:
    """Where on a pallet, for somebody who looks the way that the belt runs."""
    axes = ((spot.x, "forward", "back"), (spot.y, "left", "right"))
    ways = [
        f"{abs(m) * 100:.0f} cm {up if m > 0 else down}" for m, up, down in axes if abs(m) > 5e-3
    ]
    centre = f"{' and '.join(ways)} of the centre" if ways else "at the centre"
    layer = round(spot.z / slab.thickness)
    return f"in layer {layer}, {centre}" + ", crosswise" * bool(spot.yaw)


def _restacking(source: Pallet, slab: Slab) -> list[str]:
    assert slab.slot
    if source.destination == REVIEW or slab.slot.number == source.count:
        return []
    return [f"fill its place on {source.pallet_id} with the last slab there, number {source.count}"]


def as_now_graded(slab: Slab) -> Slab:
    """A copy of a stacked slab, bound for the pallet that its present grade and size call for."""
    return replace(slab, decision=route_by_hand(slab))


def move(line: ConveyorController, request: Request) -> Reply:
    """Record that a person has put a slab on another pallet, as its next slab."""
    slab = _movable_slab(line, request.subject)
    source, slab, bays = _pallet_under(line, slab), as_now_graded(slab), line.sequencer.pallet_bays
    is_new = request.value.casefold() == NEW_PALLET
    target = None if is_new else find_pallet(line, request.value)
    if slab.destination == REVIEW and (is_new or (target and target.destination != REVIEW)):
        raise RequestRefused(f"{slab.slab_id} needs a person's grade first")
    if slab.format is None and slab.destination != REVIEW:
        raise RequestRefused(f"the size of {slab.slab_id} is not known; correct it first")
    if target:
        _require_room_for(line, slab, source, target)
    require_within_reach(line.sequencer, source, line.at_rest)

    target = target or bays.open_pallet_by_hand(slab, line.clock.wall)
    bays.add_slab(target, slab, _mass(slab, target))
    _take_off(line, slab, source, request, target)
    line.journal.add(target)
    if target.closed or is_new:
        line.desk_labels.print_for_pallet(target.pallet_id)
    text = f"{slab.slab_id} is number {target.count} on {_name_of(target)}"
    return Reply(True, text, target.pallet_id)


def _require_room_for(line: ConveyorController, slab: Slab, source: Pallet, target: Pallet) -> None:
    if target.pallet_id == source.pallet_id:
        raise RequestRefused(f"{slab.slab_id} is on {source.pallet_id} already")
    if target.delivery:
        raise RequestRefused(f"{target.pallet_id} has been shipped, with {target.delivery}")
    if cause := mismatch(target, slab):
        raise RequestRefused(f"{slab.slab_id} does not belong on {target.pallet_id}, which {cause}")
    if line.sequencer.pallet_bays.fill(target) >= 1:
        raise RequestRefused(f"{target.pallet_id} is full")
    require_within_reach(line.sequencer, target, line.at_rest)


def scrap(line: ConveyorController, request: Request) -> Reply:
    """Record that a person has taken a slab off its pallet for good. The value is the reason."""
    slab = _movable_slab(line, request.subject)
    source = _pallet_under(line, slab)
    require_within_reach(line.sequencer, source, line.at_rest)
    text = "; ".join([f"{slab.slab_id} is scrapped", *_restacking(source, slab)])
    _take_off(line, slab, source, request, None)
    return Reply(True, text)


def _take_off(
    line: ConveyorController, slab: Slab, source: Pallet, request: Request, target: Pallet | None
) -> None:
    """Close the gap too: on a pile those above come down, and elsewhere the last slab fills it."""
    assert slab.slot
    now, gap, who = line.clock.wall, slab.slot.number, request.who
    onto = (target.pallet_id, target.count) if target else None
    line.journal.add(Move(now, slab.slab_id, (source.pallet_id, gap), onto, who))
    above = line.record.slabs_on(source.pallet_id)[gap:]
    for number, other in enumerate(above if source.destination == REVIEW else above[-1:], gap):
        assert other.slot
        before = (source.pallet_id, other.slot.number)
        line.journal.add(Move(now, other.slab_id, before, (source.pallet_id, number), who))
    line.sequencer.pallet_bays.remove_slab(source, _mass(slab, source))
    line.journal.add(source)
    if source.closed and source.count and source.destination != REVIEW:
        line.desk_labels.print_for_pallet(source.pallet_id)


def _mass(slab: Slab, pallet: Pallet) -> float:
    """As it counts on that pallet, whatever has been corrected since it was put there."""
    slab = replace(slab, job=pallet.job, format=pallet.format or slab.format)
    return slab.mass


def correct_format(line: ConveyorController, request: Request) -> Reply:
    """Record the format that a person has found a slab to have."""
    slab = _movable_slab(line, request.subject)
    formats = {size.name: size for size in slab.job.product.slabs.formats}
    before = slab.format.name if slab.format else "no known format"
    slab.format = formats[in_known_spelling(request.value, formats, "format")]
    return _corrected(line, slab, before, request)


def correct_job(line: ConveyorController, request: Request) -> Reply:
    """Record that a slab belongs to another job than the one that it ran under."""
    slab = _movable_slab(line, request.subject)
    if not (job := line.record.job(request.value.upper())):
        raise RequestRefused(f"no job '{request.value}' is on record")
    before, same_stone, slab.job = slab.job.title, job.lineage == slab.job.lineage, job
    if not (same_stone or slab.verdict or slab.destination == REVIEW):
        raise RequestRefused(f"another stone's model graded {slab.slab_id}; review it first")
    if slab.format not in job.product.slabs.formats:
        slab.format = None
    return _corrected(line, slab, before, request)


def _corrected(line: ConveyorController, slab: Slab, before: str, request: Request) -> Reply:
    line.journal.add(
        Correction(slab.slab_id, slab.job.job_id, slab.format),
        Event(line.clock.wall, "was", slab.slab_id, before, request.who),
    )
    return _advice(line, slab)


def find_slab(line: ConveyorController, code: str) -> Slab:
    """The slab of this ID or barcode, as the record has it."""
    if not (slab := line.record.slab(id_in(code))):
        raise RequestRefused(f"no slab '{code}' is on record")
    return slab


def _movable_slab(line: ConveyorController, code: str) -> Slab:
    slab = find_slab(line, code)
    if cause := _why_immovable(line, slab):
        raise RequestRefused(f"{slab.slab_id} {cause}")
    return slab


def _why_immovable(line: ConveyorController, slab: Slab) -> str:
    if slab.scrapped:
        return "has been scrapped"
    if slab.place is Place.ON_LINE:
        return "is still on the line"
    if slab.slot is None:
        return "was never stacked"
    delivery = _pallet_under(line, slab).delivery
    return delivery and f"has been shipped, with {delivery}"


def _pallet_under(line: ConveyorController, slab: Slab) -> Pallet:
    assert slab.slot
    return find_pallet(line, slab.slot.pallet_id)
