"""Talks to a running line from outside it, as `ros2 service call` and `ros2 topic echo` would."""

import os
import queue
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from marble_line_ros.srv import Operate
from rclpy.node import Node

from marble_line.common.errors import MarbleLineError
from marble_line.line.messages import LineState, Reply, Request
from marble_line.ros import convert
from marble_line.ros.runtime import ros_context, spinning
from marble_line.ros.services import call_service
from marble_line.ros.topics import OPERATE, TOPICS

TIMEOUT = 10.0
_NO_LINE = "no line answers; is it running, in this namespace and ROS_DOMAIN_ID?"


def operate(request: Request, arguments: list[str]) -> Reply:
    """Send an operator's request to a running line. `arguments` are ROS's, for its namespace."""
    with client_node(arguments) as node, spinning(node, queue.SimpleQueue()):
        client: Any = node.create_client(Operate, OPERATE)
        if client.wait_for_service(TIMEOUT):
            response = call_service(client, convert.to_ros(request, Operate.Request()), TIMEOUT)
            if response is not None:
                return convert.from_ros(Reply, response)
    raise MarbleLineError(_NO_LINE)


def line_state(arguments: list[str]) -> LineState:
    """Fetch the latest report of a running line. `arguments` are ROS's, for its namespace."""
    received: queue.SimpleQueue[Any] = queue.SimpleQueue()
    with client_node(arguments) as node, spinning(node, queue.SimpleQueue()):
        topic = TOPICS[LineState]
        node.create_subscription(convert.ros_type(LineState), topic.name, received.put, topic.qos)
        try:
            return convert.from_ros(LineState, received.get(timeout=TIMEOUT))
        except queue.Empty:
            raise MarbleLineError(_NO_LINE) from None


@contextmanager
def client_node(arguments: list[str]) -> Iterator[Node]:
    """Start ROS, and give a temporary node from which to talk to a line."""
    with ros_context(arguments):
        node = Node(f"marble_line_client_{os.getpid()}")
        try:
            yield node
        finally:
            node.destroy_node()
