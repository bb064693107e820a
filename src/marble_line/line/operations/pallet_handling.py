"""A pallet's life in the factory: set aside, put back, closed, and put in stock."""

from marble_line.line.controller.conveyor import ConveyorController
from marble_line.line.controller.gate_outlet import GateOutlet
from marble_line.line.controller.pallets import Pallet
from marble_line.line.controller.recovery import SET_ASIDE, RequestRefused, require_within_reach
from marble_line.line.labels import id_in
from marble_line.line.messages import Reply, Request
from marble_line.line.settings import REVIEW


def find_pallet(line: ConveyorController, code: str) -> Pallet:
    """The pallet of this ID or barcode: the controller's own if it is in a bay."""
    pallet_id = id_in(code)
    if pallet := line.sequencer.pallet_bays.with_id(pallet_id) or line.record.pallet(pallet_id):
        return pallet
    raise RequestRefused(f"no pallet '{code}' is on record")


def swapped(line: ConveyorController, request: Request) -> Reply:
    """Take the operator's word that a pallet has left its bay, and an empty one stands there."""
    bays, answer = line.sequencer.pallet_bays, request.value.casefold()
    if not (pallet := bays.with_id(id_in(request.subject))):
        raise RequestRefused(f"pallet '{request.subject}' is in no bay")
    if answer not in ("", "yes", SET_ASIDE):
        raise RequestRefused(f"answer 'yes' to close the pallet, or '{SET_ASIDE}' to keep it open")
    require_within_reach(line.sequencer, pallet, line.at_rest or bays.fill(pallet) >= 1)
    line.sequencer.take_out(pallet)
    if answer != SET_ASIDE:
        return _close(line, pallet)
    pallet.aside = line.clock.wall
    line.desk_labels.print_for_pallet(pallet.pallet_id)
    return Reply(True, f"{pallet.pallet_id} is set aside; scan its label to put it back")


def put_back(line: ConveyorController, request: Request) -> Reply:
    """Record that a pallet which was set aside stands in the bay whose number is the value."""
    pallet, bays = _set_aside(line, request.subject), line.sequencer.pallet_bays
    count = len(line.settings.pallets.bays)
    if request.value not in map(str, range(1, count + 1)):
        raise RequestRefused(f"say in which bay it stands, from 1 to {count}")
    if other := bays.bays.get(bay := int(request.value)):
        raise RequestRefused(f"bay {bay} holds {other.pallet_id}; set that aside first")
    outlet = line.sequencer.dispatcher.outlet_of(bay)
    if outlet and bay == outlet.bays.review and pallet.destination != REVIEW:
        raise RequestRefused(f"bay {bay} is kept for review")
    if isinstance(outlet, GateOutlet):
        if line.sequencer.tracking_lost:
            raise RequestRefused("first clear the belt and the lanes")
        if not outlet.is_meant_for(pallet.destination):
            raise RequestRefused(f"the lane of {outlet.name} does not take {pallet.destination}")
    if not line.at_rest:
        raise RequestRefused("hold the line first")
    if bays.fill(pallet) >= 1:
        raise RequestRefused(f"{pallet.pallet_id} can take no more slabs; close it instead")
    line.sequencer.put_back(pallet, bay)
    return Reply(True, f"{pallet.pallet_id} is in bay {bay}, with {pallet.count} slabs")


def close(line: ConveyorController, request: Request) -> Reply:
    """Close a pallet that was set aside."""
    return _close(line, _set_aside(line, request.subject))


def _close(line: ConveyorController, pallet: Pallet) -> Reply:
    pallet.closed, pallet.aside = line.clock.wall, 0.0
    line.journal.add(pallet)
    if pallet.count:
        line.desk_labels.print_for_pallet(pallet.pallet_id, then_in_stock=True)
    return Reply(True, f"{pallet.pallet_id} is closed")


def _set_aside(line: ConveyorController, code: str) -> Pallet:
    pallet = find_pallet(line, code)
    if not pallet.aside:
        raise RequestRefused(f"{pallet.pallet_id} is not set aside: it is {pallet.state}")
    return pallet


def stocked(line: ConveyorController, request: Request) -> Reply:
    """Put a closed pallet in stock without waiting for its label."""
    pallet = find_pallet(line, request.subject)
    if pallet.destination == REVIEW:
        raise RequestRefused("a review pallet is no stock; review its slabs and move them")
    if pallet.state != "closed":
        raise RequestRefused(f"{pallet.pallet_id} is {pallet.state}")
    pallet.stocked = line.clock.wall
    line.journal.add(pallet)
    return Reply(True, f"{pallet.pallet_id} is in stock")


def returned(line: ConveyorController, request: Request) -> Reply:
    """Take a pallet off its delivery and put it back in stock."""
    pallet = find_pallet(line, request.subject)
    if not (delivery := pallet.delivery):
        raise RequestRefused(f"{pallet.pallet_id} has not been shipped")
    pallet.delivery, pallet.stocked = "", line.clock.wall
    line.journal.add(pallet)
    return Reply(True, f"{pallet.pallet_id} is taken off {delivery}, and is in stock again")
