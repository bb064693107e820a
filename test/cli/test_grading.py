"""`train`, `evaluate`, `grade` and `features`."""

import json
import re
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from support.stone_jobs import tone_job, write_job

from marble_line.cli.main import main
from marble_line.common.images import read_image, write_image

AWKWARD = "<b>[red]$x^$"


@pytest.fixture
def run(monkeypatch, capsys):
    """In this process, which saves importing the numerical libraries each time."""

    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["marble-line", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            main()
        return stopped.value.code, *capsys.readouterr()

    return call


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    job = [(grade.replace("dark", AWKWARD), rgb) for grade, rgb in tone_job(6)]
    write_job(folder, [*job, ("light", next(tone_job(1, seed=1))[1] // 10 * 8)])
    return folder


def test_train_then_grade_with_unreadable_and_blank_photos(run, data, tmp_path):
    folder, model = shutil.copytree(data, tmp_path / "data"), tmp_path / "new" / "stone.marble"
    (empty := folder / "light" / "empty.jpg").touch()
    write_image(blank := tmp_path / "blank.png", np.zeros((99, 99, 3), np.uint8))
    code, out, err = run("train", folder, "-o", model, "--recipe", "sdh", "--review", 0)
    assert code == 1
    assert "empty.jpg" in err
    assert "Expected accuracy" in out
    assert AWKWARD in out

    good = folder / "light" / "0000.png"
    code, out, _ = run("grade", model, good, empty, blank, "--json", "--explain", tmp_path / "why")
    lines = [json.loads(line) for line in out.splitlines()]
    assert code == 1
    assert [(line["file"], line["status"], line["grade"]) for line in lines] == [
        (str(good), "graded", "light"),
        (str(empty), "bad_image", None),
        (str(blank), "bad_image", None),
    ]
    assert lines[0]["confidence"] == lines[0]["scores"]["light"]
    assert read_image(tmp_path / "why" / "0000.explained.png").std() > 10
    assert run("grade", model, blank)[0] == 0
    assert run("grade", good, good)[0] == 1


def test_photos_as_a_factory_keeps_them_give_one_result(run, data, tmp_path):
    folder, rgb = tmp_path / "fotos de mármol", read_image(data / "light" / "0000.png")
    for name in ("1.PNG", "大理石 2.bmp", "may/3.Tiff", "4.webp"):
        write_image(folder / name, rgb)
    (folder / "5.RAW").write_bytes(rgb.tobytes())
    (folder / "cut short.png").write_bytes((folder / "1.PNG").read_bytes()[:5000])
    for stray in ("Thumbs.db", "._1.PNG", "notes.txt"):
        (folder / stray).write_text("not a photo")
    run("train", data, "-o", model := tmp_path / "stone.marble", "--recipe", "sdh")

    code, out, err = run("grade", model, folder, "--raw-size", "128x128", "--json")
    results = {Path(each.pop("file")).name: each for each in map(json.loads, out.splitlines())}
    assert results.pop("cut short.png")["status"] == "bad_image"
    assert (code, len(err.splitlines()), "cut short.png" in err) == (1, 1, True)
    assert list(results.values()) == [results["1.PNG"]] * 5
    assert results["1.PNG"]["scores"]["light"] > 0.5


def test_evaluate_prints_json_and_a_self_contained_report(run, data, tmp_path):
    report = tmp_path / "report.html"
    code, out, _ = run("evaluate", data, "--recipe", "sdh", "--json", "--report", report)
    result, page = json.loads(out), report.read_text()
    right = [row["truth"] == row["predicted"] for row in result["predictions"]]
    assert (code, len(right), result["accuracy"]) == (0, 13, pytest.approx(np.mean(right)))
    assert set(result["predictions"][0]) == {"file", "truth", "predicted", "confidence"}
    assert page.count("image/jpeg") == right.count(False) > 0
    assert set(re.findall(r'(?:src|href)="(.{5})', page)) == {"data:"}
    assert AWKWARD not in page
    assert "&lt;b&gt;[red]" in page


def test_evaluate_compares_colour_spaces(run, data):
    code, out, _ = run(
        "evaluate", data, "--recipe", "sdh", "--colour-space", "rgb,K-L", "--folds", 2
    )
    assert code == 0
    assert re.search(r"Recipes compared.*sdh +rgb +21.*sdh +kl +21", out, re.DOTALL)


def test_features(run, data):
    code, out, _ = run("features", data / "light", "--recipe", "sdh", "--json")
    assert (code, [len(json.loads(line)["features"]) for line in out.splitlines()]) == (0, [21] * 7)


@pytest.mark.parametrize(
    "arguments",
    [
        "train DATA -o m --recipe nope",
        "train DATA -o m --review 5 --max-errors 5",
        "train DATA -o DATA",
        "train nowhere -o m",
        "evaluate DATA --folds 3 --leave-one-out",
        "evaluate DATA --folds 1",
        "grade nowhere.marble DATA",
        "features DATA --recipe sdh --colour-space lab",
        "features DATA --recipe sdh --raw-size 640",
    ],
)
def test_wrong_usage_gets_one_line(run, data, arguments):
    code, out, err = run(*(data if word == "DATA" else word for word in arguments.split()))
    assert (code, out, len(err.splitlines())) == (2, "", 1)
