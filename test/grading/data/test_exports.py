"""Data sets as labelling and augmenting tools export them."""

import json

import cv2
import numpy as np
import pytest

from marble_line.common.images import write_image
from marble_line.grading.data.dataset import load_dataset
from marble_line.grading.data.label_table import TableError
from marble_line.sim.rendering.stone import synthetic_slab

PHOTOS = ("photos/slab 1.jpg", "photos/b.jpg", "photos/c.jpg")
UPLOADS = ("/data/upload/3/0a1b2c3d-slab_1.jpg", "/data/local-files/?d=qc/photos/b.jpg")
GRADED = [("photos/b.jpg", "C"), ("photos/slab 1.jpg", "A")]


def listed(data, *names, notes=None):
    folder = data.parent if data.suffix else data
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    samples = load_dataset(data, tell=([] if notes is None else notes).append)
    return [(sample.name, sample.grade) for sample in samples]


def test_splits_are_not_grades(tmp_path):
    names = ["test/C/3.jpg", "train/A/1.jpg", "val/A/2.jpg"]
    assert listed(tmp_path, *names) == list(zip(names, "CAA", strict=True))


def test_mvtec_s_masks_are_not_photos(tmp_path):
    notes, names = [], ["test/good/0.png", "test/pit/0.png", "train/good/0.png"]
    found = listed(tmp_path, *names, "ground_truth/pit/0_mask.png", notes=notes)
    assert found == list(zip(names, ["good", "pit", "good"], strict=True))
    assert not any("passed over" in note for note in notes)


def test_photos_that_are_passed_over_are_counted_and_named(tmp_path):
    notes = []
    listed(tmp_path, "A/1.jpg", "A/2.CR2", "A/3.avif", "loose.jpg", "A/notes.txt", notes=notes)
    assert "2 photo(s)" in notes[0] and notes[0].endswith("A/2.CR2, A/3.avif")
    assert "1 photo(s)" in notes[1] and notes[1].endswith("loose.jpg")


def annotation(*grades, **more):
    return {"result": [{"type": "choices", "value": {"choices": list(grades)}}], **more}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.csv", f"filename;notes;A;C\n{PHOTOS[0]};wet;1,0;0,0\n{PHOTOS[1]};dry;0,0;1,0\n"),
        ("_classes.csv", f"filename, A, C\n{PHOTOS[0]}, 1, 0\n{PHOTOS[1]}, 0, 1\n"),
        (
            "project-3.csv",
            "annotation_id,annotator,sorte,created_at,id,image,lead_time,updated_at\n"
            f"1,1,A,2026-01-01,1,{UPLOADS[0]},2.5,\n2,1,C,2026-01-01,2,{UPLOADS[1]},1,\n"
            ",,,,3,/data/upload/3/0a1b2c3e-c.jpg,,\n",
        ),
        (
            "min.json",
            [{"image": UPLOADS[0], "choice": "A", "id": 1}, {"image": UPLOADS[1], "choice": "C"}],
        ),
        (
            "full.json",
            [
                {"data": {"image": UPLOADS[0]}, "annotations": [annotation("A")]},
                {
                    "data": {"image": UPLOADS[1]},
                    "annotations": [annotation("A", was_cancelled=True), annotation("C")],
                },
                {"data": {"image": PHOTOS[2]}, "annotations": [], "predictions": [annotation("A")]},
            ],
        ),
    ],
    ids=["one-hot from a spreadsheet", "one-hot", "Label Studio CSV", "JSON-MIN", "JSON"],
)
def test_a_tool_s_table_is_read(tmp_path, name, content):
    (tmp_path / name).write_text(content if isinstance(content, str) else json.dumps(content))
    assert listed(tmp_path / name, *PHOTOS) == GRADED


@pytest.mark.parametrize(
    ("marks", "cause"),
    [("1,1", "several grades: A, C"), ("0,0", "no grade"), ("1,n/a", "'n/a' under 'C'")],
)
def test_a_one_hot_row_must_mark_one_grade(tmp_path, marks, cause):
    (tmp_path / "t.csv").write_text(
        f"filename,A,C\n{PHOTOS[0]},1,0\n{PHOTOS[1]},{marks}\n{PHOTOS[2]},0,1"
    )
    with pytest.raises(TableError, match=f"row 3: .*{cause}"):
        listed(tmp_path / "t.csv", *PHOTOS)


@pytest.fixture(scope="module")
def augmented(tmp_path_factory):
    """Three changed copies of each of 16 tiles. Their grades and names are arbitrary."""
    folder = tmp_path_factory.mktemp("augmented")
    for tile in range(16):
        rgb = synthetic_slab("low", (256, 256), tile)
        copies = rgb, rgb[12:, :-9][:, ::-1], cv2.convertScaleAbs(np.rot90(rgb)[:-14], alpha=0.96)
        for number, copy in enumerate(copies):
            write_image(folder / "AC"[tile % 2] / f"{number}-{tile}.jpg", copy)
    return folder


def test_copies_of_a_photo_do_not_flatter_arbitrary_grades(augmented, marble_line, tmp_path):
    def evaluate(*options):
        done = marble_line("evaluate", augmented, "--recipe", "structure", "--json", *options)
        return json.loads(done.stdout), done.stderr

    grouped, _ = evaluate("--folds", 4)
    assert grouped["copies_across_folds"] == 0
    assert grouped["accuracy"] < 0.75

    tested = [path.relative_to(augmented).as_posix() for path in augmented.glob("*/1-*")]
    (tmp_path / "folds.json").write_text(json.dumps({"one": {"test": tested}}))
    given, warnings = evaluate("--folds", tmp_path / "folds.json")
    assert given["copies_across_folds"] == 16
    assert "16 tested photo(s) have a copy" in warnings
