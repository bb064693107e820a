"""Photo-eyes, an encoder and the emergency stop, as another node publishes them."""

import math
from collections import deque
from functools import partial

from rclpy.node import Node
from std_msgs.msg import Bool, Float64

from marble_line.devices.protocols import EyeChange, Reading
from marble_line.devices.settings import SensorSettings
from marble_line.ros.backends.latest_message import LatestMessage


class TopicSensors:
    """Reads each sensor from a topic of its own."""

    def __init__(self, settings: SensorSettings, node: Node) -> None:
        self._scale = settings.metres_per_count
        self._changes: deque[EyeChange] = deque(maxlen=256)
        self._blocked: dict[int, bool] = {}
        self._unbroken = False  # changes count only from one good reading to the next
        self._encoder: LatestMessage | None = None
        listen = partial(LatestMessage, node, timeout=settings.timeout)
        if self._scale:
            self._encoder = listen(
                Float64,
                f"{settings.topics}/encoder",
                wanted=lambda count: math.isfinite(count.data),
            )
        self._stop = listen(Bool, f"{settings.topics}/emergency_stop")
        self._eyes = [
            listen(Bool, f"{settings.topics}/{name}", wanted=partial(self._note_change, eye))
            for eye, name in enumerate(settings.eye_topics)
        ]

    def check(self) -> None:
        for topic in self._topics():
            topic.get()

    def read(self) -> Reading:
        changes = tuple(self._changes.popleft() for _ in range(len(self._changes)))
        unbroken, self._unbroken = self._unbroken, False
        blocked = tuple(eye.get().data for eye in self._eyes)
        position = self._encoder.get().data * self._scale if self._encoder else None
        stopped = self._stop.get().data
        self._unbroken = True
        return Reading(position, blocked, stopped, changes if unbroken else ())

    def close(self) -> None:
        for topic in self._topics():
            topic.close()

    def _topics(self) -> list[LatestMessage]:
        return [topic for topic in (*self._eyes, self._stop, self._encoder) if topic]

    def _note_change(self, eye: int, level: Bool) -> bool:
        if self._blocked.get(eye, level.data) != level.data:
            count = self._encoder.peek() if self._encoder else None
            self._changes.append(EyeChange(eye, level.data, count and count.data * self._scale))
        self._blocked[eye] = level.data
        return True


DRIVER = TopicSensors
