"""The contract of gates, from the simulated ones and from each driver alike."""

from contextlib import closing

import pytest
from support.bench import Bench, problem, until
from support.rigs import backends

GATES = [{"at": 1.0, "bay": 2}, {"at": 1.8, "bay": 1, "destination": "review"}]

on_every_driver = pytest.mark.parametrize("rig", backends("gates"), indirect=True)


@pytest.fixture
def bench(tmp_path):
    with closing(Bench(tmp_path, gates=GATES, devices={"gates": {"backend": "sim"}})) as bench:
        yield bench


@on_every_driver
def test_only_the_gate_that_is_opened_takes_its_slab(rig):
    staying, leaving = rig.bench.lay(1.8), rig.bench.lay(1.0)
    rig.device.switch((True, False))
    until(lambda: rig.world.stacks[2])
    assert (rig.world.slabs, rig.world.stacks[2]) == ([staying], [leaving])


@on_every_driver
def test_a_full_lane_is_told_from_the_others(rig):
    assert rig.device.full() == (False, False)
    rig.bench.strike("full_lane")
    until(lambda: rig.device.full() == (True, False))


def test_a_coil_that_something_else_has_changed_is_noticed_and_closing_shuts_all(build):
    rig = build("modbus-gates")
    rig.device.switch((False, True))
    rig.emulator.coils[4] = True
    assert "coil 4" in problem(rig.device.check)
    rig.device.switch((False, True))
    assert rig.emulator.coils == {4: False, 5: True}
    rig.device.close()
    assert rig.emulator.coils == {4: False, 5: False}
