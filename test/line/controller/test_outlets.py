"""Several robots, moving picks and gates, in the simulated cells."""

from collections import Counter

import pytest
from support.shifts import assert_sound, offline, played, query, step_until, take_over

from marble_line.bringup.settings import Settings
from marble_line.common.files import CONFIG
from marble_line.line.messages import LineState, State

ROBOTS = Settings.load(CONFIG / "cells/three-gantries.yaml").model_dump()["robots"]


def outlet(line, name):
    return next(each for each in line.shift.line.outlets if each.name == name)


def states_after_starting(line):
    """A set that gathers the line's states from its first slab on."""
    states = set()
    line.taps.append(
        lambda said, _: isinstance(said, LineState) and said.finished and states.add(said.state)
    )
    return states


def test_three_robots_share_the_slabs_and_the_belt_never_stops(tmp_path):
    states = states_after_starting(line := offline(tmp_path, 45, cell="three-gantries"))
    assert_sound(played(line))
    taken = dict(query(tmp_path, "SELECT outlet, count(*) FROM slabs GROUP BY 1"))
    assert set(taken) == {"robot 1", "robot 2", "robot 3"}
    assert min(taken.values()) >= 10
    assert states == {State.EXECUTE}


def test_robots_that_need_the_belt_at_rest_work_beside_one_that_follows_it(tmp_path):
    robots = [each | {"follows_belt": number == 1} for number, each in enumerate(ROBOTS)]
    result = played(offline(tmp_path, 30, cell="three-gantries", settings={"robots": robots}))
    assert_sound(result)
    assert result["placed"] == 30
    assert len(query(tmp_path, "SELECT DISTINCT outlet FROM slabs")) == 3


def test_a_robot_that_died_stays_out_until_it_is_resumed_and_the_others_carry_on(tmp_path):
    faults = [{"kind": "robot_death", "slab": 1, "duration": 2}]
    line = offline(tmp_path, 60, cell="three-gantries", faults=faults)
    step_until(line, lambda: line.shift.line.state == State.EXECUTE)
    ask = take_over(line)
    step_until(line, lambda: line.shift.line.finished >= 10)
    assert (outlet(line, "robot 1").state, outlet(line, "robot 1").finished) == ("stopped", 0)
    assert "first say what became of" in ask("outlet_resume", "robot 1").message
    line.shift.world.take(line.shift.world.gantry.holding)
    assert ask("slab_found", line.shift.line.questions[0].subject, "removed").success
    assert "did you mean 'robot 1'" in ask("outlet_resume", "robt 1").message
    assert ask("outlet_resume", "Robot 1").success
    step_until(line, lambda: outlet(line, "robot 1").finished)


def test_a_pallet_is_swapped_only_while_its_robot_is_paused(tmp_path):
    line = offline(tmp_path, 80, cell="three-gantries")
    step_until(line, lambda: line.shift.line.finished >= 2)
    ask, pallet = take_over(line), line.shift.line.pallets[0].pallet_id
    assert "pause it first" in ask("pallet_swapped", pallet).message
    ask("outlet_pause", "robot 1")
    step_until(line, lambda: outlet(line, "robot 1").state == "paused")
    place, done = line.shift.world.gantry.at, line.shift.line.finished
    assert ask("pallet_swapped", pallet).success
    step_until(line, lambda: line.shift.line.finished >= done + 5)
    assert line.shift.world.gantry.at == place


def test_full_pallets_are_swapped_while_the_gates_sort_on(tmp_path):
    line = offline(tmp_path, 120, cell="gates", settings={"pallets": {"max_count": 25}})
    states = states_after_starting(line)
    assert_sound(result := played(line))
    assert (result["placed"], states) == (120, {State.EXECUTE})
    assert query(tmp_path, "SELECT count(*) FROM pallets WHERE closed") == [(3,)]


def test_a_slab_with_no_grade_in_time_goes_to_review_and_the_belt_runs_on(tmp_path):
    faults = [{"kind": "lost_grade", "slab": 10, "duration": 1.5}]
    states = states_after_starting(line := offline(tmp_path, 30, cell="gates", faults=faults))
    assert_sound(played(line))
    late = Counter(query(tmp_path, "SELECT reason, outlet FROM slabs WHERE place = 'review'"))
    assert (set(late), states) == ({("no grade arrived in time", "gate 7")}, {State.EXECUTE})


def test_a_later_slab_does_not_keep_the_last_room_in_the_review_lane(tmp_path):
    faults = [
        {"kind": "lost_grade", "slab": 3, "at": 0.5, "duration": 0.6},
        {"kind": "black_frame", "slab": 5},
    ]
    settings = {"pallets": {"max_count": 1}}
    assert_sound(played(offline(tmp_path, 6, cell="gates", faults=faults, settings=settings)))


@pytest.mark.parametrize("at", [3.0, 3.5, 4.0, 4.5])
def test_a_jam_among_the_robots_puts_no_slab_on_a_stack_in_place_of_another(tmp_path, at):
    faults = [{"kind": "jam", "slab": slab, "at": at, "duration": 3} for slab in (5, 20, 35)]
    assert_sound(played(offline(tmp_path, 45, cell="three-gantries", faults=faults)))
