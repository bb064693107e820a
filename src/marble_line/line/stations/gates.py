"""The gates: each opens when the belt brings its slab to it, allowing for its delay."""

import math
from dataclasses import dataclass

from marble_line.devices.protocols import DeviceError, Gates
from marble_line.line.messages import BeltState, Command, CommandResult, GateState, Task
from marble_line.line.outlets import GATES
from marble_line.line.settings import LineSettings
from marble_line.line.stations.base import HEARTBEAT, DeviceStation, Station
from marble_line.line.timing import STALE, PeriodicTimer

#: A gate that would be open this much too late stays shut, and lets its slab pass (metres).
TOO_LATE = 0.07
READ_EVERY = 0.1  # s between two readings of the lanes' full sensors
LONGEST_STEP = 0.1  # s


@dataclass
class Opening:
    """A gate that stays open until it has made its stroke, and the belt has reached a position."""

    gate: int  # counted from 0
    position: float
    stroke_ends: float = math.inf  # in steady time; unknown until the output is surely on


class GateStation(DeviceStation[Gates]):
    """Has a gate open between each command's two belt positions, and says which lanes are full."""

    name = GATES
    subscribes = (Command, BeltState)
    publishes = (*Station.publishes, GateState)

    def __init__(self, settings: LineSettings, gates: Gates, boot: str) -> None:
        super().__init__(gates, boot)
        self._gates = settings.gates
        self._openings: list[Opening] = []
        self._opened: tuple[bool, ...] = ()  # empty while the outputs are unknown
        self._full = (False,) * len(settings.gates)
        self._reported: tuple[object, ...] = ()
        self._readings, self._reports = PeriodicTimer(READ_EVERY), PeriodicTimer(HEARTBEAT)
        self._stepped = float("-inf")

    def execute(self, command: Command, now: float) -> CommandResult | None:
        if command.task != Task.DIVERT:
            self._openings.clear()
            return CommandResult(command.number)
        if self.belt is None or now - self.belt.stamp > STALE:
            return None
        number = int(command.text[0]) - 1
        gate, period = self._gates[number], min(now - self._stepped, LONGEST_STEP)
        # A pusher fires at the nearest step, and a diverter at the last one that is in time.
        ahead = gate.delay + (period / 2 if gate.kind == "pusher" else period)
        if self.belt.position_at(now + ahead) < command.earliest:
            return None
        if self.belt.position_at(now + gate.delay) > command.earliest + TOO_LATE:
            raise DeviceError(f"the slab had already passed gate {number + 1}")
        shuts_at = command.latest if gate.kind == "diverter" else float("-inf")
        self._openings.append(Opening(number, shuts_at))
        return CommandResult(command.number)

    def work(self, now: float) -> None:
        self._stepped = now
        position = self.belt.position_at(now) if self.belt else float("inf")
        for each in self._openings:
            # Timed from the step after the switch, since a slow write would cut the stroke short.
            if each.stroke_ends == math.inf and any(self._opened[each.gate : each.gate + 1]):
                each.stroke_ends = now + self._gates[each.gate].delay
        self._openings = [
            each for each in self._openings if now < each.stroke_ends or position < each.position
        ]
        wanted = {each.gate for each in self._openings}
        opened = tuple(number in wanted for number in range(len(self._gates)))
        try:
            if opened != self._opened and (wanted or not self.problem):
                self._opened = ()
                self.device.switch(opened)
                self._opened = opened
            if not self.problem and self._readings.due(now):
                self._full = self.device.full()
        except DeviceError as error:
            self.problem = str(error)
        super().work(now)
        if self.problem:
            self._opened, self._openings = (), []  # so that no gate opens later, for no slab
        if self._reports.due(now) or (opened, self._full) != self._reported:
            self._reported = (opened, self._full)
            self.outbox.append(GateState(now, opened, self._full))
