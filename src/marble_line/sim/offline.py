"""Runs the stations one after another in one thread, without ROS and the same way every time."""

import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import ExitStack, closing

from marble_line.bags.recorder import RecorderStation
from marble_line.bags.writer import BagWriter
from marble_line.bringup.assembly import STATIONS, station_kind, stations_of
from marble_line.bringup.settings import Settings
from marble_line.devices.drivers import open_device
from marble_line.line.messages import LineState, Message, SlabGrade
from marble_line.sim.planning.plan import Plan
from marble_line.sim.shift import Shift
from marble_line.sim.station_runner import SimStationRunner


class OfflineLine:
    """A whole simulated line, whose messages go from one station's list to another's."""

    def __init__(self, settings: Settings, plan: Plan) -> None:
        self.shift = Shift(settings, plan)
        self.runners: dict[str, SimStationRunner] = {}
        self.taps: list[Callable[[Message, float], None]] = []  # each hears every message
        self._inboxes: dict[str, list[Message]] = {}
        self._listeners: defaultdict[type, list[list[Message]]] = defaultdict(list)
        devices = self.shift.devices
        if settings.plc_leads:  # the simulated PLC speaks to our real server
            devices = devices | {"plc": open_device(settings.devices.plc)}
        with ExitStack() as opened:
            for name in stations_of(settings):
                runner = SimStationRunner(name, settings, devices.__getitem__, plan.start, plan)
                self.runners[name] = opened.enter_context(closing(runner))
                self._inboxes[name] = []
                for kind in STATIONS[station_kind(name)].subscribes:
                    self._listeners[kind].append(self._inboxes[name])
            self._recorder = self._record(settings, opened) if settings.recorder.bag else None
            self._opened = opened.pop_all()

    def _record(self, settings: Settings, opened: ExitStack) -> RecorderStation:
        recorder = RecorderStation(BagWriter(settings, simulated=True))
        self.taps.append(recorder.record)
        return opened.enter_context(closing(recorder))

    def step(self) -> None:
        """Advance the world by one tick, and then step each station once."""
        shift = self.shift
        request = shift.step(shift.plan.step)
        now = shift.world.now
        if request:
            shift.operator.receive(request, self.runners["conveyor"].request(request, now))
        for name, runner in self.runners.items():
            inbox = self._inboxes[name]
            runner.conditions = shift.world.faults.active
            runner.clock_offset = shift.world.faults.clock_offset
            said = runner.step(now, inbox)
            inbox.clear()
            for message in said:
                self.publish(message)
        for message in self._recorder.step(now, []) if self._recorder else ():
            self.publish(message)

    def publish(self, message: Message) -> None:
        """Deliver a message to the stations that subscribe to it, the referee and the taps."""
        kind = type(message)
        for inbox in self._listeners[kind]:
            inbox.append(message)
        if kind is LineState or kind is SlabGrade:
            self.shift.receive(message)
        for tap in self.taps:
            tap(message, self.shift.world.now)

    def run(self, show: Callable[[Shift], None] = lambda _: None) -> None:
        """Step until the shift ends, and call `show` after each step.

        The result is written however it ends.
        """
        shift, began = self.shift, time.monotonic()
        with self._opened, closing(shift):
            while not (shift.complete or shift.failure):
                self.step()
                show(shift)
                if speed := shift.plan.speed:
                    due = began + (shift.world.now - shift.plan.start) / speed
                    time.sleep(max(0.0, due - time.monotonic()))
