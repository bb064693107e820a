from types import SimpleNamespace

from marble_line.bringup.settings import Settings
from marble_line.common.files import CONFIG
from marble_line.line.messages import BeltState, Command, Task
from marble_line.line.stations.gates import GateStation


def test_a_pusher_gets_its_whole_stroke_however_long_the_output_takes_to_switch():
    clock, switched = SimpleNamespace(now=0.0), []

    def switch(opened):
        clock.now += 0.06 * opened[0]
        switched.append((clock.now, opened[0]))

    device = SimpleNamespace(switch=switch, check=lambda: None, full=lambda: (False,) * 7)
    station = GateStation(Settings.load(CONFIG / "cells/gates.yaml"), device, "boot")
    command = Command("gates", Task.DIVERT, "R.1", "boot", "S", 0.5, 0.8, ("1",))
    for sequence in range(100):
        clock.now += 0.01
        belt = BeltState(clock.now, "e", sequence, clock.now, 1.0, True, (), False, ())
        station.step(clock.now, [belt, command] if sequence == 5 else [belt])
    (_, _), (opened, is_open), (shut, _) = switched
    assert is_open
    assert 0.1 <= shut - opened <= 0.13
