"""The budget for pictures, and the warning that the disk is filling."""

from types import SimpleNamespace

import pytest
from support.records import RecordBuilder
from support.shifts import offline, step_until

from marble_line.common.images import decode_image, read_image
from marble_line.records import pictures, trace
from marble_line.records.database import reading
from marble_line.records.writing import retention
from marble_line.records.writing.retention import DAY, Retention
from marble_line.records.writing.writer import image_path
from marble_line.sim.rendering.stone import synthetic_slab

FACE = synthetic_slab("low", (400, 600), 0)


@pytest.fixture
def files(tmp_path):
    """Ten slabs over two days. The first is in review, and a person has graded the second."""
    with RecordBuilder(tmp_path, DAY) as builder:
        slabs = [
            builder.stack(DAY * (1 + n / 4.5), "low" * bool(n), picture=FACE) for n in range(10)
        ]
        builder.note(3 * DAY, "review", slabs[1].slab_id, "extra", "Q")
    return [tmp_path / image_path(slab.slab_id) for slab in slabs]


def tidied(folder, budget):
    keeper = Retention(folder, budget)
    keeper.tidy()
    return keeper.warning


def widths(files):
    return [read_image(file).shape[1] for file in files]


def test_the_oldest_are_shrunk_but_not_those_that_people_need(tmp_path, files):
    budget = 8.5 * files[0].stat().st_size
    assert tidied(tmp_path, budget) == ""
    assert widths(files) == [600, 600, 360, 360, 360, *[600] * 5]
    assert sum(file.stat().st_size for file in files) <= budget
    with reading(tmp_path) as database:  # marks are drawn at the size at which they were found
        marked = pictures.annotated_jpeg(tmp_path, trace.slab(database, files[2].stem))
    assert decode_image(marked).shape == FACE.shape


def test_a_budget_that_cannot_be_met_deletes_nothing_and_warns(tmp_path, files):
    assert "picture_budget" in tidied(tmp_path, 1000)
    assert widths(files) == [600, 600, *[360] * 8]


@pytest.mark.parametrize(("days", "warning"), [(9, "about 9 more days"), (30, "")])
def test_without_a_budget_it_only_counts_the_days(tmp_path, files, monkeypatch, days, warning):
    free = days * 5 * files[0].stat().st_size
    monkeypatch.setattr(retention.shutil, "disk_usage", lambda _: SimpleNamespace(free=free))
    said = tidied(tmp_path, 0)
    assert warning in said and bool(said) == bool(warning)
    assert widths(files) == [600] * 10


def test_the_line_shows_the_warning_and_runs_on(tmp_path, monkeypatch):
    monkeypatch.setattr(retention.shutil, "disk_usage", lambda _: SimpleNamespace(free=1000))
    monkeypatch.setattr(retention, "EVERY", 0.01)
    line = offline(tmp_path, 200)
    step_until(line, lambda: "RECORD_FILLING" in [each.name for each in line.shift.line.alarms])
    finished = line.shift.line.finished
    step_until(line, lambda: line.shift.line.finished > finished)
    line.runners["conveyor"].close()
