import pytest
from support.shifts import assert_sound, offline, played

from marble_line.line.slab import (
    ON_THE_BELT,
    TRANSITIONS,
    InvalidTransition,
    Slab,
    Stage,
)


def test_a_slab_cannot_be_picked_before_it_is_labelled():
    slab = Slab("S", 0.0)
    slab.move_to(Stage.GRADING)
    with pytest.raises(InvalidTransition, match="GRADING to PICKING"):
        slab.move_to(Stage.PICKING)


def test_every_stage_is_reached_and_each_but_the_last_can_be_left():
    assert {after for _, after in TRANSITIONS} == set(Stage) - {Stage.ENTERING}
    assert {before for before, _ in TRANSITIONS} == set(Stage) - {Stage.FINISHED}
    assert all((stage, Stage.FINISHED) in TRANSITIONS for stage in ON_THE_BELT)


def test_a_sound_slab_passes_through_the_stages_in_order(tmp_path, monkeypatch):
    passed, move_to = [], Slab.move_to
    monkeypatch.setattr(Slab, "move_to", lambda slab, to: (passed.append(to), move_to(slab, to)))
    assert_sound(played(offline(tmp_path, 1)))
    skipped = (Stage.ENTERING, Stage.DIVERTING, Stage.UNACCOUNTED)
    assert passed == [each for each in Stage if each not in skipped]
