"""The simulated line, one process a node. It shuts down when the shift is over."""

from pathlib import Path
from tempfile import mkdtemp

from marble_line.bringup import graph
from marble_line.bringup.settings import SHIPPED
from marble_line.ros.launching import (
    NODE_ARGUMENTS,
    launch_argument,
    launch_description,
    node_actions,
)
from marble_line.ros.parameters import shared_overrides
from marble_line.sim.planning.scenario import Scenario
from marble_line.sim.prepare import SimOptions, prepare

ARGUMENTS = {
    "config": (str(SHIPPED), "The line's settings file"),
    "images": ("", "Feed these photos, not synthetic stone"),
    "model": ("", "Grade with this model, and train none"),
    "slabs": ("0", "How many to feed; 0 leaves it to the scenario"),
    "seed": ("0", "Of the stone, the world and the faults"),
    "speed": ("1", "Times real time; 0 is as fast as it goes"),
    "scenario": ("", "Faults to play: a file, or a shipped one's name"),
    "record": ("", "Record a bag in this new folder"),
    "out": ("", "Folder for the record and result.json; a new temporary one if empty"),
    "console": ("false", "Serve the operator's page"),
    "namespace": ("", "The line's ROS namespace"),
    **NODE_ARGUMENTS,
}


def start(context):
    scenario = launch_argument(context, "scenario", str)
    options = SimOptions(
        out=launch_argument(context, "out", Path) or Path(mkdtemp(prefix="marble-line-")),
        config=launch_argument(context, "config", Path),
        images=launch_argument(context, "images", Path),
        model=launch_argument(context, "model", Path),
        scenario=Scenario.load(scenario) if scenario else Scenario(),
        slabs=launch_argument(context, "slabs", int),
        seed=launch_argument(context, "seed", int),
        speed=launch_argument(context, "speed", float),
        record=launch_argument(context, "record", Path),
        console=launch_argument(context, "console", bool),
        overrides=shared_overrides(launch_argument(context, "params_file", Path)),
    )
    settings, plan = prepare(options)
    print(*options.unreadable, f"The shift's record and result go to {plan.out}", sep="\n")
    return node_actions(context, graph.nodes_of(settings, simulated=True), plan.parameters, "world")


def generate_launch_description():
    return launch_description(ARGUMENTS, start)
