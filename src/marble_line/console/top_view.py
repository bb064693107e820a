"""The belt and the bays seen from above, in the centimetres of the drawing: y points down."""

from dataclasses import dataclass
from typing import Any

from marble_line.bringup.settings import Settings
from marble_line.line.messages import LineState, PalletState
from marble_line.line.settings import REVIEW

_COLOURS = ("#1b7f79", "#3f66b8", "#8a4fa8", "#5b7a1e", "#b0436f", "#1a7ba8", "#7a5c3e", "#4d5b70")
_ALWAYS_SHOWN = 8  # bays; later ones appear when they come into use
_MARGIN = 4


class Palette:
    """A colour for each destination, in the order in which they are first seen."""

    def __init__(self) -> None:
        self._given = {"": "#8a929c", REVIEW: "#b86e00"}

    def colour(self, destination: str) -> str:
        """The CSS colour of a destination."""
        return self._given.setdefault(destination, _COLOURS[(len(self._given) - 2) % len(_COLOURS)])


@dataclass(frozen=True)
class Box:
    """A rectangle in the drawing, by its top left corner and its size."""

    x: float
    y: float
    width: float
    height: float

    @classmethod
    def around(cls, x: float, y: float, length: float, width: float) -> "Box":
        """From a centre and a size in the line's metres."""
        return cls(*(round(100 * m, 1) for m in (x - length / 2, -y - width / 2, length, width)))


def top_view(line: LineState, settings: Settings) -> dict[str, Any]:
    """The shapes that the `top_view` template draws: the belt, its outlets, bays and slabs."""
    belt, limits, layout = settings.belt, settings.pallets, settings.layout
    pallets: dict[int, PalletState] = {pallet.bay: pallet for pallet in line.pallets}
    centres = limits.bays[: None if settings.lists_outlets else max([_ALWAYS_SHOWN, *pallets])]
    the_belt = Box.around(belt.length / 2, 0, belt.length, belt.width)
    bays = [Box.around(x, y, limits.length, limits.width) for x, y in centres]
    stations = {"camera": layout.camera}
    stations |= {"label": layout.labeler} if settings.has_labeler else {}
    stations |= {"scan": layout.scanner} if layout.scanner else {}
    stations |= {f"robot {n}": robot.middle for n, robot in enumerate(settings.robots, 1)}
    stations |= {f"gate {n}": gate.at for n, gate in enumerate(settings.gates, 1)}
    stations |= {} if settings.lists_outlets else {"pick": layout.pick}
    across = 2 * max(abs(y) for _, y in centres) + limits.width + _MARGIN / 100
    spaces = [
        Box.around((low + high) / 2, 0, high - low, across)
        for low, high in (robot.space for robot in settings.robots)
    ]
    return {
        "frame": _frame([the_belt, *bays]),
        "belt": the_belt,
        "spaces": spaces,
        "lanes": [(round(100 * gate.at), bays[gate.bay - 1]) for gate in settings.gates],
        "stations": {name: round(100 * x) for name, x in stations.items()},
        "bays": [(bay, box, pallets.get(bay)) for bay, box in enumerate(bays, 1)],
        "slabs": [
            (slab, Box.around(slab.front - length / 2, 0, length, slab.width))
            for slab in line.slabs
            for length in [slab.length or settings.slabs.shortest]  # not yet measured
        ],
    }


def _frame(boxes: list[Box]) -> Box:
    left, top = min(box.x for box in boxes) - _MARGIN, min(box.y for box in boxes) - _MARGIN
    right = max(box.x + box.width for box in boxes) + _MARGIN
    bottom = max(box.y + box.height for box in boxes) + _MARGIN
    return Box(left, top, right - left, bottom - top)
