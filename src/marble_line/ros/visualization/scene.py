"""The line as boxes and labels in the `line` frame, for the `view` node to draw."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, repeat

from marble_line.devices.protocols import Spot
from marble_line.line.messages import (
    BeltState,
    GateState,
    GripperState,
    LineState,
    PalletState,
    TrackedSlab,
)
from marble_line.line.outlets import belt_eyes
from marble_line.line.patterns import spot_in_bay
from marble_line.line.settings import REVIEW, Format, LineSettings

Triple = tuple[float, float, float]

_STEEL, _RUBBER, _WOOD = (0.55, 0.57, 0.6), (0.12, 0.12, 0.13), (0.55, 0.42, 0.27)
_WHITE, _UNGRADED, _RED = (1.0, 1.0, 1.0), (0.75, 0.75, 0.75), (0.9, 0.2, 0.15)
_GRADE_COLOURS = (
    (0.2, 0.6, 0.95),
    (0.95, 0.8, 0.2),
    (0.2, 0.75, 0.5),
    (0.75, 0.45, 0.85),
    (0.95, 0.6, 0.3),
    (0.45, 0.85, 0.9),
    (0.95, 0.6, 0.75),
    (0.6, 0.75, 0.25),
)
_ORANGE = (0.95, 0.5, 0.1)
_BELT_DEPTH = 0.08
_MAST = (0.06, 0.06, 0.8)


@dataclass(frozen=True)
class Boxes:
    """Boxes of one size, each given by the centre of its upper face."""

    part: str
    tops: tuple[Triple, ...]
    size: Triple
    colour: Triple
    opacity: float = 1.0
    yaw: float = 0.0  # of each, about its own centre


@dataclass(frozen=True)
class Label:
    """Text that floats at a place in the scene."""

    text: str
    at: Triple
    colour: Triple = _WHITE


Shape = Boxes | Label


class Scene:
    """Keeps the latest state of the line, and turns it into shapes."""

    def __init__(self, settings: LineSettings) -> None:
        self._settings = settings
        self._line: LineState | None = None
        self._belt: BeltState | None = None
        self._grippers: dict[int, GripperState] = {}  # by the robot's number
        self._gates: GateState | None = None
        self._on_belt: dict[str, TrackedSlab] = {}  # and those in grippers
        self._colours: dict[str, Triple] = {}

    def receive(self, message: object) -> None:
        """Take a report from the line, the belt, a gripper or the gates."""
        match message:
            case LineState():
                lifted = [slab for slab in self._on_belt.values() if self._holds(message, slab)]
                self._on_belt = {slab.slab_id: slab for slab in (*lifted, *message.slabs)}
                self._line = message
            case BeltState():
                self._belt = message
            case GripperState():
                self._grippers[message.robot] = message
            case GateState():
                self._gates = message

    @staticmethod
    def _holds(line: LineState, slab: TrackedSlab) -> bool:
        robots = (each for each in line.outlets if each.name.startswith("robot"))
        return slab.slab_id in (line.in_gripper, *(each.slab_id for each in robots))

    def shapes(self) -> Iterator[Shape]:
        """Everything to draw now: the rig, the state, the slabs and the stacks."""
        yield from self._rig()
        yield from self._outlets()
        if line := self._line:
            yield from self._status(line)
            for slab in self._on_belt.values():
                yield from self._slab(slab, line)
            for pallet in line.pallets:
                yield from self._stack(pallet)

    def _rig(self) -> Iterator[Shape]:
        belt, layout, pallets = self._settings.belt, self._settings.layout, self._settings.pallets
        top, side = belt.height, belt.width / 2
        yield Boxes(
            "belt", ((belt.length / 2, 0, top),), (belt.length, belt.width, _BELT_DEPTH), _RUBBER
        )
        under = top - _BELT_DEPTH
        legs = tuple((x, y, under) for x in (0.1, belt.length - 0.1) for y in (-side, side))
        yield Boxes("belt", legs, (0.05, 0.05, under), _STEEL)

        rise = self._settings.camera.height
        lens = ((layout.camera, 0, top + rise),)
        length = 2 * min(layout.camera - layout.first_eye, layout.second_eye - layout.camera)
        yield Boxes("enclosure", lens, (length, belt.width, rise), _WHITE, opacity=0.12)
        yield Boxes("enclosure", lens, (0.08, 0.08, 0.1), _STEEL)
        yield Boxes("labeler", ((layout.labeler, side, top + 0.3),), (0.15, 0.15, 0.3), _STEEL)
        blocked = chain(self._belt.blocked if self._belt else (), repeat(False))
        for x, dark in zip(belt_eyes(self._settings), blocked, strict=False):
            eye = ((x, -side, top + 0.05),)
            yield Boxes("photo-eyes", eye, (0.04, 0.04, 0.05), _RED if dark else _STEEL)
        decks = tuple((x, y, pallets.deck) for x, y in pallets.bays)
        yield Boxes("pallets", decks, (pallets.length, pallets.width, pallets.deck), _WOOD)

    def _outlets(self) -> Iterator[Shape]:
        """Each listed robot's space and gripper, and each gate with its lane."""
        settings = self._settings
        top, side = settings.belt.height, settings.belt.width / 2
        across = 2 * max(abs(y) for _, y in settings.pallets.bays) + settings.pallets.width
        for number, robot in enumerate(settings.robots, 1):
            low, high = robot.space
            floor = (((low + high) / 2, 0.0, 0.01),)
            yield Boxes("outlets", floor, (high - low, across, 0.01), _ORANGE, opacity=0.15)
            gripper = self._grippers.get(number)
            tool = gripper.tool if gripper else Spot(robot.middle, 0.0, top + _MAST[2] / 4)
            yield Boxes("outlets", ((tool.x, tool.y, tool.z + _MAST[2]),), _MAST, _ORANGE)
        opened = chain(self._gates.open if self._gates else (), repeat(False))
        for gate, is_open in zip(settings.gates, opened, strict=False):
            y = settings.pallets.bays[gate.bay - 1][1]
            towards, length = math.copysign(1, y), abs(y) - side - settings.pallets.width / 2
            lane = ((gate.at, towards * (side + length / 2), top),)
            yield Boxes("outlets", lane, (0.4, max(length, 0.01), _BELT_DEPTH), _STEEL)
            pusher = ((gate.at, 0.0 if is_open else -towards * (side + 0.1), top + 0.08),)
            yield Boxes("outlets", pusher, (0.25, 0.15, 0.07), _ORANGE)

    def _status(self, line: LineState) -> Iterator[Shape]:
        settings = self._settings
        above = settings.belt.height + settings.camera.height + 0.25
        text = "\n".join([line.state.name, *(alarm.name for alarm in line.alarms[:1])])
        yield Label(text, (settings.layout.camera, 0, above), _RED if line.alarms else _WHITE)
        for outlet in line.outlets if len(line.outlets) > 1 else ():
            colour = _WHITE if outlet.state in ("ready", "busy") else _RED
            yield Label(f"{outlet.name}\n{outlet.state}", (outlet.place, 0, above), colour)

    def _slab(self, slab: TrackedSlab, line: LineState) -> Iterator[Shape]:
        slabs, yaw = self._settings.slabs, 0.0
        thickness = slab.thickness or slabs.thickness
        length, width = slab.length or slabs.shortest, slab.width or slabs.formats[0].width
        holders = (each.tool for each in self._grippers.values() if each.slab_id == slab.slab_id)
        if tool := next(holders, None):
            top, yaw = (tool.x, tool.y, tool.z), tool.yaw
        elif slab not in line.slabs:
            return  # the robot does not say where it is
        else:
            # The belt reports more often than the line does.
            travel = max(self._belt.position - line.belt_position, 0.0) if self._belt else 0.0
            x = slab.front + min(travel, self._settings.belt.speed) - length / 2
            top = (x, 0.0, self._settings.belt.height + thickness)
        name = REVIEW if slab.destination == REVIEW else slab.grade
        yield Boxes("slabs", (top,), (length, width, thickness), self._colour(name), yaw=yaw)
        yield Label(f"{slab.slab_id}\n{name}".strip(), (top[0], top[1], top[2] + 0.12))

    def _stack(self, pallet: PalletState) -> Iterator[Shape]:
        settings = self._settings
        if not (pallet.count and pallet.bay <= len(settings.pallets.bays)):
            return
        size = None
        if pallet.slab_length:
            size = Format(length=pallet.slab_length, width=pallet.slab_width)
        thickness = pallet.slab_thickness or settings.slabs.thickness
        spots = [
            spot_in_bay(pallet.bay, size, number + 1, thickness, settings.pallets)
            for number in range(pallet.count)
        ]
        drawn = size or settings.slabs.formats[0]  # the review pile is of mixed sizes
        tops = tuple((spot.x, spot.y, spot.z) for spot in spots)
        slab = (drawn.length, drawn.width, 0.8 * thickness)  # so that layers show
        yield Boxes("stacks", tops, slab, self._colour(pallet.destination), yaw=spots[0].yaw)
        x, y = settings.pallets.bays[pallet.bay - 1]
        text = f"{pallet.destination}\n{pallet.count}/{pallet.capacity}"
        yield Label(text, (x, y, spots[-1].z + 0.2))

    def _colour(self, name: str) -> Triple:
        """Grades take their colours in the order in which they first appear."""
        if name in ("", REVIEW):
            return _RED if name else _UNGRADED
        unused = _GRADE_COLOURS[len(self._colours) % len(_GRADE_COLOURS)]
        return self._colours.setdefault(name, unused)
