"""The pallets in their bays: what each may hold, and where the next slab goes."""

import json
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache, partial

from marble_line.devices.protocols import Obstacle
from marble_line.line.jobs import Job
from marble_line.line.patterns import capacity, spot_in_bay
from marble_line.line.settings import REVIEW, Format, PalletSettings
from marble_line.line.slab import Slab, Slot
from marble_line.vision.inspection.shade import delta_e

NO_BAY = 0  # of a pallet that was begun by hand
RECENT_SLABS = 300  # by which the line judges how busy a destination is

#: A product's name, a destination and a format.
Kind = tuple[str, str, Format | None]


@dataclass(frozen=True)
class BayGroup:
    """The numbers of the bays that one outlet serves."""

    review: int  # the one that is kept for review, or `NO_BAY`
    others: tuple[int, ...]  # the nearest first

    def __iter__(self) -> Iterator[int]:
        return iter((self.review, *self.others) if self.review else self.others)


@dataclass(eq=False)
class Pallet:
    """A pallet that has been given to one destination of one job.

    `mass` is in kg, and times are wall times, or zero for what has not happened.
    """

    pallet_id: str
    bay: int  # in which it stands, or last stood
    destination: str
    format: Format | None  # None on a review pallet, which is one pile of any sizes
    pattern: str  # the settings that its stack was begun under
    opened: float
    job: Job
    lineage: str = ""  # of the model that graded its first slab
    lab: tuple[float, ...] = ()  # of its first slab
    count: int = 0
    mass: float = 0.0
    aside: float = 0.0  # since when it has stood outside the bays, still open
    closed: float = 0.0
    stocked: float = 0.0
    delivery: str = ""

    @property
    def state(self) -> str:
        """How far it has come: `open`, `set aside`, `closed`, `in stock` or `shipped`."""
        if self.closed:
            return "shipped" if self.delivery else "in stock" if self.stocked else "closed"
        return "set aside" if self.aside else "open"


def job_mismatch(pallet: Pallet, slab: Slab) -> str:
    """How a pallet's product, order or block differs from a slab's, or "" if they may share it."""
    theirs, own = pallet.job, slab.job
    if theirs.product_name != own.product_name:
        return f"holds the product {theirs.product_name}, not {own.product_name}"
    if theirs.order != own.order:
        return f"holds the order {theirs.order or '(none)'}, not {own.order or '(none)'}"
    if theirs.block != own.block and not (theirs.product.mix_blocks and own.product.mix_blocks):
        return f"holds the block {theirs.block or '(none)'}, not {own.block or '(none)'}"
    if theirs.product.slabs.thickness != own.product.slabs.thickness:
        return "holds slabs of another thickness"
    # A record from before there were jobs knows only the digests of its models.
    related = {pallet.lineage, theirs.model_digest} & ({own.lineage, slab.model} - {""})
    if pallet.destination != REVIEW and not related and (own.lineage or slab.model):
        return "holds slabs that an unrelated model graded"
    return ""


def mismatch(pallet: Pallet, slab: Slab) -> str:
    """Why a slab may not go on a pallet, as in `holds ..., not ...`, or "" if it may."""
    if cause := job_mismatch(pallet, slab):
        return cause
    if slab.decision is None or slab.destination != pallet.destination:
        return f"holds the grade {pallet.destination}, not {slab.destination}"
    if pallet.format is None:
        return ""
    if pallet.format != slab.format:
        own = slab.format.name if slab.format else "an unknown one"
        return f"holds the format {pallet.format.name}, not {own}"
    spread, lab = slab.decision.uniform, slab.grade.lab if slab.grade else ()
    if spread and not (lab and pallet.lab and delta_e(lab, pallet.lab) <= spread):
        return "holds another shade"
    return ""


class PalletBays:
    """The pallet in each bay, by the bay's number from 1.

    A bay with no `Pallet` holds an empty one.
    """

    def __init__(
        self,
        settings: PalletSettings,
        pallets: Iterable[Pallet],
        new_id: Callable[[], str],
    ) -> None:
        self._recent: deque[Kind] = deque(maxlen=RECENT_SLABS)
        self.bays = {pallet.bay: pallet for pallet in pallets}
        self._settings = settings
        self._new_id = new_id
        self._geometry = cache(self._work_out_geometry)
        self._capacity = cache(partial(capacity, limits=settings))

    def _work_out_geometry(self, bay: int, thickness: float) -> str:
        limits = self._settings
        shape = (limits.length, limits.width, limits.deck, limits.gap, limits.turn)
        return json.dumps([limits.bays[bay - 1 : bay], *shape, thickness])

    def capacity(self, pallet: Pallet) -> int:
        """How many slabs a pallet takes.

        A stack begun under other settings counts as full, since more slabs would not lie square on
        it.
        """
        slabs = pallet.job.product.slabs
        geometry = self._geometry(pallet.bay, slabs.thickness)
        if pallet.state == "open":
            same = pallet.pattern == geometry
        else:  # where its bay was no longer matters
            same = json.loads(pallet.pattern)[1:] == json.loads(geometry)[1:]
        return self._capacity(pallet.format, slabs) if same else pallet.count

    def fill(self, pallet: Pallet) -> float:
        """How full a pallet is, from 0 to 1."""
        room = self.capacity(pallet)
        return pallet.count / room if room else 1.0

    def with_id(self, pallet_id: str) -> Pallet | None:
        """The pallet of this ID, if it is in a bay."""
        return next((each for each in self.bays.values() if each.pallet_id == pallet_id), None)

    def pallets_in(self, group: Iterable[int]) -> list[Pallet]:
        """The pallets that have been begun in these bays."""
        return [self.bays[bay] for bay in group if bay in self.bays]

    def pallet_for(self, slab: Slab, group: Iterable[int]) -> Pallet | None:
        """A pallet already begun in one of these bays that suits the slab and has room."""
        destination = slab.destination
        for pallet in self.pallets_in(group):
            named = pallet.destination == destination
            if named and not mismatch(pallet, slab) and self.fill(pallet) < 1:
                return pallet
        return None

    def free_bays(self, slab: Slab, group: BayGroup) -> list[int]:
        """The bays whose empty pallet could be given to slabs like this one, the nearest first.

        A review pallet takes another bay than its own only while that holds another job's.
        """
        allowed = group.others
        if slab.destination == REVIEW:
            pile = self.bays.get(group.review)
            allowed = allowed if pile and job_mismatch(pile, slab) else (group.review,)
        return [bay for bay in allowed if bay and bay not in self.bays]

    def open_pallet(self, slab: Slab, group: BayGroup, now: float) -> Pallet | None:
        """Give an empty pallet to slabs like this one, if any bay of the group has one.

        It is the nearest, except that one is kept for each busier kind of slab that lacks a pallet.
        """
        if not (free := self.free_bays(slab, group)):
            return None
        bay = free[min(self._busier_kinds(slab, group), len(free) - 1)]
        self.bays[bay] = self._new_pallet(slab, bay, now)
        return self.bays[bay]

    def _busier_kinds(self, slab: Slab, group: BayGroup) -> int:
        """How many kinds of this product came more often of late, and have no pallet with room."""
        counts, product = Counter(self._recent), slab.job.product_name
        own = counts[product, slab.destination, slab.format]
        served = {
            (product, pallet.destination, pallet.format)
            for pallet in self.pallets_in(group)
            if not job_mismatch(pallet, slab) and self.fill(pallet) < 1
        }
        return sum(
            kind[0] == product and kind not in served and counts[kind] > own for kind in counts
        )

    def open_pallet_by_hand(self, slab: Slab, now: float) -> Pallet:
        """Give an empty pallet outside the bays to slabs like this one."""
        pallet = self._new_pallet(slab, NO_BAY, now)
        pallet.aside = now
        return pallet

    def _new_pallet(self, slab: Slab, bay: int, now: float) -> Pallet:
        return Pallet(
            self._new_id(),
            bay,
            slab.destination,
            None if slab.destination == REVIEW else slab.format,
            self._geometry(bay, slab.job.product.slabs.thickness),
            now,
            slab.job,
            slab.job.lineage or slab.model,
            slab.grade.lab if slab.grade else (),
        )

    def add_slab(self, pallet: Pallet, slab: Slab, mass: float) -> None:
        """Count one more slab, of `mass` kilograms, on a pallet."""
        pallet.lineage = slab.job.lineage or pallet.lineage
        pallet.count += 1
        if pallet.format:
            self._recent.append((pallet.job.product_name, pallet.destination, pallet.format))
        pallet.mass += mass

    def remove_slab(self, pallet: Pallet, mass: float) -> None:
        """Count one slab fewer, of `mass` kilograms, on a pallet."""
        pallet.count -= 1
        pallet.mass = max(0.0, pallet.mass - mass) if pallet.count else 0.0

    def take_out(self, pallet: Pallet) -> None:
        """Note that a pallet has left its bay, and an empty one stands there."""
        del self.bays[pallet.bay]

    def put_back(self, pallet: Pallet, bay: int) -> None:
        """Note that a pallet which was set aside stands in a bay that held an empty one."""
        pallet.bay, pallet.aside = bay, 0.0
        pallet.pattern = self._geometry(bay, pallet.job.product.slabs.thickness)
        self.bays[bay] = pallet

    def to_swap(self, slab: Slab, group: Iterable[int]) -> Pallet | None:
        """The pallet in these bays whose going would best make room for a slab."""
        return max(
            self.pallets_in(group),
            key=lambda each: (bool(job_mismatch(each, slab)), self.fill(each)),
            default=None,
        )

    def stacks(self, group: BayGroup) -> list[Obstacle]:
        """The pallet in each bay with its slabs. One of unknown shape counts as the tallest."""
        limits, found = self._settings, []
        for bay in group:
            x, y = limits.bays[bay - 1]
            top = limits.deck
            if (pallet := self.bays.get(bay)) and pallet.count:
                thickness = pallet.job.product.slabs.thickness
                top += limits.max_height
                if pallet.pattern == self._geometry(bay, thickness):
                    top = spot_in_bay(bay, pallet.format, pallet.count, thickness, limits).z
            found.append(Obstacle(x, y, limits.length, limits.width, top))
        return found

    def next_slot(self, pallet: Pallet) -> Slot:
        """Where the next slab goes on a pallet."""
        number, slabs = pallet.count + 1, pallet.job.product.slabs
        spot = spot_in_bay(pallet.bay, pallet.format, number, slabs.thickness, self._settings)
        return Slot(pallet.pallet_id, pallet.bay, number, spot)
