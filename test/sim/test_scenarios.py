"""Every shipped scenario: nothing misrouted or lost, the right reaction, and back to producing."""

import pytest
from support.shifts import assert_sound, offline, played, query

from marble_line.common.errors import UsageError
from marble_line.common.files import CONFIG
from marble_line.sim.offline import OfflineLine
from marble_line.sim.planning.scenario import KINDS, Scenario
from marble_line.sim.prepare import SimOptions, prepare

# The alarm that must stop the line (None: it must never stop), and why a slab must go to review.
EXPECTED = {
    "sensor-bounce": (None, None),
    "missed-edge": ("TRACKING_LOST", "not seen at the first photo-eye"),
    "stuck-sensor": ("TRACKING_LOST", None),
    "touching-slabs": ("TRACKING_LOST", None),
    "overlapping-slabs": ("TRACKING_LOST", None),
    "missed-by-both-eyes": ("NO_SLABS", None),
    "unseen-jam": ("NO_SLABS", None),
    "clock-steps": (None, None),
    "removed-by-hand": ("TRACKING_LOST", None),
    "added-by-hand": (None, "not seen at the first photo-eye"),
    "belt-slip": ("TRACKING_LOST", None),
    "jam": ("TRACKING_LOST", None),
    "speed-change": (None, None),
    "stop-in-capture": (None, None),
    "drive-trip": ("DRIVE_TRIPPED", None),
    "lost-frame": (None, "no frame"),
    "stale-frame": (None, "previous frame"),
    "black-frame": (None, "black"),
    "partial-frame": (None, "rows"),
    "late-grade": (None, None),
    "lost-grade": (None, "no grade arrived"),
    "duplicate-grade": (None, None),
    "reordered-grades": (None, None),
    "out-of-labels": ("STATION_NOT_READY", None),
    "label-not-stuck": (None, "could not be read"),
    "no-read": (None, "could not be read"),
    "wrong-read": (None, "its label reads"),
    "dirty-scanner": ("STATION_FAILING", "could not be read"),
    "dropped-slab": ("SLAB_UNACCOUNTED", None),
    "full-pallet": ("PALLET_NEEDED", None),
    "full-review-pallet": ("PALLET_NEEDED", "could not be read"),
    "emergency-stop": ("EMERGENCY_STOP", None),
    "full-disk": ("RECORD_FAILED", None),
    "node-death": ("STATION_SILENT", None),
    "power-cut": ("TRACKING_LOST", None),
    "gate-stuck-open": ("TRACKING_LOST", None),
    "gate-stuck-shut": (None, "gate 1 did not take it"),
    "late-gate": ("TRACKING_LOST", None),
    "full-lane": (None, None),
    "slipping-slab": ("TRACKING_LOST", None),
    "turned-slab": ("TRACKING_LOST", None),
    "robot-death": (None, "may have dropped a slab on it"),
    "plc-faults": ("STATION_NOT_READY", "no valid answer in time"),
    "changeover": ("PALLET_NEEDED", "could not be read"),
    "forgotten-changeover": ("OTHER_PRODUCT", "another stone"),
}
NEED_STONE = {
    "ageing-lamp": ("STATION_NOT_READY", "lamp"),
    "dirty-lens": ("STATION_NOT_READY", "blur"),
    "chipped-slab": (None, "chip"),
    "cracked-slab": (None, "crack"),
    "real-rig": (None, "chip"),
}


def check(result, folder, alarm, reason):
    assert_sound(result)
    assert result["placed"] > result["fed"] / 2
    assert alarm in result["alarms"] if alarm else result["alarms"] == []
    reasons = [row[0] for row in query(folder, "SELECT reason FROM slabs WHERE outlet NOT NULL")]
    assert reason is None or any(reason in each for each in reasons), reasons


@pytest.mark.parametrize("name", EXPECTED)
def test_scenario_on_plain_stone(name, tmp_path):
    scenario = Scenario.load(name).model_dump() | {"stone": "plain"}
    line = offline(tmp_path, **scenario)
    result = played(line)
    check(result, tmp_path, *EXPECTED[name])
    assert result["faults"] == len(scenario["faults"])
    if EXPECTED[name] == (None, None):
        assert result["placed"] == result["fed"]
    stacked = [row for row in line.shift.plan.rows() if row["place"] == "placed"]
    assert all(row["pallet"] == (row["reviewed_as"] or row["truth"]) for row in stacked)


@pytest.mark.parametrize("name", NEED_STONE)
def test_scenario_on_synthetic_stone(name, tmp_path, synthetic_model):
    options = SimOptions(tmp_path, model=synthetic_model, scenario=Scenario.load(name))
    check(played(OfflineLine(*prepare(options))), tmp_path, *NEED_STONE[name])
    defective = query(tmp_path, "SELECT destination FROM slabs WHERE reason LIKE 'defect%'")
    pallets = {"chipped-slab": "recut", "cracked-slab": "review", "real-rig": "review"}
    if name in pallets:
        assert defective == [(pallets[name],)] * len(Scenario.load(name).faults)


def test_every_scenario_is_tested_and_every_fault_has_one():
    names = {path.stem for path in (CONFIG / "scenarios").iterdir()}
    assert names == {*EXPECTED, *NEED_STONE, "random-faults", "wrong-answer"}
    assert {fault.kind for name in names for fault in Scenario.load(name).faults} == set(KINDS)


def test_an_alarm_that_the_script_does_not_answer_fails_the_run(tmp_path):
    faults = [{"kind": "jam", "slab": 2, "at": 1.0}]
    result = played(offline(tmp_path, faults=faults, operator={"answers": {}}))
    assert "no answer to TRACKING_LOST" in result["problems"][0]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("faults: [{kind: jamm, slab: 1}]", "faults.0.kind: .*did you mean 'jam'"),
        ("faults: [{kind: power_cut, slab: 1}]", "needs a duration"),
        ("operator: {answers: {TRACKING_LOS: [restart]}}", "did you mean 'TRACKING_LOST'"),
        ("jobs: [{slab: 1, product: gris}]", "no product is called 'gris'"),
        ("slabs: many", "slabs: .*integer"),
    ],
)
def test_a_wrong_scenario_is_refused_with_the_fix(text, complaint, tmp_path):
    (tmp_path / "wrong.yaml").write_text(text)
    with pytest.raises(UsageError, match=f"wrong.yaml: .*{complaint}"):
        Scenario.load(str(tmp_path / "wrong.yaml"))
