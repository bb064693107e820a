from unittest.mock import Mock

import pytest

from marble_line.devices.protocols import Progress, RobotStatus
from marble_line.line.messages import Command, CommandResult, Task
from marble_line.line.settings import LineSettings
from marble_line.line.stations.palletizer import Palletizer


def place(number):
    return Command("palletizer", Task.PLACE, f"run.{number}", "boot", "S")


@pytest.mark.parametrize("late", [0.0, 0.3])
def test_a_pick_that_waited_for_a_frozen_node_does_not_move_the_robot(late):
    robot = Mock(poll=lambda: RobotStatus(Progress.PICKING))
    palletizer = Palletizer(LineSettings(), robot, "boot")
    palletizer.step(0.0, [])
    if late:
        palletizer.step(60.0, [])
    said = palletizer.step(60.0 + late, [place(1)])
    assert CommandResult("run.1", "out of date", progress=Progress.REFUSED) in said
    for now in (60.8, 61.4):
        palletizer.step(now, [place(1)])
    robot.start.assert_not_called()
    palletizer.step(62.0, [place(2)])
    robot.start.assert_called_once()
