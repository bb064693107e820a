"""The `recorder` node: writes every topic of the line to a bag, as the bytes arrive."""

import time
from functools import partial
from typing import Any

from rclpy.qos import DurabilityPolicy, QoSProfile

from marble_line.bags.recorder import RecorderStation
from marble_line.bags.writer import BagWriter
from marble_line.bringup.assembly import STATIONS, station_kind, stations_of
from marble_line.common.errors import UsageError
from marble_line.line.messages import LineState, SlabGrade, SlabImage
from marble_line.ros import convert
from marble_line.ros.node import ExitQueue
from marble_line.ros.nodes.stepped import SteppedNode
from marble_line.ros.topics import EVENTS, TOPICS

#: Seconds at shutdown: of silence before the line counts as gone, and the most to wait for that
#: or for a last grade. `launch` allows five.
QUIET = 0.6
LINGER = 4.0

#: Other readers want only the newest state.
_EVERY_STATE = QoSProfile(depth=EVENTS.depth, durability=DurabilityPolicy.TRANSIENT_LOCAL)


class RecorderNode(SteppedNode):
    """Subscribes to every topic of the line, and writes it to the bag.

    It writes in the callbacks and keeps no queue, so a stuck disk cannot fill the memory.
    """

    sections = ("recorder",)

    def __init__(self, name: str, exits: ExitQueue, **options: Any) -> None:
        super().__init__(name, exits, **options)
        if not self.settings.recorder.bag:
            raise UsageError("the recorder needs the setting recorder.bag")
        self._bag = BagWriter(self.settings, self.lockstep, self.get_namespace())
        self._station = RecorderStation(self._bag)
        self._offset = self.clock.offset()  # fixed, so that a bag's time never goes back
        self._heard_at = 0.0
        self._grade_is_due = False
        self.advertise(*RecorderStation.publishes)
        self._subscription_for = {
            kind: self.create_subscription(
                convert.ros_type(kind),
                self.peers.topic(kind),
                partial(self._record, kind),
                topic.qos if kind is not LineState else _EVERY_STATE,
                raw=True,
            )
            for kind, topic in TOPICS.items()
        }

    def _record(self, kind: type, data: bytes) -> None:
        if self.plan and self.lockstep:
            now = self.now or self.plan.start
        else:
            now = self.clock.now() + self._offset
        self._bag.write(kind, data, now)
        self._heard_at = time.monotonic()
        if kind in (SlabImage, SlabGrade):
            self._grade_is_due = kind is SlabImage

    def is_matched(self) -> bool:
        """Whether every station's publishers are matched.

        The belt starts on the recorder's word.
        """
        kinds = map(station_kind, stations_of(self.settings))
        stations = [STATIONS[kind] for kind in kinds] + [RecorderStation]
        return all(
            subscription.get_publisher_count()
            >= sum(kind in station.publishes for station in stations)
            for kind, subscription in self._subscription_for.items()
        )

    def step(self, inbox: list[Any]) -> None:
        for status in self._station.step(self.now, []):
            self.publish(status)

    def health(self) -> tuple[str, str, dict[str, object]]:
        return "", self._bag.warning, {"Messages lost": self._bag.lost}

    def on_shutdown(self) -> None:
        """Wait for the other nodes' last messages, since under `launch` all nodes stop at once."""
        super().on_shutdown()
        began = time.monotonic()
        while (now := time.monotonic()) < began + LINGER:
            if now > max(began, self._heard_at) + QUIET and not self._grade_is_due:
                break
            time.sleep(0.05)

    def destroy_node(self) -> None:
        super().destroy_node()
        self._station.close()
