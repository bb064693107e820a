"""What the launch files share. Only they import this, since it needs upstream's `launch`."""

import atexit
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue
from pydantic import FilePath, TypeAdapter, ValidationError

from launch import LaunchDescription
from marble_line.common.errors import UsageError
from marble_line.common.scratch import scratch_folder
from marble_line.line.outlets import split_number
from marble_line.wire.fields import PACKAGE

#: The arguments that every launch file which starts our nodes takes.
NODE_ARGUMENTS = {
    "params_file": ("", "A ROS parameter file for the nodes"),
    "use_sim_time": ("false", "Follow the time on /clock"),
}


def launch_description(
    arguments: Mapping[str, tuple[str | None, str]], start: Callable[[Any], list[Any]]
) -> LaunchDescription:
    """Declare the launch arguments, and call `start` once they are known.

    `arguments` maps each name to its default, or None if it has none, and its help.
    """
    declared = [
        DeclareLaunchArgument(name, default_value=default, description=text)
        for name, (default, text) in arguments.items()
    ]
    return LaunchDescription([*declared, OpaqueFunction(function=start)])


def launch_argument(context: Any, name: str, kind: Any) -> Any:
    """A launch argument as a `kind`, or None if it is empty."""
    text = LaunchConfiguration(name).perform(context)
    try:
        return TypeAdapter(kind).validate_python(text) if text else None
    except ValidationError as error:
        raise UsageError(f"{name}:={text}: {error.errors()[0]['msg']}") from error


def scratch() -> Path:
    """A folder that lasts until the launch is over."""
    stack = ExitStack()
    atexit.register(stack.close)
    return stack.enter_context(scratch_folder())


def node_actions(
    context: Any, nodes: Iterable[str], parameters: Mapping[str, str], until: str = ""
) -> list[Node]:
    """A process for each node. All shut down when `until` ends; without one, each is restarted."""
    as_text = {name: ParameterValue(value, value_type=str) for name, value in parameters.items()}
    file = launch_argument(context, "params_file", FilePath)
    sim_time = [{"use_sim_time": True}] if launch_argument(context, "use_sim_time", bool) else []
    return [
        Node(
            package=PACKAGE,
            executable=kind,
            arguments=[str(number)] if number > 1 else None,
            namespace=launch_argument(context, "namespace", str),
            parameters=[*([file] if file else []), *sim_time, as_text],
            output="screen",
            on_exit=Shutdown() if name == until else None,
            respawn=not until,
            respawn_delay=2.0,
        )
        for name in nodes
        for kind, number in [split_number(name)]
    ]
