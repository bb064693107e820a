"""A cell that cannot work is refused, with the fix."""

import pytest

from marble_line.bringup.pace import limits, require_lead_times
from marble_line.bringup.settings import Settings
from marble_line.common.errors import UsageError
from marble_line.common.files import CONFIG

GATES, GANTRIES = (Settings.load(CONFIG / f"cells/{n}.yaml") for n in ("gates", "three-gantries"))


def with_outlet(cell, kind, number, **changes):
    outlets = list(cell.model_dump()[kind])
    outlets[number] |= changes
    return cell.changed({kind: outlets})


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        (GATES.changed({"classifier": {"latency": 2.5}}), "grade cannot arrive in time.*1.12 m"),
        (GATES.changed({"layout": {"end_eye": 0}}), "end_eye must come after the last outlet"),
        (with_outlet(GATES, "gates", 1, at=3.8), "gates.1 must come after gates.0"),
        (with_outlet(GATES, "gates", 1, bay=1), "two outlets serve bay 1"),
        (with_outlet(GATES, "gates", 6, destination=""), "destination is review"),
        (with_outlet(GATES, "gates", 0, delay=0.3), "strike the next slab"),
        (with_outlet(GANTRIES, "robots", 1, space=(6.0, 10.6)), "could meet"),
        (with_outlet(GANTRIES, "robots", 0, space=(3.2, 6.4)), "beyond its space"),
        (with_outlet(GANTRIES, "robots", 0, eye=5.2), "see the slabs that it picks"),
        (GANTRIES.changed({"belt": {"braking": 1.0}}), "more than tracking.min_gap"),
        (GANTRIES.changed({"layout": {"scanner": 0}}), "set layout.scanner"),
    ],
)
def test_a_cell_that_cannot_work(settings, complaint):
    with pytest.raises(UsageError, match=complaint):
        settings.require_workable("cell.yaml")


@pytest.mark.parametrize("name", ["lead_time", "waiting_lead_time"])
def test_a_gantry_is_given_time_to_reach_its_slab(name):
    require_lead_times(GANTRIES)
    with pytest.raises(UsageError, match=f"robots.2.{name} must be at least"):
        require_lead_times(with_outlet(GANTRIES, "robots", 2, **{name: 1.0}))


def test_the_pace_names_what_limits_it():
    assert limits(GATES)[0] == (pytest.approx(60 * 1.45 / 0.42), "the belt at 1.45 m/s")
    assert limits(Settings.load())[0].part.startswith("the robot")
