"""The `PlaceSlab` client, mostly against the guide's example robot in another process."""

import ast
import math
import re
from dataclasses import replace

import pytest
from support.bench import problem, ready, until
from support.example_robot import EXAMPLE, start_robot
from support.graphs import Processes, needs_ros
from support.rigs import JOB, PICK, follow, ros_driver

from marble_line.devices.protocols import Progress, Spot

pytestmark = needs_ros


@pytest.fixture
def robot(bench, stack):
    return ros_driver(bench, stack, "robot", {"backend": "action"})


@pytest.fixture
def processes(stack):
    return stack.enter_context(Processes({}))


def place(robot, job=JOB):
    robot.start(job)
    return follow(robot)


def test_the_example_imports_nothing_of_ours_but_the_interfaces():
    modules = [
        node.module
        for node in ast.walk(ast.parse(EXAMPLE.read_text()))
        if isinstance(node, ast.ImportFrom)
    ]
    assert [name for name in modules if "marble" in name] == ["marble_line_ros.action"]


def test_no_server_then_a_rejected_goal_then_a_placement(robot, processes):
    assert "start its action server" in problem(robot.check)
    assert place(robot).progress == Progress.REFUSED
    start_robot(processes, move_time=0.02)
    status = place(ready(robot), replace(JOB, mass=80))
    assert (status.progress, status.reason) == (Progress.REFUSED, "the robot rejected the goal")
    assert place(robot).progress == Progress.PLACED
    assert processes.stop() == {"robot": 0}


def test_the_following_example_grips_within_its_window_or_refuses(robot, processes, capfd):
    start_robot(processes, EXAMPLE.with_name("following_robot.py"), move_time=0.02)
    moving = replace(JOB, belt_speed=0.2, pick_from=PICK + 0.1, pick_to=PICK + 5)
    assert place(ready(robot), moving).progress == Progress.PLACED
    assert float(re.search(r"gripping S-1 at x = (\S+)", capfd.readouterr().err)[1]) >= PICK + 0.1
    assert place(robot, replace(moving, pick_from=1, pick_to=PICK)).progress == Progress.REFUSED
    assert place(robot).progress == Progress.PLACED  # as when the belt has had to stop


def test_an_abort_gives_its_reason_and_needs_a_reset(robot, processes, tmp_path):
    broken = tmp_path / "broken.py"
    broken.write_text(EXAMPLE.read_text().replace("self.holding = on", "raise OSError('no air')"))
    start_robot(processes, broken, move_time=0.02)
    status = place(ready(robot))
    assert (status.progress, status.reason) == (Progress.FAILED, "the robot has a fault: no air")
    assert "reset" in problem(robot.check)
    robot.reset()
    robot.check()


def test_a_goal_that_takes_too_long_is_cancelled_at_the_robot(robot, processes):
    start_robot(processes, move_time=600.0)
    ready(robot).start(JOB)
    robot.cancel()  # even before the robot has accepted it
    assert robot.poll().progress == Progress.FAILED
    robot.reset()

    def accepted():  # which the example does only when it is free
        robot.start(JOB)
        until(lambda: robot._goal.handle)
        return not robot.poll().progress.final

    until(accepted)
    assert processes.stop() == {"robot": 0}  # Ctrl-C in the middle of a move


def test_a_robot_that_restarts_with_a_slab_is_not_used_until_it_is_emptied(robot, processes):
    start_robot(processes, move_time=0.5)
    ready(robot).start(JOB)
    follow(robot, Progress.CARRYING)
    processes.kill("robot")
    start_robot(processes, holding=True)
    status = follow(robot)
    assert status.progress == Progress.FAILED
    assert status.reason in (  # DDS reports no server while it is matching the new one
        "the robot restarted during the placement",
        "the robot's action server has gone",
    )
    robot.reset()
    until(lambda: "holds a slab" in problem(robot.check))
    assert place(robot).progress == Progress.REFUSED


def test_a_goal_that_the_server_does_not_know_means_a_restart():
    from action_msgs.msg import GoalStatus
    from marble_line_ros.action import PlaceSlab

    from marble_line.ros.backends.robots.action import outcome

    status = outcome(GoalStatus.STATUS_UNKNOWN, PlaceSlab.Result(), carried=False)
    assert status.progress == Progress.FAILED
    assert status.reason == "the robot restarted during the placement"


@pytest.mark.parametrize(
    "result",
    [("abort", "PLACED"), ("succeed", "UNKNOWN"), ("abort", "REFUSED"), ("abort", "DROPPED")],
)
def test_an_unclear_result_after_carrying_is_left_to_a_person(build, result):
    rig = build("action")
    rig.emulator.result = result
    rig.bench.lay(PICK)
    assert place(rig.device).progress == Progress.FAILED


def test_the_goal_has_size_mass_and_poses(build):
    rig = build("action")
    place(rig.device, replace(JOB, place=Spot(1, 2, 0.17, math.pi / 2)))
    (goal,) = rig.emulator.requests
    assert (goal.slab_id, goal.size.x, goal.size.y, goal.size.z, goal.mass) == (
        "S-1",
        0.6,
        0.4,
        0.02,
        13,
    )
    assert goal.pick.header.frame_id == goal.place.header.frame_id == "line"
    at, turn = goal.place.pose.position, goal.place.pose.orientation
    assert (at.x, at.y, at.z, turn.z, turn.w) == pytest.approx((1, 2, 0.17, 0.5**0.5, 0.5**0.5))
