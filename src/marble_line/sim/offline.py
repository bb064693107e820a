"""Runs the stations one after another in one thread, without ROS and the same way every time."""

import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import ExitStack, closing

from marble_line.assembly import STATIONS, stations_of
from marble_line.bags.recorder import RecorderStation
from marble_line.bags.writer import BagWriter
from marble_line.line.messages import LineState, Message, SlabGrade
from marble_line.settings import Settings
from marble_line.sim.plan import STEP, Plan
from marble_line.sim.post import ExposedPost
from marble_line.sim.shift import Shift


class OfflineLine:
    def __init__(self, settings: Settings, plan: Plan) -> None:
        self.shift = Shift(settings, plan)
        self.posts: dict[str, ExposedPost] = {}
        self.taps: list[Callable[[Message, float], None]] = []  # each hears every message
        self._inboxes: dict[str, list[Message]] = {}
        self._listeners: defaultdict[type, list[list[Message]]] = defaultdict(list)
        with ExitStack() as opened:
            for name in stations_of(settings):
                post = ExposedPost(name, settings, self.shift.devices.__getitem__, plan.start, plan)
                self.posts[name] = opened.enter_context(closing(post))
                self._inboxes[name] = []
                for kind in STATIONS[name].hears:
                    self._listeners[kind].append(self._inboxes[name])
            self._recorder = self._record(settings, opened) if settings.recorder.bag else None
            self._opened = opened.pop_all()

    def _record(self, settings: Settings, opened: ExitStack) -> RecorderStation:
        recorder = RecorderStation(BagWriter(settings, simulated=True))
        self.taps.append(recorder.record)
        return opened.enter_context(closing(recorder))

    def step(self) -> None:
        shift = self.shift
        request = shift.step(STEP)
        now = shift.world.now
        if request:
            shift.operator.hear(request, self.posts["conveyor"].request(request, now))
        for name, post in self.posts.items():
            inbox = self._inboxes[name]
            post.conditions = shift.world.faults.in_force
            post.clock_offset = shift.world.faults.clock_offset
            said = post.step(now, inbox)
            inbox.clear()
            for message in said:
                self.publish(message)
        for message in self._recorder.step(now, []) if self._recorder else ():
            self.publish(message)

    def publish(self, message: Message) -> None:
        kind = type(message)
        for inbox in self._listeners[kind]:
            inbox.append(message)
        if kind is LineState or kind is SlabGrade:
            self.shift.hear(message)
        for tap in self.taps:
            tap(message, self.shift.world.now)

    def run(self, show: Callable[[Shift], None] = lambda _: None) -> None:
        """To the end of the shift. The result is written however it ends."""
        shift, began = self.shift, time.monotonic()
        with self._opened, closing(shift):
            while not (shift.complete or shift.failure):
                self.step()
                show(shift)
                if speed := shift.plan.speed:
                    due = began + (shift.world.now - shift.plan.start) / speed
                    time.sleep(max(0.0, due - time.monotonic()))
