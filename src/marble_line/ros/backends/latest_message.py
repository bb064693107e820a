"""Keeps the latest message on a topic, for as long as it is fresh."""

import threading
import time
from collections.abc import Callable
from typing import Any

from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data

from marble_line.devices.protocols import DeviceError

#: True while the vacuum switch says that the gripper holds something.
HOLDING_TOPIC = "gripper/holding"


class LatestMessage:
    """A best-effort subscription, which matches every publisher.

    `wanted` is called with each message, and decides whether it is kept.
    """

    def __init__(
        self,
        node: Node,
        kind: type,
        topic: str,
        timeout: float,
        wanted: Callable[[Any], bool] = lambda message: True,
    ) -> None:
        self._node, self._timeout, self._wanted = node, timeout, wanted
        self._news = threading.Condition()
        self._message, self._heard = None, float("-inf")
        self._subscription = node.create_subscription(
            kind, topic, self._receive, qos_profile_sensor_data
        )

    def peek(self) -> Any:
        """The last message however old, or None."""
        return self._message

    def get(self) -> Any:
        """The latest message. Raises `DeviceError` if it is older than the timeout."""
        with self._news:
            if self._news.wait_for(self._is_fresh, self._timeout / 4):
                return self._message
        raise DeviceError(
            f"nothing usable on {self._subscription.topic_name}; publish "
            f"{self._subscription.msg_type.__name__} there at least every {self._timeout / 2:g} s"
        )

    def close(self) -> None:
        """End the subscription."""
        self._node.destroy_subscription(self._subscription)

    def _is_fresh(self) -> bool:
        return time.monotonic() - self._heard <= self._timeout

    def _receive(self, message: Any) -> None:
        if self._wanted(message):
            with self._news:
                self._message, self._heard = message, time.monotonic()
                self._news.notify_all()
