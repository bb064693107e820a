"""The `player` node: plays a bag to a live classifier and the viewers, under `replay/`.

It has no publisher for commands, so nothing that it plays can move a device.
"""

import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from rcl_interfaces.msg import ParameterDescriptor

from marble_line.bags.line_bag import LineBag
from marble_line.bags.reader import Bag
from marble_line.bags.replay_settings import NAMESPACE
from marble_line.bags.storage import BagError
from marble_line.common.errors import MarbleLineError, UsageError
from marble_line.line.messages import (
    BeltState,
    CommandResult,
    DriveState,
    GateState,
    GripperState,
    LineState,
    SlabGrade,
    SlabImage,
    StationStatus,
)
from marble_line.ros.node import ExitQueue, LineNode
from marble_line.ros.parameters import declare_text

PLAYED = (SlabImage, LineState, BeltState, DriveState, GripperState, GateState)

#: Pictures that the classifier may be behind by. Then the player waits, whatever its rate.
AHEAD = 2

#: Seconds: the longest pause in a bag that is played, and the longest wait for the classifier.
LONGEST_PAUSE = 5.0
TIMEOUT = 180.0


class _Stopped(Exception):
    pass


class PlayerNode(LineNode):
    """Publishes a bag's pictures and states, and waits for the classifier to keep up."""

    topic_prefix = f"{NAMESPACE}/"

    def __init__(self, name: str, exits: ExitQueue, **options: Any) -> None:
        super().__init__(name, exits, **options)
        bag = declare_text(self, "bag", "", "The bag to play")
        topic = declare_text(self, "topic", "", "Its image topic, if it has several")
        about = ParameterDescriptor(
            description="Times real time; 0 is as fast as it goes", dynamic_typing=True
        )
        self._rate = float(str(self.declare_parameter("rate", 1.0, about).value))
        if not (bag and self._rate >= 0):
            raise UsageError("the player needs a `bag` parameter, and a `rate` of 0 or more")
        self._source = LineBag(Bag(Path(bag)), topic, bits=self.settings.devices.camera.bits)
        self._played = self._graded = 0
        self._ready = False
        self._thread = threading.Thread(target=self._work, name=name, daemon=True)
        self.advertise(*PLAYED)
        self.subscribe(SlabGrade, self._on_grade)
        self.subscribe(StationStatus, self._on_status)
        self.subscribe(CommandResult, lambda _: None)  # a station starts once all it says is heard

    def on_start(self) -> None:
        self._thread.start()

    def on_shutdown(self) -> None:
        self._thread.join()
        super().on_shutdown()

    def health(self) -> tuple[str, str, dict[str, object]]:
        return "", "", {"Slabs played": self._played}

    def _on_status(self, status: StationStatus) -> None:
        self._ready = self._ready or status.station == "classifier"

    def _on_grade(self, grade: SlabGrade) -> None:
        self.get_logger().info(f"{grade.slab_id}: {grade.grade or grade.reason}")
        self._graded += 1

    def _work(self) -> None:
        try:
            self._play()
            self.exits.put(None)
        except _Stopped:
            pass
        except BaseException as error:
            self.exits.put(error)

    def _play(self) -> None:
        self._wait_for(lambda: self._ready and self._subscribers_are_known())
        due, before = time.monotonic(), float("inf")
        for recorded, message in self._source.read(*PLAYED):
            if self._rate:
                pause = min(max(recorded - before, 0.0), LONGEST_PAUSE) / self._rate
                due, before = max(due + pause, time.monotonic() - 1), recorded
            self._sleep(due - time.monotonic())
            if isinstance(message, SlabImage):
                self._wait_for(lambda: self._played - self._graded < AHEAD)
                self._played += 1
            self.publish(message)
        self._wait_for(lambda: self._graded >= self._played)
        self.get_logger().info(f"played {self._played} slabs")
        if problems := self._source.bag.problems:
            raise BagError("; ".join(problems))

    def _subscribers_are_known(self) -> bool:
        """Whether each subscriber to the pictures is discovered. Raises if one is a conveyor."""
        matched = self.publisher_for[SlabImage].get_subscription_count()
        known = self.peers.subscribers(SlabImage)
        if set(known) & set(self.peers.publishers(LineState)):
            raise UsageError(f"a line is running in {NAMESPACE}/; replay in another namespace")
        return 0 < matched <= len(known)

    def _wait_for(self, condition: Callable[[], bool]) -> None:
        deadline = time.monotonic() + TIMEOUT
        while not condition():
            if time.monotonic() > deadline:
                raise MarbleLineError(f"no classifier answers in {NAMESPACE}/")
            self._sleep(0.01)

    def _sleep(self, seconds: float) -> None:
        if self.shutting_down.wait(max(seconds, 0.0)):
            raise _Stopped
