"""For tests under upstream's launch_pytest. Importing this skips them where that is missing."""

from pathlib import Path

import pytest

launch_pytest = pytest.importorskip(
    "launch_pytest", reason="launch_pytest comes with stock ROS 2 and is in no package registry"
)

from ament_index_python import get_package_share_directory
from launch.actions import IncludeLaunchDescription, RegisterEventHandler
from launch.event_handlers import OnProcessExit
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch_pytest.actions import ReadyToTest

from launch import LaunchDescription


def including(name, exits, arguments):
    path = Path(get_package_share_directory("marble_line_ros"), "launch", name)
    given = [(key, str(value)) for key, value in arguments.items()]
    return LaunchDescription(
        [
            RegisterEventHandler(OnProcessExit(on_exit=exits.note)),
            IncludeLaunchDescription(
                PythonLaunchDescriptionSource(str(path)), launch_arguments=given
            ),
            ReadyToTest(),
        ]
    )
