"""The mechanics of a simulated gate, and the photo-eye at the mouth of its lane."""

from collections import deque

from marble_line.line.outlet_settings import GateSettings
from marble_line.sim.world.faults import FaultInjector
from marble_line.sim.world.slab import SimSlab

#: The seconds after a slab leaves the belt between which it darkens the lane's eye.
AT_THE_EYE = (0.04, 0.16)
#: Slabs that still fit in a lane once its full sensor has tripped.
ROOM_WHEN_FULL = 2
#: The share of its stroke beyond which a gate is in the slabs' way.
IN_THE_WAY = 0.5


class Gate:
    """Opens and shuts in its delay, and takes a slab only if it meets it squarely.

    An open gate turns aside any slab that runs into it. A pusher also takes a slab whose middle
    half is before it when its stroke ends. A slab that is met in any other way is only turned.
    """

    def __init__(
        self, settings: GateSettings, number: int, faults: FaultInjector, mishaps: list[str]
    ) -> None:
        self.settings, self._number = settings, number
        self._faults, self._mishaps = faults, mishaps
        self._orders: deque[tuple[float, bool]] = deque()  # each with the time that it was given
        self._opening = False
        self._stroke = 0.0  # from 0, shut, to 1, open
        self._out_of_step = 0.0  # until when a fault may still show in its timing
        self._since_full = 0  # slabs that have entered
        self._eye_flips: deque[float] = deque()

    @property
    def is_full(self) -> bool:
        """What the lane's full sensor reads."""
        return bool(self._amounts("full_lane"))

    def switch(self, on: bool, now: float) -> None:
        """Tell it to open or to shut."""
        if on != (self._orders[-1][1] if self._orders else self._opening):
            self._orders.append((now, on))

    def eye_flips(self, now: float) -> list[float]:
        """The times, since the last call, at which the lane's eye changed."""
        flips = []
        while self._eye_flips and self._eye_flips[0] <= now:
            flips.append(self._eye_flips.popleft())
        return flips

    def step(
        self, now: float, seconds: float, belt: list[SimSlab], speed: float, steady: bool
    ) -> list[SimSlab]:
        """Let the `seconds` before `now` pass, and return the slabs that enter the lane.

        The belt has moved on already. `steady` is False while it slips or has lost its power.
        """
        if not (self._orders or self._stroke or self._opening):
            return []
        before, late = self._stroke, max(self._amounts("late_gate"), default=0.0)
        while self._orders and self._orders[0][0] + late <= now - seconds + 1e-6:
            self._opening = self._orders.popleft()[1]
        rate = (1 if self._opening else -1) / max(self.settings.delay, 1e-3)
        stuck = {0.0: "gate_stuck_shut", 1.0: "gate_stuck_open"}.get(before, "")
        if self._amounts(stuck):
            rate = 0.0
        if late or not rate or not steady:
            self._out_of_step = now + 2.0
        self._stroke = min(max(before + rate * seconds, 0.0), 1.0)
        entering, at = [], self.settings.at
        for slab in [each for each in belt if each.covers(at)]:
            since_front = (slab.front - at) / speed if speed else float("inf")
            if since_front < seconds:
                ago, stroke = since_front, before + rate * (seconds - since_front)
                square = stroke >= 1
            elif before < 1 <= self._stroke:
                ago, stroke = seconds - (1 - before) / rate, 1.0
                off_centre = abs(slab.centre - speed * ago - at)
                square = self.settings.kind == "pusher" and off_centre <= slab.length / 4
            else:
                continue
            if square and not slab.askew_by:
                entering.append(slab)
                self._enter(now - ago)
            elif stroke > IN_THE_WAY:
                if not (slab.disturbed or now < self._out_of_step):
                    self._mishaps.append(f"gate {self._number} struck a slab")
                slab.turn()
        return entering

    def _enter(self, time: float) -> None:
        self._since_full = self._since_full + 1 if self.is_full else 0
        if self._since_full > ROOM_WHEN_FULL and time > self._out_of_step:
            self._mishaps.append(f"gate {self._number} drove a slab into a full lane")
        first, last = (time + seconds for seconds in AT_THE_EYE)
        if self._eye_flips and self._eye_flips[-1] >= first:  # the slab before is still there
            self._eye_flips[-1] = last
        else:
            self._eye_flips += first, last

    def _amounts(self, kind: str) -> list[float]:
        faults = self._faults.active.get(kind, ())
        return [each.fault.amount for each in faults if each.fault.outlet == self._number]
