"""Talks to a running line from outside it, as `ros2 service call` and `ros2 topic echo` would."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import rclpy
from marble_line_ros.srv import Operate
from rclpy.node import Node
from rclpy.task import Future

from marble_line.errors import MarbleLineError
from marble_line.line.messages import LineState, Reply, Request
from marble_line.ros import convert
from marble_line.ros.runtime import ros
from marble_line.ros.topics import OPERATE, TOPICS

PATIENCE = 10.0
_NO_LINE = "no line answers; is it running, in this namespace and ROS_DOMAIN_ID?"


def operate(request: Request, arguments: list[str]) -> Reply:
    with visitor(arguments) as node:
        client: Any = node.create_client(Operate, OPERATE)
        if not client.wait_for_service(PATIENCE):
            raise MarbleLineError(_NO_LINE)
        call = client.call_async(convert.to_ros(request, Operate.Request()))
        return convert.from_ros(Reply, _outcome(node, call))


def line_state(arguments: list[str]) -> LineState:
    with visitor(arguments) as node:
        heard: Any = Future()
        topic = TOPICS[LineState]
        node.create_subscription(
            convert.ros_type(LineState), topic.name, heard.set_result, topic.qos
        )
        return convert.from_ros(LineState, _outcome(node, heard))


@contextmanager
def visitor(arguments: list[str]) -> Iterator[Node]:
    with ros(arguments):
        node = Node(f"visitor_{os.getpid()}")
        try:
            yield node
        finally:
            node.destroy_node()


def _outcome(node: Node, future: Future) -> object:
    rclpy.spin_until_future_complete(node, future, timeout_sec=PATIENCE)
    if not future.done():
        raise MarbleLineError(_NO_LINE)
    return future.result()
