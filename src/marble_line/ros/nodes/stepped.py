"""A node whose work is done in steps on a thread of its own, so that no device can block it.

On a real line it steps whenever something arrives, and at least once a period. In a simulation it
steps once for each of the world's ticks, and the world waits until it has.
"""

import queue
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from marble_line_ros.msg import SimAck, SimTick

from marble_line.line.messages import BeltState
from marble_line.ros import convert
from marble_line.ros.node import ExitQueue, LineNode
from marble_line.ros.topics import EVENTS, SIM_ACK, SIM_TICK

_END = object()


class SteppedNode(LineNode):
    """The base of the stations' nodes and the recorder's. `period` is in seconds."""

    period = 0.1

    def __init__(self, name: str, exits: ExitQueue, **options: Any) -> None:
        super().__init__(name, exits, **options)
        self.now = 0.0  # of the latest step: the world's time, or else the steady clock's
        self.clock_offset = 0.0  # from that to the wall clock
        self.conditions: Sequence[str] = ()  # the simulation's faults that strike nodes
        self._queue: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._worker = threading.Thread(target=self._work, name=name, daemon=True)
        self._stepped = 0
        self._matched = False

    def step(self, inbox: list[Any]) -> None:
        """Do the node's work at `self.now`, with what was enqueued since the last step."""
        raise NotImplementedError

    def close(self) -> None:
        """Release what the node has opened.

        It is called on the steps' thread, after the last step.
        """

    def is_matched(self) -> bool:
        """Whether its publishers are matched with their subscribers.

        No step is made until they are.
        """
        return True

    def enqueue(self, item: object) -> None:
        """Hand something to the next step. A function is called on the steps' thread instead."""
        if isinstance(item, BeltState) and not self.lockstep:
            item = self.belt_clock.local(item, self.clock.now())
        self._queue.put(item)

    def publish(self, message: object) -> None:
        super().publish(message if self.lockstep else self.clock.stamped(message))

    def on_start(self) -> None:
        if self.lockstep:
            # Made last, so that the executor takes the messages that came before a tick first.
            self.create_subscription(SimTick, SIM_TICK, self._on_tick, EVENTS)
            self._acks = self.create_publisher(SimAck, SIM_ACK, EVENTS)
            self.call_every(0.25, self._acknowledge)
        self._worker.start()

    def on_shutdown(self) -> None:
        self.enqueue(_END)
        self._worker.join()
        super().on_shutdown()

    def _on_tick(self, tick: Any) -> None:
        """A simulation started by mistake beside another must not join in with it."""
        stamp = convert.from_time(tick.header.stamp)
        if self._stepped or (self.plan and self.plan.has_step(tick.step, stamp)):
            self.enqueue(tick)

    def _acknowledge(self) -> None:
        if self._matched:
            self._acks.publish(SimAck(node=self.role, step=self._stepped))

    def _work(self) -> None:
        try:
            try:
                self._step_until_ended()
            finally:
                self.close()
        except BaseException as error:
            self.exits.put(error)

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
            self._matched = self._matched or (self._knows_the_time() and self.is_matched())
            if self._matched and (not self.lockstep or (tick and tick.step > self._stepped)):
                self.now = convert.from_time(tick.header.stamp) if tick else self.clock.now()
                self.clock_offset = tick.clock_offset if tick else self.clock.offset()
                self.conditions = tick.conditions if tick else ()
                self.step(inbox)
                inbox = []
                if tick:
                    self._stepped = tick.step
                    self._acknowledge()
            elif not self._matched:
                inbox = inbox[-EVENTS.depth :]
            for call in calls:
                call()

    def _knows_the_time(self) -> bool:
        """Simulated time is unknown until `/clock` is heard. A world's ticks bring their own."""
        return self.lockstep or self.clock.now() > 0

    def _arrivals(self) -> list[Any]:
        items = []
        with suppress(queue.Empty):
            items.append(self._queue.get(timeout=self.period))
            while True:
                items.append(self._queue.get_nowait())
        return items
