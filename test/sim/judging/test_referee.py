"""What the referee and the scenarios can express. `make mutants` plants faults in the line."""

import errno
import json
from pathlib import Path

import pytest
from support.shifts import assert_sound, offline, played, query, step_until
from typer.testing import CliRunner

from marble_line.cli.main import app
from marble_line.sim.planning.scenario import Scenario


def test_a_wrong_answer_makes_the_record_false_and_the_referee_says_so(tmp_path):
    result = played(
        offline(tmp_path, **Scenario.load("wrong-answer").model_dump() | {"stone": "plain"})
    )
    assert any("on record as placed" in problem for problem in result["problems"])


def test_a_pallet_that_was_only_said_to_be_swapped_is_run_into(tmp_path):
    pallets = {"max_count": 2, "bays": [[1.85, 1], [2.85, 1]]}
    faults = [{"kind": "wrong_answer", "slab": 1}]
    result = played(offline(tmp_path, 6, faults=faults, settings={"pallets": pallets}))
    assert any("driven into a slab" in problem for problem in result["problems"])


def test_two_faults_of_one_kind_on_one_slab_both_hold(tmp_path):
    faults = [{"kind": "missed_edge", "slab": 3, "eye": eye} for eye in (1, 2)]
    line = offline(tmp_path, 3, faults=faults)
    step_until(line, lambda: line.shift.world.floor)
    assert query(tmp_path, "SELECT count(*) FROM slabs") == [(2,)]
    assert_sound(played(line))


@pytest.mark.parametrize("seed", [34, *range(5)])
def test_a_slab_taken_off_at_the_first_eye_is_not_held_against_the_line(tmp_path, seed):
    assert_sound(
        played(offline(tmp_path, 12, seed, faults=[{"kind": "removed_by_hand", "slab": 4}]))
    )


def test_a_shift_is_not_complete_while_its_last_write_is_pending(tmp_path):
    line = offline(tmp_path, 1, operator={"reaction": 20})
    step_until(line, lambda: line.shift.line.in_gripper)
    line.shift.world.faults.active["full_disk"] = []
    line.shift.world.faults.expire = lambda now: None
    step_until(line, lambda: line.shift.line.finished)
    assert not line.shift.complete
    assert_sound(played(line))


def test_a_shift_prints_its_result_though_the_disk_is_full(tmp_path, monkeypatch):
    def full(path, mode="r", *others, **options):
        if path.parent == tmp_path and mode == "r+b" and (tmp_path / "record/images").exists():
            raise OSError(errno.ENOSPC, "No space left on device")
        return opened(path, mode, *others, **options)

    opened = Path.open
    monkeypatch.setattr(Path, "open", full)
    monkeypatch.setattr("marble_line.cli.sim._draw", lambda *_: None)
    command = ["sim", "--no-ros", "--scenario", "random-faults", "--slabs", "3", "--json"]
    done = CliRunner().invoke(app, [*command, "--out", str(tmp_path)], catch_exceptions=False)
    result = json.loads(done.stdout)
    assert (done.exit_code, result["fed"], len(result["slabs"])) == (1, 3, 3)
    assert f"{tmp_path / 'result.json'}: No space left on device" in result["problems"]


def test_the_first_frame_of_a_restarted_camera_is_not_held_against_a_picture(tmp_path):
    """It is taken when the slab has nearly left the view."""
    death = {"kind": "node_death", "node": "camera", "slab": 1, "at": 1.0, "duration": 0.8}
    large = {"slabs": {"formats": [{"length": 0.6, "width": 0.4}]}}
    assert_sound(played(offline(tmp_path, 1, faults=[death], settings=large)))
