"""Plays a bag through the live classifier and the viewers, all under `replay/`.

It starts no conveyor and no device, and shuts down when the bag is over.
"""

from pathlib import Path

from launch.actions import IncludeLaunchDescription
from pydantic import NonNegativeFloat

from marble_line.bags.replay_settings import NAMESPACE, prepare_replay
from marble_line.ros.launching import (
    NODE_ARGUMENTS,
    launch_argument,
    launch_description,
    node_actions,
    scratch,
)

ARGUMENTS = {
    "bag": (None, "A rosbag2 folder, or an .mcap or .db3 file"),
    "model": ("", "Grade with this model, not with the first in the bag"),
    "topic": ("", "The image topic, if the bag has several"),
    "bits": ("0", "Bits that the camera fills in a 16-bit pixel, if the pixels do not show it"),
    "rate": ("1", "Times real time; 0 is as fast as the classifier goes"),
    "rviz": ("false", "Open rviz2"),
    "namespace": ("", "Put `replay/` inside this ROS namespace"),
    **NODE_ARGUMENTS,
}


def start(context):
    bag, topic = launch_argument(context, "bag", Path), launch_argument(context, "topic", str) or ""
    rate = launch_argument(context, "rate", NonNegativeFloat) or 0
    config = prepare_replay(bag, topic, launch_argument(context, "model", Path), scratch())
    playing = {"bag": str(bag.absolute()), "topic": topic, "rate": str(rate)}
    playing["devices.camera.bits"] = launch_argument(context, "bits", str) or "0"
    player = node_actions(context, ["player"], playing, "player")

    inside = f"{launch_argument(context, 'namespace', str) or ''}/{NAMESPACE}"
    context.launch_configurations["namespace"] = inside
    listeners = node_actions(context, ["classifier", "view"], {"config": str(config)}, "classifier")
    viewers = IncludeLaunchDescription(str(Path(__file__).with_name("view.launch.py")))
    return [viewers, *player, *listeners]  # a missing viewer must fail before any node starts


def generate_launch_description():
    return launch_description(ARGUMENTS, start)
