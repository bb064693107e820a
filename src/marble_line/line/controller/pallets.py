"""The pallets in their bays: layer patterns, limits, and where the next slab goes."""

import json
import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache

from marble_line.devices.protocols import Spot
from marble_line.line.controller.slab import Slab, Slot
from marble_line.line.settings import REVIEW, Format, LineSettings, PalletSettings
from marble_line.vision.inspection.shade import delta_e

REVIEW_BAY = 1
_ROUNDING = 1e-9


@dataclass(eq=False)
class Pallet:
    """A pallet that has been given to one destination.

    `mass` is in kg, and times are wall times.
    """

    pallet_id: str
    bay: int
    destination: str
    format: Format | None  # None on the review pallet, which is one pile of any sizes
    pattern: str  # the settings that its stack was begun under
    opened: float
    lab: tuple[float, ...] = ()  # of its first slab
    count: int = 0
    mass: float = 0.0
    closed: float = 0.0
    model: str = ""  # the digest of the model that graded its first slab


@cache
def layer(size: Format, pallets: PalletSettings) -> tuple[tuple[float, float, float], ...]:
    """x, y and yaw of each slab in a layer, from the pallet's centre: the fuller of two grids."""

    def centres(room: float, side: float) -> list[float]:
        pitch = side + pallets.gap
        count = int((room + pallets.gap) / pitch + _ROUNDING)
        return [(index - (count - 1) / 2) * pitch for index in range(count)]

    turns = [(size.length, size.width, 0.0), (size.width, size.length, math.pi / 2)]
    grids = [
        [
            (x, y, yaw)
            for y in centres(pallets.width, across)
            for x in centres(pallets.length, along)
        ]
        for along, across, yaw in turns[: 1 + pallets.turn]
    ]
    fullest = max(grids, key=len)
    return tuple(fullest)


def _pattern(
    size: Format | None, pallets: PalletSettings
) -> tuple[tuple[float, float, float], ...]:
    return layer(size, pallets) if size else ((0.0, 0.0, 0.0),)


def capacity(size: Format | None, settings: LineSettings) -> int:
    """How many slabs of this size a pallet takes, within its limits of count, height and mass.

    The review pallet, whose `size` is None, is limited as if every slab were of the heaviest
    format.
    """
    limits, slabs = settings.pallets, settings.slabs
    mass = max(slabs.mass(each.length, each.width) for each in ([size] if size else slabs.formats))
    layers = int(limits.max_height / slabs.thickness + _ROUNDING)
    by_mass = int(limits.max_mass / mass + _ROUNDING)
    return min(limits.max_count, layers * len(_pattern(size, limits)), by_mass)


def spot_on(bay: int, size: Format | None, number: int, settings: LineSettings) -> Spot:
    """Where the `number`th slab of a pallet lies."""
    pattern = _pattern(size, settings.pallets)
    level, index = divmod(number - 1, len(pattern))
    x, y, yaw = pattern[index]
    bay_x, bay_y = settings.pallets.bays[bay - 1]
    top = settings.pallets.deck + (level + 1) * settings.slabs.thickness
    return Spot(bay_x + x, bay_y + y, top, yaw)


def _geometry(bay: int, settings: LineSettings) -> str:
    pallets = settings.pallets
    shape = (pallets.length, pallets.width, pallets.deck, pallets.gap, pallets.turn)
    return json.dumps([pallets.bays[bay - 1 : bay], *shape, settings.slabs.thickness])


class PalletBays:
    """The pallet in each bay, by the bay's number from 1.

    A bay with no `Pallet` holds an empty one.
    """

    def __init__(
        self,
        settings: LineSettings,
        pallets: Iterable[Pallet],
        new_id: Callable[[], str],
        lineages: Iterable[tuple[str, str]] = (),
    ) -> None:
        """`lineages` pairs the digest of each model that is known with its lineage."""
        self._lineages = dict(lineages)
        self.bays = {pallet.bay: pallet for pallet in pallets}
        self._settings = settings
        self._new_id = new_id
        self._capacity = cache(lambda size: capacity(size, settings))
        self._geometry = cache(lambda bay: _geometry(bay, settings))

    def capacity(self, pallet: Pallet) -> int:
        """How many slabs a pallet takes.

        A stack begun under other settings counts as full, since more slabs would not lie square on
        it.
        """
        same = pallet.pattern == self._geometry(pallet.bay)
        return self._capacity(pallet.format) if same else pallet.count

    def with_id(self, pallet_id: str) -> Pallet | None:
        """The pallet of this ID, if it is in a bay."""
        return next((each for each in self.bays.values() if each.pallet_id == pallet_id), None)

    def pallet_for(self, slab: Slab) -> Pallet | None:
        """A pallet already begun that suits the slab and has room."""
        suited = (pallet for pallet in self.bays.values() if self._suits(pallet, slab))
        return next((pallet for pallet in suited if pallet.count < self.capacity(pallet)), None)

    def _suits(self, pallet: Pallet, slab: Slab) -> bool:
        if slab.decision is None or slab.destination != pallet.destination:
            return False
        if pallet.destination == REVIEW:
            return True
        if pallet.format != slab.format:
            return False
        if self.holds_another_stone(pallet, slab):
            return False
        spread, lab = slab.decision.uniform, slab.grade.lab if slab.grade else ()
        return not spread or bool(lab and pallet.lab and delta_e(lab, pallet.lab) <= spread)

    def note_lineage(self, model: str, lineage: str) -> bool:
        """Remember the lineage of the model with this digest. Return whether it was unknown."""
        if not lineage or model in self._lineages:
            return False
        self._lineages[model] = lineage
        return True

    def holds_another_stone(self, pallet: Pallet, slab: Slab) -> bool:
        """Whether a pallet's slabs were graded by a model that is unrelated to this slab's.

        Two stones may have grades of the same names, so the name of a pallet is not enough.
        """
        first, own = (self._lineages.get(model, model) for model in (pallet.model, slab.model))
        return bool(pallet.model) and pallet.destination != REVIEW and first != own

    def open_pallet(self, slab: Slab, now: float) -> Pallet | None:
        """Give an empty pallet to slabs like this one, if any bay has one."""
        destination = slab.destination
        review = destination == REVIEW
        allowed = [REVIEW_BAY] if review else range(2, len(self._settings.pallets.bays) + 1)
        bay = next((bay for bay in allowed if bay not in self.bays), None)
        if bay is None:
            return None
        size = None if review else slab.format
        lab = slab.grade.lab if slab.grade else ()
        pattern = self._geometry(bay)
        self.bays[bay] = Pallet(self._new_id(), bay, destination, size, pattern, now, lab)
        return self.bays[bay]

    def add_slab(self, bay: int, mass: float, model: str = "") -> Pallet:
        """Count one more slab, of `mass` kilograms and graded by `model`, on a bay's pallet."""
        pallet = self.bays[bay]
        pallet.model = pallet.model or model
        pallet.count += 1
        pallet.mass += mass
        return pallet

    def close_pallet(self, pallet: Pallet, now: float) -> None:
        """Note that a pallet left its bay at the wall time `now`, and an empty one stands there."""
        pallet.closed = now
        del self.bays[pallet.bay]

    def to_swap(self, slab: Slab) -> Pallet:
        """The pallet whose going would best make room, when `open_pallet` found none."""
        if slab.destination == REVIEW:
            return self.bays[REVIEW_BAY]
        others = (pallet for pallet in self.bays.values() if pallet.bay != REVIEW_BAY)
        return max(others, key=lambda each: (self.holds_another_stone(each, slab), self.fill(each)))

    def fill(self, pallet: Pallet) -> float:
        """How full a pallet is, from 0 to 1."""
        room = self.capacity(pallet)
        return pallet.count / room if room else 1.0

    def next_slot(self, pallet: Pallet) -> Slot:
        """Where the next slab goes on a pallet."""
        number = pallet.count + 1
        spot = spot_on(pallet.bay, pallet.format, number, self._settings)
        return Slot(pallet.pallet_id, pallet.bay, number, spot)
