import itertools
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from support.bench import problem, ready, until
from support.rigs import JOB, PICK, follow

from marble_line.devices.protocols import Progress, Spot


def carrying(rig):
    slab = rig.bench.lay(PICK)
    rig.device.start(JOB)
    follow(rig.device, Progress.CARRYING)
    return slab


@pytest.mark.parametrize(
    ("place", "why"),
    [(Spot(1.85, 1.0, 0.99), "travel_height"), (Spot(1.85, 1.0, 0.17, 1.57), "cannot turn")],
)
def test_an_impossible_placement_is_refused_before_any_move(build, place, why):
    rig = build("gcode")
    rig.device.start(replace(JOB, place=place))
    status = rig.device.poll()
    assert (status.progress, why in status.reason) == (Progress.REFUSED, True)
    assert not rig.emulator.arm.path


@pytest.mark.parametrize("rig", ["gcode", "trajectory"], indirect=True)
def test_a_dropped_slab_fails_the_placement_until_a_reset(rig):
    slab = carrying(rig)
    with rig.bench.lock:
        rig.world.take(slab)
    status = follow(rig.device)
    assert (status.progress, status.reason) == (Progress.FAILED, "the slab was dropped")
    until(lambda: "dropped" in problem(rig.device.check))
    rig.device.reset()
    ready(rig.device)
    until(lambda: not rig.emulator.arm.vacuum)


def test_a_target_beyond_the_soft_limits_keeps_the_slab_and_the_link(build):
    rig = build("gcode")
    slab = rig.bench.lay(PICK)
    rig.device.start(replace(JOB, place=Spot(9.0, 1.0, 0.17)))
    assert "beyond its travel" in follow(rig.device).reason
    assert rig.world.gantry.holding is slab
    with rig.bench.lock:
        rig.world.take(slab)
    until(lambda: not problem(rig.device.reset))


@pytest.mark.parametrize("garbled", [0, 1, 2])
def test_one_report_that_has_lost_the_vacuum_switch_does_not_drop_the_slab(build, garbled):
    rig = build("gcode")
    slab = carrying(rig)
    rig.device.cancel()
    until(lambda: not rig.device.state().moving)
    say, reports = rig.emulator.say, itertools.count()

    def lose_a_byte(*lines):
        lost = lines[0].startswith("<") and next(reports) == garbled
        say(*(line.replace("Pn:P", "Pn:") if lost else line for line in lines))

    rig.emulator.say = lose_a_byte
    assert "holds a slab" in problem(rig.device.reset)
    assert rig.world.gantry.holding is slab


def test_a_move_cut_short_at_the_controller_is_a_failure(build):
    rig = build("gcode", speed=0.2)
    rig.device.start(JOB)
    until(lambda: rig.device.poll() and rig.emulator.arm.path)
    with rig.bench.lock:
        rig.emulator.arm.target = rig.emulator.arm.at
    assert "stopped short" in follow(rig.device).reason


def test_cancelling_stops_the_axes(build):
    rig = build("gcode", speed=0.2)
    rig.device.start(JOB)
    until(lambda: rig.device.poll() and rig.emulator.arm.path)
    rig.device.cancel()
    until(lambda: rig.emulator.mode == "Idle")
    assert rig.emulator.arm.at[0] < PICK


def test_a_restarted_controller_is_homed_only_on_a_reset(build):
    rig = build("gcode")
    carrying(rig)
    with rig.bench.lock:
        rig.emulator.restart()
    assert follow(rig.device).progress == Progress.FAILED
    assert "alarm" in problem(rig.device.check)
    assert "$H" not in rig.emulator.lines
    rig.device.reset()
    assert "homing" in problem(rig.device.check)
    ready(rig.device)
    assert rig.emulator.arm.at == rig.emulator.ORIGIN


@pytest.mark.parametrize(
    ("number", "value", "fix"),
    [(10, 0, "$10=1"), (13, 1, "$13=0"), (20, 0, "$20=1"), (22, 0, "$22=1")],
)
def test_a_wrong_grbl_setting_is_named(build, number, value, fix):
    rig = build("gcode", wait=False)
    rig.emulator.settings[number] = value
    assert fix in problem(rig.device.check)


def test_trajectories_keep_within_the_limits(build):
    rig = build("trajectory", speed=2, acceleration=20)
    carrying(rig)
    assert follow(rig.device).progress == Progress.PLACED
    for spline in rig.emulator.splines:
        times = np.linspace(spline.x[0], spline.x[-1], 500)
        assert np.linalg.norm(spline(times, 1), axis=1).max() <= 2 * 1.02
        assert np.linalg.norm(spline(times, 2), axis=1).max() <= 20 * 1.02
    assert len(rig.emulator.splines) == 3  # to the slab, to its pallet, and back


@pytest.mark.parametrize("silent", [False, True], ids=["cancelled", "joint states lost"])
def test_a_trajectory_is_stopped_from_its_present_motion_within_the_limit(build, silent):
    rig = build("trajectory", speed=1.0, acceleration=1.5)
    rig.device.start(replace(JOB, pick=Spot(6.0, 0.0, 0.82)))
    until(lambda: rig.device.poll().tool.x > 2.3)
    if silent:
        rig.port.mishap = "silent"
        assert follow(rig.device).progress == Progress.FAILED
    else:
        rig.device.cancel()
    until(lambda: len(rig.emulator.splines) == 2)
    stop = rig.emulator.splines[-1]
    times = np.linspace(stop.x[0], stop.x[-1])
    assert stop(0, 1)[0] > 0.5
    assert np.abs(stop(times, 2)).max() <= 1.5
    assert stop(times, 1)[:, 0].min() > -0.01  # it never goes back
    assert stop(times[-1])[0] < 4.5


def test_stopping_a_gantry_at_rest_sends_nothing(build):
    rig = build("trajectory")
    rig.device.cancel()
    carrying(rig)
    first = rig.emulator.splines[0]
    assert first(first.x[-1]) == pytest.approx([PICK, 0, 0.82])


@pytest.mark.parametrize(
    ("state", "parameters", "fix"),
    [
        ("inactive", {}, "is inactive"),
        ("active", {"joints": ["a", "b", "c"]}, "has the joints a, b, c"),
        ("active", {"joints": ["axis_x", "axis_y", "axis_z", "axis_yaw"]}, "robot.turns"),
        ("active", {"state_interfaces": ["position"]}, "velocity"),
        ("active", {"interpolation_method": "none"}, "splines"),
    ],
)
def test_a_controller_that_would_not_follow_is_named(build, state, parameters, fix):
    rig = build("trajectory", wait=False)
    rig.emulator.state = state
    rig.emulator.parameters |= parameters
    until(lambda: fix in problem(rig.device.check))


def test_a_trajectory_meets_a_moving_slab_and_rides_on_it(build):
    rig = build("trajectory", dwell=1.5)
    slab = rig.bench.lay(0.3)
    rig.bench.machines.append(SimpleNamespace(tick=lambda _: rig.world.drive(0.1)))
    until(lambda: rig.world.speed == 0.1)
    pick = replace(JOB.pick, x=slab.centre)
    rig.device.start(replace(JOB, pick=pick, belt_speed=0.1, pick_from=0.5, pick_to=1.5))
    assert follow(rig.device).progress == Progress.PLACED
    assert (rig.world.gantry.stacks, rig.world.speed) == ({1: [slab]}, 0.1)
