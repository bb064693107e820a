"""rviz2 and rqt with the shipped layouts, beside a running line, simulation or replay."""

from pathlib import Path

from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from marble_line.common.files import CONFIG
from marble_line.ros.launching import NODE_ARGUMENTS, launch_argument, launch_description
from marble_line.wire.fields import PACKAGE

ARGUMENTS = {
    "namespace": ("", "The line's ROS namespace; `replay` for a replay"),
    "rviz": ("true", "Open rviz2"),
    "rqt": ("false", "Open rqt"),
    "urdf": (str(CONFIG / "gantry.urdf"), "The gantry to draw"),
    "use_sim_time": NODE_ARGUMENTS["use_sim_time"],
}


def rviz(namespace, urdf, clock):
    # Each line has a tree of frames to itself, apart from any real robot's.
    frames = [(f"/{topic}", f"{namespace}/view/{topic}") for topic in ("tf", "tf_static")]
    gantry = ParameterValue(urdf.read_text(encoding="utf-8"), value_type=str)
    return [
        Node(
            package="robot_state_publisher",
            executable="robot_state_publisher",
            namespace=f"{namespace}/view",
            parameters=[{"robot_description": gantry}, clock],
            remappings=frames,
        ),
        Node(
            package="rviz2",
            executable="rviz2",
            namespace=namespace or "/",
            arguments=["-d", str(CONFIG / "line.rviz")],
            parameters=[clock],
            remappings=frames,
        ),
    ]


def rqt(namespace):
    return [Node(package=PACKAGE, executable="rqt", namespace=namespace or "/", output="screen")]


def start(context):
    namespace = "".join(
        f"/{part}" for part in (launch_argument(context, "namespace", str) or "").split("/") if part
    )
    clock = {"use_sim_time": launch_argument(context, "use_sim_time", bool)}
    viewers = (
        rviz(namespace, launch_argument(context, "urdf", Path), clock)
        if launch_argument(context, "rviz", bool)
        else []
    )
    return viewers + (rqt(namespace) if launch_argument(context, "rqt", bool) else [])


def generate_launch_description():
    return launch_description(ARGUMENTS, start)
