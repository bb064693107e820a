"""What a ROS engineer expects of any node: logs, renaming, remapping and simulated time."""

import json
import queue

import pytest

pytest.importorskip("marble_line_ros.msg", reason="ROS 2 is not installed")

from marble_line_ros.msg import LineState
from rcl_interfaces.msg import Log
from rclpy.parameter import Parameter
from rclpy.qos import DurabilityPolicy, QoSProfile
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CameraInfo, Image
from support.graphs import Processes
from support.shifts import assert_sound, planned

from marble_line.bringup.graph import nodes_of
from marble_line.common.errors import UsageError
from marble_line.ros import convert
from marble_line.ros.node import LineNode

LATCHED = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)


def test_renamed_and_remapped_nodes_run_a_shift_and_log_it(tmp_path, observer):
    settings, plan = planned(tmp_path, 5, faults=[{"kind": "jam", "slab": 4, "at": 0.6}])
    logged, frames, infos = [], [], []
    observer.create_subscription(Log, "/rosout", logged.append, LATCHED)
    observer.create_subscription(Image, "view/camera", frames.append, 10)
    observer.create_subscription(CameraInfo, "view/camera_info", infos.append, 10)
    nodes = nodes_of(settings, simulated=True)
    rules = [f"{name}:__node:=east_{name}" for name in nodes]
    rules += ["slab/image:=pictures", "station/result:=answers", "sim/command:=orders"]
    with Processes(plan.parameters) as processes:
        processes.start_together("all", nodes, *(word for rule in rules for word in ("-r", rule)))
        observer.until(lambda: processes.running["all"].poll() is not None)
    assert_sound(json.loads(plan.result_file.read_text()))
    conveyor = "\n".join(each.msg for each in logged if each.name == "east_conveyor")
    for expected in ("State: Execute", "Alarm 301 TRACKING_LOST", "Question for the operator"):
        assert expected in conveyor
    assert {each.header.stamp.sec for each in frames} & {each.header.stamp.sec for each in infos}
    assert (infos[0].width, infos[0].height) == (frames[0].width, frames[0].height)


def test_with_use_sim_time_the_line_keeps_the_time_on_the_clock_topic(tmp_path, observer):
    (config := tmp_path / "line.yaml").write_text(
        "{line: {mode: shadow}, devices: {sensors: {backend: ros}, camera: {backend: ros}}}"
    )
    clock, states = observer.create_publisher(Clock, "/clock", 10), []
    observer.create_subscription(LineState, "line/state", states.append, 10)

    def reports_at(seconds):
        clock.publish(Clock(clock=convert.to_time(seconds)))
        return states and states[-1].header.stamp.sec == seconds

    with Processes({"config": str(config), "use_sim_time": "true"}) as processes:
        processes.start("conveyor")
        observer.until(lambda: reports_at(1000))
        observer.until(lambda: reports_at(1001))
    assert {each.header.stamp.sec for each in states} == {1000, 1001}


@pytest.mark.parametrize(
    ("overrides", "complaint"),
    [
        ({"devices.drive.backend": "abb", "devices.drive.address": "plc"}, "no real device"),
        ({"line.record": "production"}, "its own record"),
    ],
)
def test_no_parameter_gives_a_simulation_a_real_device_or_record(
    tmp_path, observer, overrides, complaint
):
    given = planned(tmp_path)[1].parameters | overrides
    with pytest.raises(UsageError, match=complaint):
        made_with(given)


def test_hardware_is_never_run_on_simulated_time(observer):
    given = {"devices.drive.backend": "abb", "devices.drive.address": "plc", "use_sim_time": True}
    with pytest.raises(UsageError, match="use_sim_time"):
        made_with(given)


def made_with(parameters):
    overrides = [Parameter(name, value=value) for name, value in parameters.items()]
    return LineNode("conveyor", queue.SimpleQueue(), parameter_overrides=overrides)


def test_the_fixed_frames_are_in_tf(tmp_path, observer):
    messages = pytest.importorskip("tf2_msgs.msg", reason="tf2_msgs comes with stock ROS 2")
    heard = []
    observer.create_subscription(messages.TFMessage, "/tf_static", heard.append, LATCHED)
    with Processes({}) as processes:
        processes.start("view")
        observer.until(lambda: heard)
    frames = {each.child_frame_id for each in heard[0].transforms}
    assert {"belt", "camera_link", "camera_optical_frame", "pick_point", "bay_1"} <= frames
