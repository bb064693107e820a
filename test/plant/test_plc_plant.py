"""The simulated plant whose PLC leads, over real sockets, under the referee."""

import pytest
from support.shifts import assert_sound, offline, played

from marble_line.records.database import reading
from marble_line.records.trace import trace
from marble_line.records.views.trace_view import slab_facts


@pytest.mark.parametrize("cell", ["plc-modbus", "plc-opcua"])
def test_random_faults_put_no_slab_in_a_wrong_lane(cell, tmp_path):
    pytest.importorskip("asyncua")
    assert_sound(result := played(offline(tmp_path, 120, cell=cell, random_faults=0.1)))
    assert (result["placed"] > 50, result["faults"] > 5) == (True, True)


def test_without_faults_each_slab_reaches_its_lane_and_can_be_traced(tmp_path):
    assert_sound(played(line := offline(tmp_path, 10, cell="plc-modbus")))
    rows = list(line.shift.plan.rows())
    assert [row["pallet"] for row in rows] == [row["truth"] for row in rows]
    with reading(tmp_path / "record") as database:
        facts = slab_facts(trace(database, rows[0]["id"])["slab"])
    assert facts["Where"] == f"sent into {rows[0]['pallet_id']} by the PLC"


def test_a_slab_photographed_for_a_delayed_trigger_too_is_on_record_under_its_own(tmp_path):
    faults = [
        {"kind": "slow_link", "slab": 3 + 6 * n, "at": 0.8, "duration": 2 + 0.15 * n}
        for n in range(7)
    ]
    line, slabs = offline(tmp_path, 50, cell="plc-modbus", faults=faults), set()
    line.taps.append(lambda message, now: slabs.update(line.shift.world.slabs))
    assert_sound(played(line))
    assert max(len(slab.pictures) for slab in slabs) == 2


def test_our_gates_sort_on_a_belt_that_the_plant_drives(tmp_path):
    undriven = {"devices": {"drive": {"backend": "none"}}}
    result = played(offline(tmp_path, 150, cell="gates", settings=undriven, random_faults=0.05))
    assert_sound(result)
    assert result["placed"] > 75
