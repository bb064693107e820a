"""A real line, one process a node. A node that dies is restarted, and the line waits, held."""

from pathlib import Path

from marble_line.bringup.assembly import station_kind
from marble_line.bringup.startup import prepare_line
from marble_line.common.errors import UsageError
from marble_line.common.schema import suggest
from marble_line.ros.launching import (
    NODE_ARGUMENTS,
    launch_argument,
    launch_description,
    node_actions,
    scratch,
)
from marble_line.ros.parameters import shared_overrides
from marble_line.ros.runtime import NODES

ARGUMENTS = {
    "config": (None, "The line's settings file"),
    "record": ("", "Record a bag in this new folder"),
    "console": ("false", "Serve the operator's page"),
    "namespace": ("", "The line's ROS namespace"),
    "elsewhere": ("", "Nodes that run on another machine, with commas between"),
    **NODE_ARGUMENTS,
}


def start(context):
    elsewhere = (launch_argument(context, "elsewhere", str) or "").replace(",", " ").split()
    for name in elsewhere:
        if station_kind(name) not in NODES:
            raise UsageError(f"elsewhere:={name}: no such node; {suggest(name, NODES)}")
    nodes, parameters = prepare_line(
        launch_argument(context, "config", Path),
        launch_argument(context, "record", Path),
        launch_argument(context, "console", bool),
        scratch(),
        print,
        shared_overrides(launch_argument(context, "params_file", Path)),
    )
    return node_actions(context, [name for name in nodes if name not in elsewhere], parameters)


def generate_launch_description():
    return launch_description(ARGUMENTS, start)
