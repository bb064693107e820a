"""The `camera` node, which also shows each whole frame, since no other node has it."""

from typing import Any

from sensor_msgs.msg import Image

from marble_line.line.camera import CameraStation
from marble_line.ros.node import Endings
from marble_line.ros.stations import StationNode
from marble_line.ros.view import for_a_screen


class CameraNode(StationNode):
    def __init__(self, name: str, endings: Endings, **options: Any) -> None:
        super().__init__(name, endings, **options)
        self._frames = self.create_publisher(Image, "view/camera", 1)

    def step(self, inbox: list[Any]) -> None:
        super().step(inbox)
        station = self._post and self._post.station
        if isinstance(station, CameraStation) and (frame := station.unseen_frame):
            station.unseen_frame = None
            if self._frames.get_subscription_count():
                self._frames.publish(for_a_screen(frame.pixels, self.now + self.clock_offset))
