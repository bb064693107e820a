"""One end of a timed ROS link, for bench_line.py: `transport.py send|receive|grade [MODEL]`."""

import json
import sys
import time

import rclpy
from harness import seconds, stone

from marble_line.line.messages import CommandResult, SlabGrade, SlabImage, StationStatus
from marble_line.ros.convert import from_ros, ros_type, to_ros
from marble_line.ros.runtime import ros_context
from marble_line.ros.topics import TOPICS

COUNT = 30
INTERVAL = 0.25  # 240 slabs a minute


def listen(node, kind):
    """The age of each message as it arrives."""
    heard = []

    def hear(message):
        value = from_ros(kind, message)  # and then dropped, as a node drops it
        heard.append(time.time() - getattr(value, "stamp", 0))

    node.create_subscription(ros_type(kind), TOPICS[kind].name, hear, TOPICS[kind].qos)
    return heard


def spin_until(node, condition, patience=120):
    deadline = time.monotonic() + patience
    while not condition() and time.monotonic() < deadline:
        rclpy.spin_once(node, timeout_sec=0.05)


def camera(node):
    topic, pixels = TOPICS[SlabImage], stone(1333, 2000)
    outlet = node.create_publisher(ros_type(SlabImage), topic.name, topic.qos)
    spin_until(node, outlet.get_subscription_count)
    return outlet, lambda: SlabImage(time.time(), "S", 0.0, pixels)


def send(node):
    outlet, slab = camera(node)
    for _ in range(COUNT):
        time.sleep(INTERVAL)
        outlet.publish(to_ros(slab()))
    spin_until(node, lambda: not outlet.get_subscription_count())


def receive(node):
    images = listen(node, SlabImage)
    spin_until(node, lambda: images)
    spin_until(node, lambda: len(images) == COUNT, 2 * COUNT * INTERVAL)
    print(json.dumps(images))


def grade(node):
    """Stands where the camera and the conveyor do, beside a real classifier node."""
    from marble_line.bringup.assembly import load_model
    from marble_line.bringup.grader import ModelGrader

    grader = ModelGrader(load_model(sys.argv[2]))
    grades, statuses = listen(node, SlabGrade), listen(node, StationStatus)
    listen(node, CommandResult)
    outlet, slab = camera(node)
    spin_until(node, lambda: statuses)
    times = []
    for count in range(COUNT):
        time.sleep(INTERVAL)
        direct = seconds(lambda: grader.grade(slab()))
        time.sleep(INTERVAL)
        outlet.publish(to_ros(slab()))
        spin_until(node, lambda count=count: len(grades) > count)
        times.append((grades[-1], direct))
    print(json.dumps(times))


with ros_context():
    role = {"send": send, "receive": receive, "grade": grade}[sys.argv[1]]
    role(rclpy.create_node("camera" if role is send else "conveyor"))
