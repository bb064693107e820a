import queue
import random
import sys
import time
from contextlib import ExitStack

import pytest

pytest.importorskip("marble_line_ros.msg", reason="ROS 2 is not installed")

from marble_line_ros.srv import SimCall
from rclpy.parameter import Parameter
from support.graphs import wait_until
from support.shifts import planned

from marble_line.devices.protocols import DeviceError
from marble_line.line.messages import SlabGrade
from marble_line.ros.backends import sim_proxy
from marble_line.ros.node import LineNode
from marble_line.ros.nodes.station import StationNode
from marble_line.ros.nodes.world import WorldNode
from marble_line.ros.runtime import spinning
from marble_line.ros.topics import sim_call


@pytest.fixture
def node(observer):
    node = LineNode("conveyor", queue.SimpleQueue())
    yield node
    node.destroy_node()


@pytest.mark.timeout(60)
def test_a_node_that_is_ending_gives_up_on_a_world_that_has_stopped(observer, node, monkeypatch):
    monkeypatch.setattr(sim_proxy, "TIMEOUT", float("inf"))
    observer.create_service(SimCall, sim_call("world", "drive"), print)  # and is never spun
    drive = sim_proxy.SimProxy(node, "world", "drive")
    wait_until(drive.client.service_is_ready)
    node.shutting_down.set()
    with pytest.raises(DeviceError, match="does not answer"):
        drive.run(0.0)


def test_a_second_world_does_not_answer_for_the_devices_of_the_first(observer, tmp_path):
    def started(kind, name, plan):
        given = [Parameter(key, value=value) for key, value in plan.parameters.items()]
        made = kind(name, queue.SimpleQueue(), parameter_overrides=given)
        running.callback(made.destroy_node)
        return made

    with ExitStack() as running:
        plans = [planned(tmp_path / name)[1] for name in ("first", "second")]
        worlds = [started(WorldNode, "world", plan) for plan in plans]
        (asked,) = started(StationNode, "presence_sensor", plans[0]).clients
        offered = [{each.srv_name for each in world.services} for world in worlds]
        assert [asked.srv_name in names for names in offered] == [True, False]


def test_grades_are_kept_for_others_but_a_restarted_node_of_ours_asks_for_none(node):
    node.advertise(SlabGrade)
    offered, asked = node.publisher_for[SlabGrade], node.subscribe(SlabGrade, print)
    assert offered.qos_profile.durability.name == "TRANSIENT_LOCAL"
    assert asked.qos_profile.durability.name == "VOLATILE"


def test_a_busy_executor_stops_cleanly_wherever_it_is_caught(node):
    node.call_every(0.0003, lambda: None)
    usual, chance = sys.getswitchinterval(), random.Random(0)
    sys.setswitchinterval(1e-5)
    try:
        for _ in range(1000):
            with spinning(node, node.exits):
                time.sleep(chance.uniform(0, 0.002))
    finally:
        sys.setswitchinterval(usual)
    assert node.exits.empty(), node.exits.get()
