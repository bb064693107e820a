"""The recorder and the player in processes of their own, over real DDS."""

import json
import shutil
import signal
from subprocess import TimeoutExpired

import pytest
from support.bag_files import counts_by_others, ids, picture, verdict, write_bag
from support.graphs import STATIONS, Processes, needs_ros
from support.shifts import assert_sound
from support.topics import inlet, outlet

from marble_line.bringup.settings import Settings
from marble_line.line.messages import LineState, SlabGrade, SlabImage, StationStatus
from marble_line.sim.prepare import SimOptions, prepare

pytestmark = needs_ros


def test_a_recorder_killed_in_mid_run_leaves_a_bag_that_replays_and_then_carries_on(
    observer, tmp_path, synthetic_model, marble_line
):
    from diagnostic_msgs.msg import DiagnosticArray
    from sensor_msgs.msg import Image

    bag = tmp_path / "bag"
    _, plan = prepare(SimOptions(tmp_path, model=synthetic_model, slabs=6, record=bag))
    states, grades = inlet(observer, LineState), inlet(observer, SlabGrade)
    frames, reports = [], []
    observer.create_subscription(Image, "view/camera", frames.append, 1)
    with Processes(plan.parameters) as graph:
        graph.start_together("world", [*STATIONS, "world"])
        graph.start("recorder")
        observer.until(lambda: states and states[-1].finished)
        graph.kill("recorder")
        graph.running["world"].send_signal(signal.SIGSTOP)
        try:
            killed = shutil.copytree(bag, tmp_path / "killed")
            graph.start("recorder")
            observer.create_subscription(DiagnosticArray, "/diagnostics", reports.append, 10)
            observer.until(lambda: "recorder" in [each.status[0].name for each in reports])
        finally:
            graph.running["world"].send_signal(signal.SIGCONT)
        observer.until(lambda: graph.running["world"].poll() is not None)
        assert set(graph.stop().values()) == {0}
    assert_sound(plan.result())
    left, replay = ids(killed), marble_line("replay", killed, "--json")
    assert (replay.returncode, "not closed" in replay.stderr) == (0, True)
    assert json.loads(replay.stdout).items() >= {"slabs": len(left), "changed": 0}.items()
    assert left[0] == grades[0].slab_id
    assert ids(bag)[: len(left)] == left
    assert ids(bag)[-1] == grades[-1].slab_id != left[-1]
    assert counts_by_others(bag)["/line/model"] == 2
    assert frames, "the camera node showed no frame to its viewer"


def test_a_grade_that_comes_after_ctrl_c_is_still_recorded(observer, tmp_path):
    Settings(recorder={"bag": "bag"}).save(tmp_path / "line.yaml")
    pictures, grades = outlet(observer, SlabImage), outlet(observer, SlabGrade)
    statuses = inlet(observer, StationStatus)
    with Processes({"config": str(tmp_path / "line.yaml")}) as graph:
        graph.start("recorder")
        observer.until(
            lambda: pictures.get_subscription_count() and grades.get_subscription_count()
        )
        pictures.send(picture(1))
        observer.until((tmp_path / "bag" / "bag_0.mcap").exists)
        graph.running["recorder"].send_signal(signal.SIGINT)
        with pytest.raises(TimeoutExpired):
            graph.running["recorder"].wait(1)
        grades.send(verdict(1))
        assert graph.running["recorder"].wait(60) == 0
    assert counts_by_others(tmp_path / "bag")["/slab/grade"] == 1
    assert not statuses, "it said that it was ready before it could hear every station"


def test_the_player_refuses_to_play_to_a_conveyor(observer, tmp_path, capfd):
    import rclpy

    bag = write_bag(tmp_path, [picture(1)])
    conveyor = rclpy.create_node("renamed", namespace="replay")
    outlet(conveyor, LineState)
    inlet(conveyor, SlabImage)
    statuses = outlet(observer, StationStatus, "replay/")
    with Processes({"bag": str(bag)}) as graph:
        graph.start("player")

        def ended():
            statuses.send(StationStatus(0, "classifier", "boot"))
            return graph.running["player"].poll() is not None

        observer.until(ended)
        assert graph.running["player"].returncode == 2
    conveyor.destroy_node()
    assert "a line is running in replay/" in capfd.readouterr().err


def test_a_lone_classifier_grades_what_any_player_sends(observer, synthetic_model):
    pictures, grades = outlet(observer, SlabImage), inlet(observer, SlabGrade)
    with Processes({"classifier.model": str(synthetic_model)}) as graph:
        graph.start("classifier")
        observer.until(pictures.get_subscription_count)
        pictures.send(picture(1))
        observer.until(lambda: grades)
    assert grades[0].slab_id == "S1"
