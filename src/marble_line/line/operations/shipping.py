"""Putting pallets on a delivery. It needs only the record, so it also works with the line off."""

from marble_line.line.controller.journal import Delivery, Entry, Event, Record
from marble_line.line.controller.pallets import Pallet, mismatch
from marble_line.line.controller.recovery import RequestRefused
from marble_line.line.jobs import tidy_name
from marble_line.line.labels import id_in
from marble_line.line.messages import Request
from marble_line.line.operations.slab_moves import as_now_graded
from marble_line.line.settings import REVIEW


def ship(record: Record, request: Request, now: float) -> list[Entry]:
    """What to write for a delivery. Raises `RequestRefused` unless every pallet can go.

    The request's subject names the delivery, its value the customer, and its items the pallets.
    """
    name = record.spelling("delivery", tidy_name(request.subject, "delivery"))
    if not (name and request.items):
        raise RequestRefused("name the delivery, and at least one pallet")
    customer, earlier = tidy_name(request.value, "customer"), record.delivery(name)
    if (
        earlier
        and earlier.customer
        and customer.casefold() not in ("", earlier.customer.casefold())
    ):
        raise RequestRefused(f"delivery {name} is for {earlier.customer}; give this another name")
    codes = dict.fromkeys(map(id_in, request.items))  # a label may well be scanned twice
    pallets = [_ready_to_ship(record, code) for code in codes]
    delivery = earlier or Delivery(name, customer, now)
    entries: list[Entry] = [Delivery(name, delivery.customer or customer, delivery.shipped)]
    for pallet in pallets:
        pallet.delivery = name
        entries += [pallet, Event(now, "shipped", pallet.pallet_id, name, request.who)]
    return entries


def _ready_to_ship(record: Record, pallet_id: str) -> Pallet:
    if not (pallet := record.pallet(pallet_id)):
        raise RequestRefused(f"no pallet '{pallet_id}' is on record")
    if pallet.delivery:
        raise RequestRefused(f"{pallet_id} has been shipped already, with {pallet.delivery}")
    if pallet.destination == REVIEW:
        raise RequestRefused(f"{pallet_id} is a review pallet; review its slabs and move them")
    if not pallet.closed:
        raise RequestRefused(f"{pallet_id} is still open; close it first")
    if not pallet.count:
        raise RequestRefused(f"{pallet_id} is empty")
    for slab in record.slabs_on(pallet_id):
        if slab.corrected and (cause := mismatch(pallet, as_now_graded(slab))):
            raise RequestRefused(f"first move {slab.slab_id} off {pallet_id}, which {cause}")
    return pallet
