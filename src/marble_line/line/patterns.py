"""How slabs are laid on a pallet: the pattern of a layer, and how many a pallet takes."""

import math
from functools import cache

from marble_line.devices.protocols import Spot
from marble_line.line.settings import Format, PalletSettings, SlabSettings

_ROUNDING = 1e-9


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


def capacity(size: Format | None, slabs: SlabSettings, limits: PalletSettings) -> int:
    """How many slabs of this size a pallet takes, within its limits of count, height and mass.

    A review pallet, whose `size` is None, is limited as if every slab were of the heaviest format.
    """
    mass = max(slabs.mass(each.length, each.width) for each in ([size] if size else slabs.formats))
    layers = int(limits.max_height / slabs.thickness + _ROUNDING)
    by_mass = int(limits.max_mass / mass + _ROUNDING)
    return min(limits.max_count, layers * len(_pattern(size, limits)), by_mass)


def place_on_pallet(
    size: Format | None, number: int, thickness: float, pallets: PalletSettings
) -> Spot:
    """Where the `number`th slab of a pallet lies, from the centre of the pallet's deck."""
    pattern = _pattern(size, pallets)
    level, index = divmod(number - 1, len(pattern))
    x, y, yaw = pattern[index]
    return Spot(x, y, (level + 1) * thickness, yaw)


def spot_in_bay(
    bay: int, size: Format | None, number: int, thickness: float, pallets: PalletSettings
) -> Spot:
    """Where the `number`th slab of the pallet in a bay lies, in the line's frame."""
    bay_x, bay_y = pallets.bays[bay - 1]
    x, y, z, yaw = vars(place_on_pallet(size, number, thickness, pallets)).values()
    return Spot(bay_x + x, bay_y + y, pallets.deck + z, yaw)
