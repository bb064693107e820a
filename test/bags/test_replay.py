"""`--record`, `replay` and `bag`, as a user runs them."""

import json
import subprocess
import sys
from dataclasses import replace

import pytest
from support.bag_files import counts_by_others, foreign_bag, frame, slabs, text, write_bag
from support.camera_scenes import frame_of
from support.shifts import assert_sound, played
from typer.testing import CliRunner

from marble_line.bags.storage import BagError
from marble_line.cli.main import app
from marble_line.common.errors import UsageError
from marble_line.common.images import read_image
from marble_line.grading.model import Model
from marble_line.line.messages import ModelFile
from marble_line.sim.offline import OfflineLine
from marble_line.sim.planning.scenario import Scenario
from marble_line.sim.prepare import SimOptions, prepare
from marble_line.sim.rendering.optics import Optics

WITHOUT_ROS = (
    "import sys; sys.modules.update(rclpy=None, marble_line_ros=None, cv_bridge=None); "
    "from marble_line.cli.main import main; main()"
)


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def replayed(*arguments):
    result = run("replay", *arguments, "--json")
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


@pytest.fixture(scope="module")
def bag(tmp_path_factory, synthetic_model):
    """Recorded where ROS cannot be imported."""
    bag = tmp_path_factory.mktemp("recorded") / "bag"
    shift = ["sim", "--no-ros", "--slabs", "4", "--model", synthetic_model, "--record", bag]
    subprocess.run([sys.executable, "-c", WITHOUT_ROS, *shift], check=True)
    return bag


@pytest.fixture(scope="module")
def doubter(synthetic_model):
    """The same model, but never sure enough."""
    model = Model.load(synthetic_model)
    return replace(model, card=model.card.model_copy(update={"threshold": 1.0}))


def test_a_hundred_slabs_are_a_hundred_pictures_and_grades_to_other_readers(tmp_path):
    scenario = Scenario(stone="plain")
    options = SimOptions(tmp_path, scenario=scenario, slabs=100, record=tmp_path / "bag")
    assert_sound(played(OfflineLine(*prepare(options))))
    topics = ("/slab/image", "/slab/grade")
    assert counts_by_others(tmp_path / "bag", *topics) == dict.fromkeys(topics, 100)
    with pytest.raises(UsageError, match="does not hold the model"):
        run("replay", tmp_path / "bag")


def test_a_bag_replays_by_itself_without_ros_and_is_left_as_it_was(bag):
    before = {path: path.read_bytes() for path in bag.iterdir()}
    output = subprocess.check_output([sys.executable, "-c", WITHOUT_ROS, "replay", bag, "--json"])
    assert json.loads(output).items() >= {"slabs": 4, "changed": 0}.items()
    assert {path: path.read_bytes() for path in bag.iterdir()} == before
    assert len(counts_by_others(bag)) == 11


def test_another_model_s_changes_are_listed(bag, doubter, tmp_path):
    doubter.save(tmp_path / "new.marble")
    graded = {slab.grade.slab_id: slab.grade.grade for slab in slabs(bag) if slab.grade.grade}
    result = replayed(bag, "--model", tmp_path / "new.marble")
    assert result["changed"] == len(graded) > 0
    assert {each["id"]: each["was"]["grade"] for each in result["changes"]} == graded
    assert {each["now"]["status"] for each in result["changes"]} == {"unsure"}
    printed = run("replay", bag, "--model", tmp_path / "new.marble").stdout
    assert all(f"{name}  {grade} " in printed for name, grade in graded.items())


def test_each_slab_is_replayed_with_the_model_that_graded_it(bag, doubter, tmp_path):
    slab = next(slab for slab in slabs(bag) if slab.grade.grade)
    doubted = replace(slab.grade, grade="", model_digest=doubter.digest)
    swap = ModelFile(doubter.digest, doubter.to_bytes())
    write_bag(tmp_path, [slab.model, slab.image, slab.grade, swap, slab.image, doubted])
    assert replayed(tmp_path).items() >= {"slabs": 2, "changed": 0}.items()


def test_a_foreign_bag_is_graded_as_its_photos_would_be(bag, synthetic_model, tmp_path):
    photos = [slab.image.image for slab in slabs(bag)]
    topics = {"/cam/image/compressed": [frame(rgb, "png") for rgb in photos]}
    result = replayed(foreign_bag(tmp_path / "b", topics, "SQLITE3"), "--model", synthetic_model)
    assert (result["slabs"], result["changed"]) == (4, 0)
    expected = map(Model.load(synthetic_model).grade, photos)
    assert [(each["grade"], each["confidence"]) for each in result["first_grades"]] == [
        (each.grade, each.confidence) for each in expected
    ]


def test_a_foreign_frame_without_a_slab_is_not_graded_but_is_exported(synthetic_model, tmp_path):
    empty = frame_of(optics=Optics(ground="rollers"))
    bag = foreign_bag(tmp_path / "b", {"/cam/image/compressed": [frame(empty, "png")]}, "SQLITE3")
    (verdict,) = replayed(bag, "--model", synthetic_model)["first_grades"]
    assert (verdict["status"], verdict["grade"]) == ("bad_image", None)
    run("bag", "export", bag, tmp_path / "photos")
    assert (read_image(tmp_path / "photos" / "frame-000001.png") == empty).all()


def test_a_truncated_bag_fails_and_names_the_cause(bag, tmp_path):
    (file,) = bag.glob("*.mcap")
    (tmp_path / "cut.mcap").write_bytes(file.read_bytes()[: file.stat().st_size * 9 // 10])
    result = run("replay", tmp_path / "cut.mcap", "--json")
    assert result.exit_code == 1
    assert "cut.mcap: truncated" in result.stderr
    assert 0 < json.loads(result.stdout)["slabs"] < 4


def test_a_bag_without_images_says_what_it_holds(tmp_path):
    with pytest.raises(BagError, match="holds no images; its topics are /chat"):
        run("replay", foreign_bag(tmp_path / "bag", {"/chat": [text("hello")]}))


def test_export_and_repair(bag, tmp_path):
    assert "--mm-per-pixel 1" in run("bag", "export", bag, tmp_path).stderr
    assert len(list(tmp_path.rglob("*.png"))) == 4
    assert "Nothing needed repair" in run("bag", "repair", bag).stdout
