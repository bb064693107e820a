"""Gates that another node switches, with a topic for each gate and for each lane's full sensor."""

from rclpy.node import Node
from std_msgs.msg import Bool

from marble_line.devices.protocols import DeviceError
from marble_line.devices.settings import GateDeviceSettings
from marble_line.ros.backends.latest_message import LatestMessage


class TopicGates:
    """Publishes each gate's state when it changes, and again at every check."""

    def __init__(self, settings: GateDeviceSettings, node: Node) -> None:
        self._node = node
        self._gates = [node.create_publisher(Bool, f"{name}/open", 10) for name in settings.topics]
        self._lanes = [
            LatestMessage(node, Bool, f"{name}/full", settings.timeout)
            for name in settings.topics
            if settings.reports_full
        ]
        self._opened: dict[int, bool] = {}

    def check(self) -> None:
        for gate in self._gates:
            if not gate.get_subscription_count():
                raise DeviceError(f"nothing listens on {gate.topic_name}; start its node")
        for number, on in self._opened.items():  # for a node that has restarted
            self._gates[number].publish(Bool(data=on))
        self.full()

    def switch(self, opened: tuple[bool, ...]) -> None:
        for number, on in enumerate(opened):
            if self._opened.get(number) != on:
                self._gates[number].publish(Bool(data=on))
        self._opened = dict(enumerate(opened))

    def full(self) -> tuple[bool, ...]:
        return tuple(lane.get().data for lane in self._lanes) or (False,) * len(self._gates)

    def close(self) -> None:
        self.switch((False,) * len(self._opened))
        for lane in self._lanes:
            lane.close()
        for gate in self._gates:
            self._node.destroy_publisher(gate)


DRIVER = TopicGates
