"""Finding a slab from a piece of it."""

import json
import time

import numpy as np
import pytest
from support.records import GRADES, RecordBuilder
from support.rig_photos import phone_photo_of_a_piece
from typer.testing import CliRunner

from marble_line.cli.main import app
from marble_line.common.images import find_images, read_image, write_image
from marble_line.records import match
from marble_line.records.keypoint_index import FILE, keypoint_index
from marble_line.sim.rendering.stone import synthetic_slab
from marble_line.vision.inspection.keypoints import keypoints_of
from marble_line.vision.inspection.similarity import signature

FACES = [synthetic_slab("low", (300, 450), seed) for seed in range(12)]


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def piece(face, share=0.5, seed=1):
    write_image("piece.jpg", phone_photo_of_a_piece(face, share, np.random.default_rng(seed)))
    return "piece.jpg"


@pytest.fixture
def slabs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with RecordBuilder(tmp_path / "production", now := time.time()) as builder:
        stacked = [builder.stack(now, GRADES[2], signature=signature(f), picture=f) for f in FACES]
    return [slab.slab_id for slab in stacked]


@pytest.mark.parametrize(("number", "share"), [(3, 1 / 2), (7, 1 / 3)])
def test_a_piece_on_the_floor_finds_its_slab(slabs, number, share):
    first, *others = json.loads(run("match", piece(FACES[number], share), "--json").stdout)
    assert first["id"] == slabs[number]
    assert first["distance"] <= min(1, *(row["distance"] for row in others))
    assert first["keypoints"] >= 7
    assert not any("keypoints" in row for row in others)
    assert "same stone" in run("match", "piece.jpg").stdout


def test_a_search_says_what_is_in_stock_and_can_keep_to_it(slabs, tmp_path):
    with RecordBuilder(tmp_path / "production", now := time.time()) as builder:
        builder.begin_job(now, "sold")
        builder.ship(now, "D1")
        kept = builder.stack(now, GRADES[0], signature=signature(FACES[0]), picture=FACES[0])
        builder.begin_job(now, "next")
    found = json.loads(run("match", piece(FACES[3]), "--json").stdout)
    assert found[0]["id"] == slabs[3]
    assert [row["id"] for row in found if row["in_stock"]] == [kept.slab_id]
    found = json.loads(run("match", "piece.jpg", "--in-stock", "--json").stdout)
    assert [row["id"] for row in found] == [kept.slab_id]


def test_a_piece_of_another_slab_is_the_same_stone_as_none(slabs):
    found = json.loads(run("match", piece(synthetic_slab("low", (300, 450), 99)), "--json").stdout)
    assert len(found) == len(slabs)
    assert not any("keypoints" in row for row in found)


def test_the_line_indexes_its_pictures_so_that_they_may_be_deleted(slabs, tmp_path):
    for picture in find_images(tmp_path / "production"):
        picture.unlink()
    assert json.loads(run("match", piece(FACES[3]), "--json").stdout)[0]["id"] == slabs[3]


def test_a_record_without_an_index_is_indexed_and_says_how_far(slabs, tmp_path, monkeypatch):
    (tmp_path / "production" / FILE).unlink()
    monkeypatch.setattr(match, "INDEXED_IN_A_SEARCH", 4)
    assert "8 slabs were compared only by shade" in run("match", piece(FACES[3])).output
    assert "Indexed 8 more" in run("index").output
    with keypoint_index(tmp_path / "production") as index:
        assert index.slabs() == set(slabs)
    assert json.loads(run("match", "piece.jpg", "--json").stdout)[0]["id"] == slabs[3]


def test_a_damaged_index_stops_neither_the_line_nor_a_search(slabs, tmp_path):
    (tmp_path / "production" / FILE).write_bytes(b"not a database" * 100)
    with RecordBuilder(tmp_path / "production", now := time.time()) as builder:
        for _ in range(3):
            builder.stack(now, GRADES[0], picture=FACES[0])
    said = run("match", piece(FACES[3])).output
    assert "if it is damaged, delete it" in " ".join(said.split())
    assert slabs[3] in said


def test_halves_of_real_tiles_are_found_among_the_rest(real_data):
    tiles = [read_image(path) for path in find_images(real_data / "ddom")[::7]]
    stored, rng, found = list(map(keypoints_of, tiles)), np.random.default_rng(0), []
    for number in range(0, len(tiles), 3):
        wanted = match.query_of_photo(phone_photo_of_a_piece(tiles[number], 0.5, rng)).piece
        agreeing = [wanted.count_inliers(each) for each in stored]
        found.append(agreeing[number] == max(agreeing) > 0)
    assert np.mean(found) >= 0.9
