import csv
import json
import shutil
import sqlite3

import numpy as np
import pytest
from support.rig_photos import photograph
from support.shifts import assert_sound, offline, played, query, step_until, take_over

from marble_line.common.images import read_image, write_image
from marble_line.grading.model import Model
from marble_line.sim.offline import OfflineLine
from marble_line.sim.prepare import SimOptions, prepare
from marble_line.sim.rendering.stone import synthetic_slab


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    """Portrait and landscape, of no standard format."""
    folder = tmp_path_factory.mktemp("photos")
    for grade, name in [("extra", "Première"), ("low", "no")]:
        for number in range(10):
            shape = (180, 320) if number % 2 else (320, 180)
            write_image(folder / name / f"{number}.png", synthetic_slab(grade, shape, number))
    return folder


def test_photos_are_fed_but_never_those_taught(marble_line, photos, tmp_path):
    done = marble_line(
        "sim", "--no-ros", "--images", photos, "--slabs", 12, "--out", tmp_path, "--json"
    )
    assert done.returncode == 0, done.stderr
    result = json.loads(done.stdout)
    assert (result["fed"], result["placed"] + result["review"], result["misrouted"]) == (12, 12, 0)
    assert result["placed"] >= 6
    model = Model.load(tmp_path / "model.marble")
    assert not any(
        model.was_taught(read_image(photos / slab["source"])) for slab in result["slabs"]
    )
    assert all(slab["pallet"] in (slab["grade"], "review") for slab in result["slabs"])
    assert read_image(tmp_path / "pallets.png").std() > 10


def test_whole_frames_are_given_to_the_line_as_they_are(tmp_path, synthetic_model):
    """They are in no subfolder, some lie across the belt, and the last runs out of its frame."""
    rng = np.random.default_rng(0)
    for number in range(6):
        tile = synthetic_slab("low", (400, 600), number)
        frame, _ = photograph(tile, "green belt", rng, barrel=0.1, turn=rng.uniform(-2, 2))
        frame = frame[:, :650] if number == 5 else np.rot90(frame, number % 2)
        write_image(tmp_path / "frames" / f"{number}.png", frame)
    options = SimOptions(tmp_path, images=tmp_path / "frames", model=synthetic_model, slabs=6)
    line = OfflineLine(*prepare(options))
    assert_sound(played(line))
    sizes = query(tmp_path, "SELECT length, width FROM slabs WHERE image NOT NULL")
    assert np.array(sizes) == pytest.approx(np.array([(0.6, 0.4)] * 5), abs=0.01)
    assert query(tmp_path, "SELECT count(*) FROM slabs WHERE reason LIKE '%cut by%'") == [(1,)]
    assert all(read_image(each)[..., 0].min() > 60 for each in tmp_path.glob("record/**/*.jpg"))


def test_an_unreadable_photo_is_named_and_the_rest_are_fed(photos, tmp_path, synthetic_model):
    shutil.copytree(photos, tmp_path / "photos")
    (tmp_path / "photos" / "no" / "0.png").write_bytes(b"")
    options = SimOptions(tmp_path, images=tmp_path / "photos", model=synthetic_model, slabs=20)
    _, plan = prepare(options)
    assert len(plan.photos) == 19
    assert ["0.png" in problem for problem in options.unreadable] == [True]


def test_a_new_model_takes_over_between_two_slabs(photos, tmp_path, synthetic_model):
    other, _ = prepare(SimOptions(tmp_path / "other", images=photos))
    line = OfflineLine(*prepare(SimOptions(tmp_path, model=synthetic_model, slabs=6)))
    step_until(line, lambda: line.shift.line.finished)
    assert take_over(line)("use_model", "", other.classifier.model).success
    step_until(line, lambda: line.shift.world.fed == 6 and line.shift.line.slabs[-1].destination)
    used = [row[0] for row in query(tmp_path, "SELECT model FROM slabs")]
    old, new = (Model.load(path).digest for path in (synthetic_model, other.classifier.model))
    assert used == [old] * used.count(old) + [new] * used.count(new)
    assert used[0] != used[-1]


def test_a_second_shift_in_the_same_folder_adds_to_the_record(tmp_path):
    assert played(offline(tmp_path, 3))["problems"] == []
    assert played(offline(tmp_path, 4))["problems"] == []


def test_a_real_record_is_never_touched(marble_line, tmp_path):
    played(offline(tmp_path, 1))
    with sqlite3.connect(tmp_path / "record" / "record.sqlite3") as database:
        database.execute("UPDATE runs SET simulated = 0")
    done = marble_line("sim", "--no-ros", "--out", tmp_path)
    assert done.returncode == 2
    assert "real production record" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["--images", "nowhere"], "nowhere"),
        (["--model", "nothing.marble"], "nothing.marble"),
        (["--config", "missing.yaml"], "missing.yaml"),
        (["--scenario", "jamm"], "did you mean 'jam'"),
        (["--namespace", "line 2"], "namespace"),
    ],
)
def test_a_wrong_path_or_name_gets_one_line(marble_line, arguments, complaint):
    done = marble_line("sim", *arguments)
    assert done.returncode == 2
    assert complaint in done.stderr.splitlines()[-1]
    assert "Traceback" not in done.stderr


def test_a_simulated_pallet_s_manifest_says_so_in_every_form(marble_line, tmp_path):
    played(offline(tmp_path, slabs=2))
    ((pallet,),) = query(tmp_path, "SELECT id FROM pallets LIMIT 1")
    files = ["--html", tmp_path / "m.html", "--csv", tmp_path / "m.csv"]
    shown = marble_line("trace", pallet, "--record", tmp_path / "record", *files).stdout
    assert "not real production" in " ".join(shown.split())
    assert "not real production" in (tmp_path / "m.html").read_text()
    rows = csv.DictReader((tmp_path / "m.csv").read_text("utf-8-sig").splitlines())
    assert {row["Simulated"] for row in rows} == {"yes"}
