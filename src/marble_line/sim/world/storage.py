"""The storage area: pallets that were set aside, and slabs that people move by hand."""

import math
from collections.abc import MutableMapping
from dataclasses import dataclass, field

from marble_line.bringup.settings import Settings
from marble_line.devices.protocols import Label, Spot
from marble_line.sim.world.slab import Box, SimSlab


@dataclass
class StoredPallet:
    """A pallet outside the bays. Its slabs' places count from its own centre."""

    name: str = ""  # that the line gave it; empty for one that was begun by hand
    lot: tuple[str, str, str] = ("", "", "")  # the product, order and block on its label
    slabs: list[SimSlab] = field(default_factory=list)


class Storage:
    """Keeps the pallets outside the bays, the scrap, and the desk printer's labels."""

    def __init__(self, settings: Settings, stacks: MutableMapping[int, list[SimSlab]]) -> None:
        """`stacks` has the slabs in each bay."""
        self.pallets: dict[str, StoredPallet] = {}
        self.scrap: list[SimSlab] = []  # until the referee has counted it
        self.labels: dict[str, Label] = {}  # the last one printed for each ID
        self._settings, self._stacks = settings, stacks

    def centre_of(self, bay: int | None) -> tuple[float, float]:
        """The centre of a bay, or of a pallet that is in none."""
        return self._settings.pallets.bays[bay - 1] if bay else (0.0, 0.0)

    def set_aside(self, bay: int, pallet_id: str, pallet: StoredPallet) -> None:
        """Carry the stack in a bay out of the cell, on this pallet."""
        pallet.slabs = self._stacks.pop(bay, [])
        self._shift(pallet.slabs, bay, -1)
        self.pallets[pallet_id] = pallet

    def put_back(self, pallet_id: str, bay: int) -> None:
        """Carry a pallet into a bay."""
        self._stacks[bay] = self.pallets.pop(pallet_id).slabs
        self._shift(self._stacks[bay], bay, 1)

    def _shift(self, slabs: list[SimSlab], bay: int, sign: int) -> None:
        x, y = self.centre_of(bay)
        for slab in slabs:
            slab.lies = slab.lies._replace(x=slab.lies.x + sign * x, y=slab.lies.y + sign * y)

    def lift(self, slab: SimSlab, stack: list[SimSlab], is_pile: bool) -> None:
        """Take a slab from its stack, and close the gap as the manual says."""
        index = stack.index(slab)
        if is_pile:
            for above in stack[index + 1 :]:
                above.lies = above.lies._replace(top=above.lies.top - slab.thickness)
                above.put_at = None
            stack.remove(slab)
        elif (last := stack.pop()) is not slab:
            stack[index], last.lies, last.put_at = last, slab.lies, None
        slab.put_at = None

    def lay(self, slab: SimSlab, stack: list[SimSlab], bay: int | None, spot: Spot) -> None:
        """Lay a slab on a stack, at a spot that counts from the centre of the pallet's deck."""
        x, y = self.centre_of(bay)
        crosswise = round(spot.yaw / (math.pi / 2)) % 2
        sides = (slab.width, slab.length) if crosswise else (slab.length, slab.width)
        top = self._settings.pallets.deck + spot.z
        slab.lies = Box("a slab", x + spot.x, y + spot.y, *sides, top)
        stack.append(slab)
