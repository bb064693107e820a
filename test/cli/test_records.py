import csv
import json
import shutil
import time

import numpy as np
import pytest
from support.camera_scenes import photographed_again, plain
from support.records import GRADES, RecordBuilder
from typer.testing import CliRunner

from marble_line.cli.main import app
from marble_line.common.errors import MarbleLineError, UsageError
from marble_line.common.images import write_image
from marble_line.line.slab import Place
from marble_line.records.database import FORMAT
from marble_line.sim.rendering.stone import synthetic_slab
from marble_line.vision.inspection import similarity

FACES = [synthetic_slab(GRADES[number % 3], (120, 180), number) for number in range(24)]


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def answer(*arguments):
    return json.loads(run(*arguments, "--json").stdout)


@pytest.fixture
def slabs(tmp_path, monkeypatch):
    """In `production`, the default record. The last was taken off the line."""
    monkeypatch.chdir(tmp_path)
    now = time.time()
    with RecordBuilder(tmp_path / "production", now) as builder:
        stacked = [
            builder.stack(
                now,
                GRADES[number % 3],
                signature=similarity.signature(face),
                picture=face,
                place=Place.REMOVED if face is FACES[-1] else None,
                model="abc123",
            )
            for number, face in enumerate(FACES)
        ]
        builder.note(now, "review", stacked[0].slab_id, "=low", "<i>Q</i>")
    return stacked


def test_a_barcode_leads_to_the_slab_its_overrides_and_its_mates(slabs, tmp_path):
    slab, pallet = answer("trace", *slabs[0].label.lower().split()).values()
    assert (slab["grade"], slab["verdict"], slab["model"]) == ("extra", "=low", "abc123")
    assert slab["findings"]["size"]["length"] == 0.6002
    assert [mate["id"] for mate in pallet["slabs"]] == [each.slab_id for each in slabs[::3]]
    text = run("trace", slabs[0].slab_id, "--html", "slab.html").stdout
    assert "=low, by <i>Q</i>" in text
    page = (tmp_path / "slab.html").read_text(encoding="utf-8")
    assert "data:image/jpeg" in page
    assert "by &lt;i&gt;Q" in page


def test_a_pallet_gives_its_manifest(slabs, tmp_path):
    pallet = slabs[0].slot.pallet_id
    text = run("trace", pallet, "--csv", "pallet.csv").stdout
    assert "Square metres      1.92" in text
    assert "A person has given 1 of these slabs another grade" in text
    with (tmp_path / "pallet.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [(row["Pallet"], row["No."]) for row in rows] == [(pallet, f"{n}") for n in range(1, 9)]
    assert rows[0]["Person's grade"] == "'=low"


def test_trace_and_match_outlast_the_pictures(slabs, tmp_path):
    shutil.rmtree(tmp_path / "production" / "images")
    assert "measured 600.2 x 399.9 mm" in run("trace", slabs[1].slab_id, "--html", "a.html").stdout
    assert len(answer("match", slabs[1].slab_id, "--html", "b.html")) == 20


def test_a_photo_finds_its_slab_and_pallet(slabs, tmp_path):
    write_image("old.png", np.rot90(FACES[4]))
    found = answer("match", "old.png", "--html", "matches.html")
    assert (found[0]["id"], found[0]["pallet"]) == (slabs[4].slab_id, slabs[4].slot.pallet_id)
    assert [row["distance"] for row in found] == sorted(row["distance"] for row in found)
    assert (tmp_path / "matches.html").read_text(encoding="utf-8").count("data:image") == 21


def test_neither_the_slab_itself_nor_one_that_is_gone_is_offered(slabs):
    write_image("gone.png", FACES[-1])
    assert slabs[-1].slab_id not in [row["id"] for row in answer("match", "gone.png")]
    assert slabs[4].slab_id not in [row["id"] for row in answer("match", slabs[4].slab_id)]


def test_a_folder_is_ranked_though_nothing_is_close_and_a_file_is_broken(tmp_path, marble_line):
    for number, face in enumerate(FACES):
        write_image(tmp_path / "stock" / f"{number}.png", face)
    (tmp_path / "stock" / "broken.jpg").write_bytes(b"not a picture")
    write_image(tmp_path / "green.png", np.tile(plain((30, 120, 60)), (64, 64, 1)))
    done = marble_line("match", "green.png", "--among", "stock", "--json", cwd=tmp_path)
    assert [list(row) for row in json.loads(done.stdout)] == [["file", "distance"]] * 20
    assert "Nothing is close" in done.stderr
    assert "broken.jpg: damaged" in done.stderr
    assert done.returncode == 1


def test_a_real_tile_is_found_in_its_folder(real_data, tmp_path):
    from marble_line.common.images import find_images, read_image

    tile = find_images(real_data / "ddom" / "B")[40]
    again = photographed_again(read_image(tile), np.random.default_rng(0))
    write_image(tmp_path / "again.jpg", again)
    found = answer("match", tmp_path / "again.jpg", "--among", tile.parent)
    assert str(tile) in [row["file"] for row in found[:5]]


def test_the_record_holds_signatures_of_one_version():
    assert (FORMAT, similarity.VERSION) == (2, 1), "a new signature needs a new format of record"


def test_todays_report_is_printed_and_written(slabs, tmp_path):
    day = time.strftime("%Y-%m-%d", time.localtime(slabs[0].finished))
    text = run("report", "--from", day, "--html", "day.html", "--csv", "day.csv").stdout
    assert "Square metres        5.76" in text
    assert "Grades by size" in (tmp_path / "day.html").read_text(encoding="utf-8")
    assert "places,placed,,23,5.52" in (tmp_path / "day.csv").read_text(encoding="utf-8")
    assert answer("report", "--from", "2020-01-01", "--to", "2020-01-03")["pieces"] == 0


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["trace", "X' OR 1=1 --"], "nothing is on record as 'X' OR"),
        (["trace", "X", "--record", "elsewhere"], "no production record here"),
        (["match", "missing.jpg"], "missing.jpg: no such photo"),
        (["match", "X", "--among", "nowhere"], "nowhere: no such folder"),
    ],
)
def test_mistakes_are_named(slabs, arguments, complaint):
    with pytest.raises(UsageError, match=complaint):
        run(*arguments)


def test_a_slab_on_no_pallet_has_no_manifest(slabs):
    with pytest.raises(MarbleLineError, match="is on no pallet"):
        run("trace", slabs[-1].slab_id, "--csv", "none.csv")
