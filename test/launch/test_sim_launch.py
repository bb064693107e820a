"""The shipped launch files, under upstream's launch and launch_pytest."""

import json
import runpy
from pathlib import Path

import pytest
from support.graphs import ALL_SIMULATED
from support.launches import including, launch_pytest
from support.shifts import assert_sound, query

from marble_line.common.errors import UsageError


@launch_pytest.fixture
def shift(ros_domain, tmp_path, exits, synthetic_model):
    given = {"model": synthetic_model, "slabs": 5, "speed": 0, "out": tmp_path, "namespace": "east"}
    return including("sim.launch.py", exits, given)


@pytest.mark.launch(fixture=shift)
def test_the_shift_fills_its_pallets_and_every_process_exits_cleanly(tmp_path, exits):
    exits.wait_for("world")
    yield
    result = json.loads(Path(tmp_path, "result.json").read_text())
    assert_sound(result)
    assert query(tmp_path, "SELECT sum(count) FROM pallets") == [(5,)]
    assert len(exits.codes) >= 8
    assert set(exits.codes.values()) == {0}


@launch_pytest.fixture
def real_line(ros_domain, tmp_path, exits, synthetic_model):
    (tmp_path / "line.yaml").write_text(f"{ALL_SIMULATED}classifier: {{model: {synthetic_model}}}")
    return including("line.launch.py", exits, {"config": tmp_path / "line.yaml"})


@pytest.mark.launch(fixture=real_line)
def test_the_real_line_comes_up_stopped_and_asks_about_its_bays(exits, observer):
    from marble_line_ros.msg import LineState

    states = []
    observer.create_subscription(LineState, "line/state", states.append, 10)
    observer.until(
        lambda: states and [each.name for each in states[-1].alarms] == ["BAYS_UNCHECKED"]
    )
    assert states[-1].state == LineState.STOPPED
    yield
    assert set(exits.codes.values()) == {0}


def test_a_misspelt_node_is_not_started_on_both_machines():
    from launch import LaunchContext

    context = LaunchContext()
    context.launch_configurations["elsewhere"] = "camera,clasifier"
    start = runpy.run_path(str(Path(__file__).parents[2] / "launch/line.launch.py"))["start"]
    with pytest.raises(UsageError, match="did you mean 'classifier'"):
        start(context)


@launch_pytest.fixture
def shift_with_parameters(ros_domain, tmp_path, exits):
    (tmp_path / "plain.yaml").write_text("stone: plain")
    (tmp_path / "params.yaml").write_text(
        "/**: {ros__parameters: {devices: {printer: {backend: none}}}}\n"
        "conveyor: {ros__parameters: {pallets.max_count: 1}}\n"
    )
    files = {"scenario": tmp_path / "plain.yaml", "params_file": tmp_path / "params.yaml"}
    given = {"slabs": 5, "speed": 0, "out": tmp_path, "use_sim_time": "true", **files}
    return including("sim.launch.py", exits, given)


@pytest.mark.launch(fixture=shift_with_parameters)
def test_a_parameter_file_reaches_the_graph_and_single_nodes(tmp_path, exits):
    exits.wait_for("world")
    yield
    assert_sound(json.loads(Path(tmp_path, "result.json").read_text()))
    assert query(tmp_path, "SELECT count(*), max(count) FROM pallets") == [(5, 1)]
    assert "labeler" not in exits.codes
