"""Recording and replaying under upstream's launch and launch_pytest."""

import pytest
from support.bag_files import counts_by_others, slabs
from support.launches import including, launch_pytest
from support.topics import inlet

from marble_line.line.messages import SlabGrade
from marble_line.sim.offline import OfflineLine
from marble_line.sim.prepare import SimOptions, prepare


@launch_pytest.fixture
def recording(ros_domain, tmp_path, exits, synthetic_model):
    given = {"model": synthetic_model, "slabs": 2, "speed": 0, "out": tmp_path, "namespace": "east"}
    return including("sim.launch.py", exits, given | {"record": tmp_path / "bag"})


@pytest.mark.launch(fixture=recording)
def test_a_launched_shift_is_recorded_from_its_first_slab_to_its_last(tmp_path, exits):
    exits.wait_for("world")
    yield
    assert exits.codes["recorder"] == 0
    counts = counts_by_others(tmp_path / "bag")
    assert (counts["/east/slab/image"], counts["/east/slab/grade"]) == (2, 2)
    assert all(slab.model for slab in slabs(tmp_path / "bag"))


@launch_pytest.fixture
def replay(ros_domain, tmp_path, exits, synthetic_model):
    options = SimOptions(tmp_path, model=synthetic_model, slabs=3, record=tmp_path / "bag")
    OfflineLine(*prepare(options)).run()
    return including("replay.launch.py", exits, {"bag": tmp_path / "bag", "rate": 10})


@pytest.mark.launch(fixture=replay)
def test_the_live_classifier_grades_a_bag_as_recorded_and_nothing_is_commanded(
    tmp_path, exits, observer
):
    grades = inlet(observer, SlabGrade, "replay/")
    observer.until(lambda: grades)
    said = {name for name, _ in observer.get_publisher_names_and_types_by_node("player", "/")}
    observer.until(lambda: len(grades) == 3)
    exits.wait_for("player")
    yield
    assert exits.codes == {"player": 0, "classifier": 0, "view": 0}
    recorded = [slab.grade for slab in slabs(tmp_path / "bag")]
    assert [(each.slab_id, each.grade) for each in grades] == [
        (each.slab_id, each.grade) for each in recorded
    ]
    played = ("slab/image", "line/state", "belt/state", "belt/drive")
    played += ("gripper/state", "gates/state")
    assert said - {"/rosout", "/parameter_events", "/diagnostics"} == {
        f"/replay/{name}" for name in played
    }
