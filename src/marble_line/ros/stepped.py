"""A node whose work is done in steps on a thread of its own, so that no device can block it.

On a real line it steps whenever something arrives, and at least once a period. In a simulation it
steps once for each of the world's ticks, and the world waits until it has.
"""

import queue
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from marble_line_ros.msg import SimAck, SimTick

from marble_line.line.messages import BeltState
from marble_line.ros import convert, timing
from marble_line.ros.node import Endings, LineNode
from marble_line.ros.topics import EVENTS, SIM_ACK, SIM_TICK

_END = object()


class SteppedNode(LineNode):
    period = 0.1

    def __init__(self, name: str, endings: Endings, **options: Any) -> None:
        super().__init__(name, endings, **options)
        self.now = 0.0  # of the latest step: the world's time, or else the steady clock's
        self.clock_offset = 0.0  # from that to the wall clock
        self.conditions: Sequence[str] = ()  # the simulation's faults that strike nodes
        self._queue: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._worker = threading.Thread(target=self._work, name=name, daemon=True)
        self._stepped = 0
        self._linked = False

    def step(self, inbox: list[Any]) -> None:
        """Do the node's work at `self.now`, with what was posted since the last step."""
        raise NotImplementedError

    def close(self) -> None:
        """Called on the same thread, after the last step."""

    def is_linked(self) -> bool:
        """Whether what it says will be heard. No step is made until it is."""
        return True

    def post(self, item: object) -> None:
        """Hand something to the next step. A function is called on the steps' thread instead."""
        if isinstance(item, BeltState) and not self.lockstep:
            item = self.belt_clock.local(item, time.monotonic())
        self._queue.put(item)

    def say(self, message: object) -> None:
        super().say(message if self.lockstep else timing.stamped(message))

    def begin(self) -> None:
        if self.lockstep:
            # Made last, so that the executor takes the messages that came before a tick first.
            self.create_subscription(SimTick, SIM_TICK, self._hear_tick, EVENTS)
            self._acks = self.create_publisher(SimAck, SIM_ACK, EVENTS)
            self.every(0.25, self._acknowledge)
        self._worker.start()

    def end(self) -> None:
        self.post(_END)
        self._worker.join()
        super().end()

    def _hear_tick(self, tick: Any) -> None:
        """A simulation started by mistake beside another must not join in with it."""
        stamp = convert.from_time(tick.header.stamp)
        if self._stepped or (self.plan and self.plan.has_step(tick.step, stamp)):
            self.post(tick)

    def _acknowledge(self) -> None:
        if self._linked:
            self._acks.publish(SimAck(node=self.role, step=self._stepped))

    def _work(self) -> None:
        try:
            try:
                self._step_until_ended()
            finally:
                self.close()
        except BaseException as error:
            self.endings.put(error)

    def _step_until_ended(self) -> None:
        inbox: list[Any] = []
        while True:
            tick = None
            calls: list[Callable[[], None]] = []
            for item in self._arrivals():
                if item is _END:
                    if inbox and self.now:
                        self.step(inbox)
                    return
                if isinstance(item, SimTick):
                    tick = item
                else:
                    (calls if callable(item) else inbox).append(item)
            self._linked = self._linked or self.is_linked()
            if self._linked and (not self.lockstep or (tick and tick.step > self._stepped)):
                self.now = convert.from_time(tick.header.stamp) if tick else time.monotonic()
                self.clock_offset = tick.clock_offset if tick else time.time() - time.monotonic()
                self.conditions = tick.conditions if tick else ()
                self.step(inbox)
                inbox = []
                if tick:
                    self._stepped = tick.step
                    self._acknowledge()
            elif not self._linked:
                inbox = inbox[-EVENTS.depth :]
            for call in calls:
                call()

    def _arrivals(self) -> list[Any]:
        items = []
        with suppress(queue.Empty):
            items.append(self._queue.get(timeout=self.period))
            while True:
                items.append(self._queue.get_nowait())
        return items
