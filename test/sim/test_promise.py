"""No slab on the wrong pallet, whatever fails; and proof that the referee would notice."""

import gc
from dataclasses import replace

import pytest
from support.shifts import assert_sound, offline, played, query, step_until

from marble_line.line.controller.sequencer import SlabSequencer
from marble_line.line.controller.tracking import Tracker
from marble_line.line.slab import Place, Sighting


@pytest.mark.parametrize(("seed", "rate"), [(0, 0.05), (1, 0.15), (2, 0.5)])
def test_random_faults(seed, rate, tmp_path):
    result = played(offline(tmp_path, 400, seed, random_faults=rate))
    assert_sound(result)
    assert result["faults"] > 400 * rate / 2
    assert result["placed"] > 400 * (1 - 1.3 * rate) - 20


@pytest.mark.parametrize("cell", ["gates", "three-gantries"])
def test_random_faults_in_a_cell(cell, tmp_path):
    result = played(offline(tmp_path, 300, cell=cell, random_faults=0.15))
    assert_sound(result)
    assert result["faults"] > 15
    assert result["placed"] > 150


@pytest.mark.parametrize("backend", ["sim", "none"])
def test_without_faults_every_slab_reaches_its_grade(backend, tmp_path):
    line = offline(tmp_path, 150, settings={"devices": {"printer": {"backend": backend}}})
    result = played(line)
    assert_sound(result)
    assert result["placed"] == 150
    assert all(row["pallet"] == row["truth"] for row in line.shift.plan.rows())


def test_without_an_encoder_the_drive_speed_is_enough(tmp_path):
    line = offline(tmp_path, 40)
    sensors = line.shift.devices["sensors"]
    read = sensors.read

    def read_without_encoder():
        reading = read()
        changes = tuple(replace(change, position=None) for change in reading.changes)
        return replace(reading, position=None, changes=changes)

    sensors.read = read_without_encoder
    result = played(line)
    assert_sound(result)
    assert result["placed"] == 40


def test_the_same_seed_gives_the_same_shift(tmp_path):
    lines = [offline(tmp_path / name, 40, seed=5, random_faults=0.2) for name in "ab"]
    assert played(lines[0]) == played(lines[1])
    assert list(lines[0].shift.plan.rows()) == list(lines[1].shift.plan.rows())


def test_a_buffered_frame_is_not_believed_after_the_camera_restarts(tmp_path):
    faults = [
        {"kind": "power_cut", "slab": 4, "at": 0.3, "duration": 3},
        {"kind": "stale_frame", "slab": 5},
    ]
    formats = {"slabs": {"formats": [{"length": 0.3, "width": 0.3}]}}
    assert_sound(played(offline(tmp_path, faults=faults, settings=formats)))


def test_ids_are_never_reused_across_crashes(tmp_path):
    faults = [{"kind": "power_cut", "slab": n, "at": 1.0, "duration": 2} for n in (3, 9, 15)]
    result = played(offline(tmp_path, 20, faults=faults))
    assert_sound(result)
    assert query(tmp_path, "SELECT count(DISTINCT prefix) FROM runs") == [(4,)]
    assert query(tmp_path, "SELECT count(*) FROM slabs WHERE place != 'void'") == [(20,)]


def test_nothing_piles_up_in_memory(tmp_path):
    line = offline(tmp_path, 10_000, settings={"pallets": {"max_count": 4}}, random_faults=0.05)

    def objects_after(slabs):
        step_until(line, lambda: line.shift.world.fed >= slabs, most=100_000)
        gc.collect()
        return len(gc.get_objects())

    assert objects_after(150) + 400 > objects_after(550)


def test_the_referee_catches_grades_joined_by_arrival_and_not_by_id(tmp_path, monkeypatch):
    receive = SlabSequencer.receive_grade

    def by_arrival(sequencer, grade):
        slab = next(each for each in sequencer.tracker.slabs if each.length and not each.grade)
        receive(sequencer, replace(grade, slab_id=slab.slab_id, stamp=slab.image_stamp))

    monkeypatch.setattr(SlabSequencer, "receive_grade", by_arrival)
    formats = {"slabs": {"formats": [{"length": 0.3, "width": 0.3}]}}
    faults = [{"kind": "reordered_grade", "slab": 1, "duration": 500}]
    assert played(offline(tmp_path, 20, faults=faults, settings=formats))["misrouted"] > 0


def test_the_referee_catches_a_tracker_that_counts_slabs_and_ignores_position(
    tmp_path, monkeypatch
):
    def next_in_line(tracker, origin, _):
        slab = next((each for each in tracker.slabs if each.sighting is Sighting.FIRST_EYE), None)
        for later in tracker.slabs[tracker.slabs.index(slab) + 1 :]:
            later.origin += origin - slab.origin
        return slab

    monkeypatch.setattr(Tracker, "_expected", next_in_line)
    monkeypatch.setattr(Tracker, "_check_arrivals", lambda *_: None)
    formats = {"slabs": {"formats": [{"length": 0.3, "width": 0.3}]}}
    faults = [{"kind": "removed_by_hand", "slab": 3, "at": 0.8}]
    assert played(offline(tmp_path, 20, faults=faults, settings=formats))["misrouted"] > 0


def test_the_referee_catches_a_record_that_is_wrong(tmp_path, monkeypatch):
    stack = SlabSequencer.confirm_placed

    def forgetful(sequencer, slab):
        stack(sequencer, slab)
        if sequencer.finished == 3:
            slab.place = Place.REMOVED

    monkeypatch.setattr(SlabSequencer, "confirm_placed", forgetful)
    assert any("on record" in problem for problem in played(offline(tmp_path))["problems"])


def test_like_slabs_swapped_by_hand_before_the_labeler_are_beyond_the_promise(tmp_path):
    line = offline(tmp_path, settings={"slabs": {"formats": [{"length": 0.3, "width": 0.3}]}})
    belt = line.shift.world.slabs

    def unlabelled_pair():
        pair = [slab for slab in belt if slab.verdict and not slab.labels]
        return pair if len(pair) == 2 and pair[0].truth != pair[1].truth else None

    step_until(line, unlabelled_pair)
    first, second = unlabelled_pair()
    first.front, second.front = second.front, first.front
    belt.sort(key=lambda slab: -slab.front)
    assert played(line)["misrouted"] == 2


@pytest.mark.parametrize(
    ("cell", "slabs", "pace"), [("", 150, 13), ("three-gantries", 500, 36), ("gates", 200, 150)]
)
def test_each_shipped_layout_keeps_its_pace_in_line_time(cell, slabs, pace, tmp_path):
    assert_sound(result := played(offline(tmp_path, slabs, cell=cell)))
    assert result["placed"] == slabs
    assert result["slabs_per_minute"] >= pace
