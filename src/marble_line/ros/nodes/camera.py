"""The `camera` node, which also shows each whole frame, since no other node has it."""

from typing import Any

from sensor_msgs.msg import CameraInfo, Image

from marble_line.line.stations.camera import CameraStation
from marble_line.ros.node import ExitQueue
from marble_line.ros.nodes.station import StationNode
from marble_line.ros.visualization.pictures import camera_info_for, screen_sized_image


class CameraNode(StationNode):
    """Runs the camera station, and publishes its frames for the viewers."""

    def __init__(self, name: str, exits: ExitQueue, **options: Any) -> None:
        super().__init__(name, exits, **options)
        self._frames = self.create_publisher(Image, "view/camera", 1)
        self._info = self.create_publisher(CameraInfo, "view/camera_info", 1)

    def step(self, inbox: list[Any]) -> None:
        super().step(inbox)
        station = self._runner and self._runner.station
        seen = station.take_frame_for_viewers() if isinstance(station, CameraStation) else None
        if seen and (self._frames.get_subscription_count() or self._info.get_subscription_count()):
            pixels, lens = seen
            image = screen_sized_image(pixels, self.now + self.clock_offset)
            self._info.publish(camera_info_for(image, lens))
            self._frames.publish(image)
