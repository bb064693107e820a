"""The `classifier` node, which also grades pictures that come from no line."""

from marble_line.line.messages import SlabImage
from marble_line.ros.nodes.station import StationNode


class ClassifierNode(StationNode):
    """Runs the classifier station, with or without a conveyor."""

    _has_a_picture = False

    def enqueue(self, item: object) -> None:
        self._has_a_picture |= isinstance(item, SlabImage)
        super().enqueue(item)

    def is_matched(self) -> bool:
        """When `ros2 bag play` sends the pictures, there is no conveyor to wait for."""
        alone = self._has_a_picture and not self.peers.conveyors()
        return alone or super().is_matched()
