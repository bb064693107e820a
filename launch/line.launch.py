"""A real line, one process a node. A node that dies is restarted, and the line waits, held."""

from pathlib import Path

from marble_line.errors import UsageError
from marble_line.ros.launching import description, given, processes, scratch
from marble_line.ros.runtime import NODES
from marble_line.schema import suggest
from marble_line.sim.beside import prepare_line

ARGUMENTS = {
    "config": (None, "The line's settings file"),
    "record": ("", "Record a bag in this new folder"),
    "console": ("false", "Serve the operator's page"),
    "namespace": ("", "The line's ROS namespace"),
    "elsewhere": ("", "Nodes that run on another machine, with commas between"),
}


def start(context):
    elsewhere = (given(context, "elsewhere", str) or "").replace(",", " ").split()
    for name in elsewhere:
        if name not in NODES:
            raise UsageError(f"elsewhere:={name}: no such node; {suggest(name, NODES)}")
    nodes, parameters = prepare_line(
        given(context, "config", Path),
        given(context, "record", Path),
        given(context, "console", bool),
        scratch(),
        print,
    )
    return processes(context, [name for name in nodes if name not in elsewhere], parameters)


def generate_launch_description():
    return description(ARGUMENTS, start)
