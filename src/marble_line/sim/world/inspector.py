"""The simulated quality inspector, who reviews, moves and scraps slabs while the line is held."""

from collections.abc import Callable, Generator

from marble_line.line.messages import LineState, Reply, Request
from marble_line.line.settings import REVIEW, Format
from marble_line.sim.rendering.stone import GRADES
from marble_line.sim.world.slab import SimSlab
from marble_line.sim.world.storage import StoredPallet
from marble_line.sim.world.world import World

NAME = "simulated inspector"
BEYOND_SAVING = ("cracked", "broken")
LOOKS_FOR_A_LABEL = 6  # times, before asking for it again

#: Yields each request and is sent its reply. It yields None to wait for a moment.
Work = Generator[Request | None, Reply, None]


class Inspector:
    """Does as the line's replies say, and lifts a slab only when the line has taken its word."""

    def __init__(self, world: World, line: Callable[[], LineState]) -> None:
        """`line` gives the line's latest report."""
        self._world, self._line = world, line
        self._tried: set[str] = set()  # a pallet is put back once, or it might come and go for ever

    def waiting(self) -> list[tuple[SimSlab, list[SimSlab]]]:
        """Each slab on a review pallet, with its pile, from the bottom up."""
        in_bays = (each.bay for each in self._line().pallets if each.destination == REVIEW)
        piles = [self._world.stacks.get(bay, []) for bay in in_bays]
        piles += [
            each.slabs for each in self._world.storage.pallets.values() if each.name == REVIEW
        ]
        return [(slab, pile) for pile in piles for slab in pile]

    def to_put_back(self) -> tuple[str, int] | None:
        """A pallet of the current job that was set aside, and a free bay for it."""
        line, bays = self._line(), range(2, len(self._world.settings.pallets.bays) + 1)
        free = [bay for bay in bays if all(each.bay != bay for each in line.pallets)]
        for pallet_id, pallet in self._world.storage.pallets.items():
            ours = pallet.lot == (line.job.product, line.job.order, line.job.block)
            if free and ours and pallet.name != REVIEW and pallet_id not in self._tried:
                return pallet_id, free[0]
        return None

    def work(self) -> Work:
        """Put pallets back, clear the review piles, and regrade one slab of a grade's pallet."""
        yield None
        while found := self.to_put_back():
            pallet_id, bay = found
            self._tried.add(pallet_id)
            reply = yield Request("pallet_put_back", pallet_id, str(bay), NAME)
            if not reply.success:
                return
            self._world.storage.put_back(pallet_id, bay)
            while all(each.pallet_id != pallet_id for each in self._line().pallets):
                yield None
        for slab, pile in self.waiting():
            if any(kind in slab.faults for kind in BEYOND_SAVING):
                yield from self._scrap(slab, pile)
            else:
                yield from self._review(slab, pile, slab.truth, is_pile=True)
        for pallet in self._line().pallets:
            stack = self._world.stacks.get(pallet.bay, [])
            if pallet.destination in GRADES[:-1] and len(stack) > 1 and not stack[0].reviewed_as:
                yield from self._review(stack[0], stack, GRADES[-1], is_pile=False)
                break

    def _scrap(self, slab: SimSlab, pile: list[SimSlab]) -> Work:
        reply = yield Request("scrap", slab.picked_as, "beyond saving", NAME)
        if reply.success:
            self._world.storage.lift(slab, pile, is_pile=True)
            self._world.storage.scrap.append(slab)

    def _review(self, slab: SimSlab, stack: list[SimSlab], grade: str, is_pile: bool) -> Work:
        storage, slab_id = self._world.storage, slab.picked_as
        size = Format(length=slab.length, width=slab.width).name
        if is_pile and not (yield Request("correct_format", slab_id, size, NAME)).success:
            return
        storage.labels.pop(slab_id, None)
        if not (advice := (yield Request("review", slab_id, grade, NAME))).success:
            return
        slab.reviewed_as = grade
        yield from self._fetch_label(slab_id)
        while not (moved := (yield Request("move", slab_id, advice.subject, NAME))).success:
            advice = yield Request("where", slab_id, who=NAME)
        bay = next((p.bay for p in self._line().pallets if p.pallet_id == moved.subject), None)
        if bay:
            target = self._world.stacks[bay]
        else:
            target = storage.pallets.setdefault(moved.subject, StoredPallet()).slabs
        storage.lift(slab, stack, is_pile)
        storage.lay(slab, target, bay, advice.spot)

    def _fetch_label(self, slab_id: str) -> Work:
        looks, has_printer = 0, self._world.settings.devices.desk_printer.backend != "none"
        while has_printer and slab_id not in self._world.storage.labels:
            looks += 1
            yield None if looks % LOOKS_FOR_A_LABEL else Request("print_label", slab_id, who=NAME)
