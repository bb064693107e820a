"""`marble-line sim` and `run`, which compose the graph in one process."""

import json
import os
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest
from support.graphs import ALL_SIMULATED, needs_ros
from support.shifts import query
from support.topics import inlet

from marble_line.grading.model import Model
from marble_line.line.messages import SlabGrade

pytestmark = needs_ros


@contextmanager
def started(*arguments):
    command = [sys.executable, "-m", "marble_line", *map(str, arguments)]
    process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    try:
        yield process
    finally:
        process.kill()


def heard(observer, topic, name):
    from marble_line_ros import msg

    messages = []
    observer.create_subscription(getattr(msg, name), topic, messages.append, 100)
    return messages


def call(observer, kind, name, **fields):
    client = observer.create_client(kind, name)
    observer.until(client.service_is_ready)
    answer = client.call_async(kind.Request(**fields))
    observer.until(answer.done)
    return answer.result()


@pytest.mark.timeout(600)
def test_thirty_real_photos_reach_pallets_and_another_process_hears_each_grade(observer, real_data):
    grades = inlet(observer, SlabGrade)
    with started("sim", "--images", real_data / "ddom", "--slabs", 30, "--json") as sim:
        observer.until(lambda: sim.poll() is not None or len(grades) == 30)
        output, errors = sim.communicate()
    assert sim.returncode == 0, errors
    result = json.loads(output)
    assert (result["fed"], result["placed"] + result["review"], result["misrouted"]) == (30, 30, 0)
    assert [grade.slab_id for grade in grades] == [slab["id"] for slab in result["slabs"]]
    assert all((real_data / "ddom" / slab["source"]).is_file() for slab in result["slabs"])


def test_ctrl_c_stops_everything_and_a_second_line_needs_its_own_namespace(
    observer, tmp_path, marble_line
):
    (tmp_path / "plain.yaml").write_text("stone: plain")
    sim = ("sim", "--scenario", tmp_path / "plain.yaml", "--json")
    grades = heard(observer, "slab/grade", "SlabGrade")
    with started(*sim, "--slabs", 1000, "--speed", 3, "--out", tmp_path) as first:
        observer.until(lambda: grades)
        kept, live = inlet(observer, SlabGrade), heard(observer, "slab/grade", "SlabGrade")
        observer.until(lambda: kept and live)
        assert kept[0].slab_id.endswith("-000001")
        assert not live[0].slab_id.endswith("-000001")
        beside = marble_line(*sim, "--slabs", 2, "--namespace", "south")
        assert json.loads(beside.stdout)["placed"] == 2
        clash = marble_line(*sim)
        assert clash.returncode == 2
        assert "another line is running" in clash.stderr
        first.send_signal(signal.SIGINT)
        output, errors = first.communicate()
    assert first.returncode == 130
    assert "Traceback" not in errors
    result = json.loads(output)
    assert result["fed"] == sum(result[key] for key in ("placed", "review", "removed", "on_line"))
    assert query(tmp_path, "SELECT shut_down FROM runs") == [(1,)]


def test_run_waits_for_an_operator_and_refuses_a_bad_model(
    observer, tmp_path, synthetic_model, marble_line
):
    from marble_line_ros.srv import Operate
    from rcl_interfaces.srv import GetParameters
    from std_srvs.srv import Trigger

    config = tmp_path / "line.yaml"
    config.write_text(
        f"{ALL_SIMULATED}line: {{record: record, silence: 20}}\n"
        f"classifier: {{model: {synthetic_model}}}"
    )
    states = heard(observer, "line/state", "LineState")
    with started("run", "--config", config) as run:
        observer.until(lambda: states and [each.code for each in states[-1].alarms] == [403])
        checked = marble_line("status", "--check")
        assert (checked.returncode, "alarm 403" in checked.stderr) == (1, True)
        status = checked.stdout
        assert "operate bays_empty --value yes" in status
        assert "not real production: sensors, drive" in status
        assert marble_line("operate", "bays_empty").returncode == 0
        observer.until(lambda: not states[-1].alarms)
        assert states[-1].state == states[-1].STOPPED
        assert states[-1].model_digest == Model.load(synthetic_model).digest
        (speed,) = call(
            observer, GetParameters, "conveyor/get_parameters", names=["belt.speed"]
        ).values
        assert speed.double_value == 0.25

        assert "reset it next" in marble_line("operate", "start").stderr
        assert call(observer, Trigger, "line/reset").success
        observer.until(lambda: states[-1].state == states[-1].IDLE)
        job = ("operate", "job", "--order", "-4711 é", "--quantity", "extra=2m2", "--product")
        assert "did you mean 'default'" in marble_line(*job, "defualt").stderr
        assert marble_line(*job, "default").returncode == 0
        assert marble_line("operate", "start").returncode == 0
        observer.until(lambda: any(each.count and each.bay > 1 for each in states[-1].pallets))
        checked = marble_line("status", "--check")
        assert (checked.returncode, "order -4711 é" in checked.stdout) == (0, True)
        assert call(observer, Trigger, "line/hold").success
        observer.until(lambda: states[-1].state == states[-1].HELD)
        pallet = states[-1].pallets[-1].pallet_id
        ship = ("ship", "D1", pallet, "--record", tmp_path / "record-simulated")
        assert "still open" in marble_line(*ship).stderr
        assert call(
            observer, Operate, "line/operate", action="pallet_swapped", subject=pallet
        ).success
        assert pallet in marble_line(*ship).stdout
        assert call(observer, Trigger, "line/start").success

        call(observer, Operate, "line/operate", action="use_model", value=str(config))
        observer.until(lambda: "MODEL_REFUSED" in [alarm.name for alarm in states[-1].alarms])
        assert "Alarm 206" in marble_line("status").stdout
        run.send_signal(signal.SIGINT)
        assert run.wait() == 0
    assert not (tmp_path / "record").exists()
    report = marble_line("report", "--record", tmp_path / "record-simulated")
    assert "includes simulated production" in report.stdout


@pytest.mark.parametrize(
    "wrong",
    [
        {"ROS_DOMAIN_ID": "north"},
        {"ROS_SECURITY_ENABLE": "true", "ROS_SECURITY_STRATEGY": "Enforce"},
    ],
)
def test_an_environment_in_which_ros_cannot_start_is_named(marble_line, wrong):
    done = marble_line("status", env=os.environ | wrong)
    assert done.returncode == 2
    assert done.stderr.startswith("marble-line: ROS did not start")
    assert all(name in done.stderr for name in wrong)


def test_three_robots_and_a_gate_under_ros_are_recorded_in_a_bag(observer, tmp_path):
    from marble_line_ros import msg
    from rclpy.serialization import deserialize_message
    from rosbags.rosbag2 import Reader

    faults = [{"kind": "robot_death", "slab": 1, "duration": 2}, {"kind": "no_read", "slab": 3}]
    scenario = {"stone": "plain", "cell": "three-gantries", "slabs": 8, "faults": faults}
    (tmp_path / "cell.yaml").write_text(json.dumps(scenario))
    options = ("--scenario", tmp_path / "cell.yaml", "--record", tmp_path / "bag", "--json")
    with started("sim", *options) as sim:
        output, errors = sim.communicate()
    assert sim.returncode == 0, errors
    result = json.loads(output)
    assert (result["removed"], result["misrouted"], result["alarms"]) == (1, 0, [])
    with Reader(tmp_path / "bag") as bag:
        said = [(link.topic, data) for link, _, data in bag.messages()]
    for topic, kind, field, expected in (
        ("/gripper/state", msg.GripperState, lambda state: state.robot, {1, 2, 3}),
        ("/gates/state", msg.GateState, lambda state: state.open[0], {False, True}),
    ):
        states = (deserialize_message(data, kind) for on, data in said if on == topic)
        assert set(map(field, states)) == expected
