"""What users stored with a release opens whole, and gives the results that it gave then.

Each archive here was written by the release that it is named after, from synthetic stone, and is
never changed. Its `results.json` holds what that release made of the other files.
"""

import json
import shutil
import time
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from support.shifts import assert_sound, offline, played
from typer.testing import CliRunner

from marble_line import Model, Recipe
from marble_line.bags.line_bag import LineBag
from marble_line.bags.reader import Bag
from marble_line.bringup.settings import Settings
from marble_line.cli.main import app
from marble_line.common.images import read_image
from marble_line.console.model_store import ModelStore
from marble_line.grading.data.dataset import load_dataset
from marble_line.grading.training.incremental import extend_feature_set
from marble_line.grading.training.train import fit_model
from marble_line.records.database import open_for_writing
from marble_line.sim.planning.scenario import Scenario
from marble_line.vision.camera.calibration import Calibration
from marble_line.wire.topics import ROUTES

#: Between them, every feature family and classifier. `deep` has a tiny network of random weights.
MODELS = ("structure", "deep", "sdh", "sdh-scales", "blobs", "wavelets")

#: 0.2.0 wrote what 0.1.0 did, but for the features that it added to `deep` and `structure`.
on_each_model = pytest.mark.parametrize(
    ("then", "name"), [*(("0.1.0", name) for name in MODELS), ("0.2.0", "deep")], indirect=["then"]
)

pytestmark = pytest.mark.filterwarnings("ignore:Python 3.14 will:DeprecationWarning")


@pytest.fixture(params=["0.1.0"])
def then(request, tmp_path):
    """A release's results, with its files in the current folder and its time zone in force."""
    shutil.unpack_archive(Path(__file__).with_name(f"{request.param}.tar.xz"), tmp_path)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path)
        patch.setenv("TZ", "UTC")
        time.tzset()
        yield json.loads(Path("results.json").read_bytes())
    time.tzset()


def answers(command):
    result = CliRunner().invoke(app, f"{command} --json", catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return [json.loads(line) for line in result.stdout.splitlines()]


def assert_still(now, then, where=""):
    """Equal, but for rounding and for keys that are new."""
    if isinstance(then, dict):
        for key in then:
            assert_still(now[key], then[key], f"{where}.{key}")
    elif isinstance(then, list):
        for index, pair in enumerate(zip(now, then, strict=True)):
            assert_still(*pair, f"{where}[{index}]")
    elif isinstance(then, float):
        assert now == pytest.approx(then, rel=0, abs=0.002), where
    else:
        assert now == then, where


@on_each_model
def test_a_model_gives_the_same_scores_and_examples(then, name):
    stored, path = then["models"][name], f"models/{name}.marble"
    verdicts = [{key: row[key] for key in row if key != "reason"} for row in stored["grades"]]
    assert_still(answers(f"grade {path} photos"), verdicts)
    model = Model.load(path)
    nearest = model.nearest(read_image("photos/low/low-2.png"), 3)
    assert_still([[each.name, each.distance] for each in nearest], stored["nearest"])
    assert model.digest == stored["digest"]  # by which records and bags name it


@on_each_model
def test_a_model_can_be_taught_more(then, name):
    old, more = Model.load(f"models/{name}.marble"), load_dataset(Path("photos"))
    fit_model(extend_feature_set(old, more)).save("new.marble")
    new = Model.load("new.marble")
    assert {slab.name for slab in new.card.taught} == {
        slab.name for slab in [*old.card.taught, *more]
    }
    scores = new.grade(read_image("photos/low/low-2.png")).scores
    assert scores["low"] > scores["extra"]


@pytest.mark.parametrize("then", ["0.1.0", "7a12f4f"], indirect=True)
@pytest.mark.parametrize("migrated", [False, True])
def test_the_record_and_the_bag_give_the_same_answers(then, migrated):
    if migrated:
        open_for_writing(Path("record")).close()
    for command, answer in then["commands"].items():
        assert_still(answers(command), [answer], command)


@pytest.mark.parametrize("then", ["0.1.0", "7a12f4f"], indirect=True)
def test_a_line_adds_to_the_record_and_changes_no_earlier_slab(then):
    Path("settings.yaml").unlink()  # the shift writes its own
    assert_sound(played(offline(Path(), slabs=3, seed=7)))
    traces = {key: each for key, each in then["commands"].items() if key.startswith("trace")}
    for command, answer in traces.items():
        assert_still(answers(command)[0]["slab"], answer["slab"], command)


def test_the_records_shelf_keeps_its_model(then):
    shelf = ModelStore(Path("record"))
    (note,) = shelf.notes()
    assert Model.load(shelf.path(note.digest)).digest == then["models"]["sdh-scales"]["digest"]


def test_every_message_of_the_bag_is_decoded(then):
    source = LineBag(Bag(Path("bag")))
    assert Counter(entry.topic.name for entry in source.bag) == then["messages"]
    decoded = Counter(f"/{ROUTES[type(each)].name}" for _, each in source.read(*ROUTES))
    assert decoded == {name: then["messages"][name] for name in decoded}
    assert then["messages"].keys() - decoded.keys() == {"/line/settings", "/sim/command"}
    assert Settings.model_validate_json(source.settings()).inspection.size == 0.01
    assert source.bag.problems == []


def test_a_calibration_corrects_as_it_did(then):
    stored, calibration = then["calibration"], Calibration.load("camera.json")
    places = np.array(stored["places"])
    assert calibration.digest == stored["digest"]  # by which models name it
    assert calibration.metres_per_pixel == stored["metres_per_pixel"]
    np.testing.assert_allclose(calibration.gain(places), stored["gain"])
    np.testing.assert_allclose(calibration.lens.undistort(places), stored["undistorted"], atol=1e-6)


def test_settings_recipes_and_scenarios_still_load(then):
    for name in ("line.yaml", "settings.yaml"):  # the second has every key
        Settings.load(Path(name)).require_workable(name)
    assert Recipe.load("recipe.yaml").families == ("sdh",)
    assert len(Scenario.load("scenario.yaml").faults) == 3
