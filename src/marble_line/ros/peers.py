"""Recognises the line's other nodes by their topics, so that any of them can be renamed."""

from rclpy.node import Node

from marble_line.line.messages import Command, CommandResult, SlabImage, StationStatus
from marble_line.wire.topics import topic_of

#: A node's namespace and name.
NodeId = tuple[str, str]
#: What the middleware reports for an endpoint whose node it has not discovered yet.
_UNKNOWN = "_NODE_NAME_UNKNOWN_"


class Peers:
    """Asks the ROS graph who uses the line's topics, as `node` sees them after remapping."""

    def __init__(self, node: Node, simulated: bool, prefix: str = "") -> None:
        """`prefix` goes before each topic's name."""
        self._node, self._simulated, self._prefix = node, simulated, prefix

    def topic(self, kind: type) -> str:
        """The name of the topic that carries this kind of message, before remapping."""
        return self._prefix + topic_of(kind, self._simulated)

    def publishers(self, kind: type) -> list[NodeId]:
        """The node of each publisher of this kind of message, as far as it is known yet."""
        return _nodes(self._node.get_publishers_info_by_topic(self.topic(kind)))

    def subscribers(self, kind: type) -> list[NodeId]:
        """The node of each subscription to this kind of message, as far as it is known yet."""
        return _nodes(self._node.get_subscriptions_info_by_topic(self.topic(kind)))

    def conveyors(self) -> set[NodeId]:
        """The nodes that send commands and take their results. A bag's player only sends."""
        return set(self.publishers(Command)) & set(self.subscribers(CommandResult))

    def players(self) -> set[NodeId]:
        """Our own `player` nodes, which send pictures and take results in a conveyor's place."""
        return set(self.publishers(SlabImage)) & set(self.subscribers(CommandResult))

    def stations(self) -> set[NodeId]:
        """The stations and the recorder: all that report a status."""
        return set(self.publishers(StationStatus))


def _nodes(endpoints: list) -> list[NodeId]:
    return [
        (each.node_namespace, each.node_name) for each in endpoints if each.node_name != _UNKNOWN
    ]
