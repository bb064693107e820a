"""The G-code driver under the real GRBL and grblHAL, and under our emulators of them alike."""

import re
from contextlib import closing
from dataclasses import replace

import pytest
from support.bench import problem, ready, until
from support.firmware import RealGrbl, RealGrblHal
from support.rigs import GRBL, JOB, PICK, Rig, follow
from support.stream_emulators import Grbl, GrblHal

from marble_line.devices.drivers import open_device
from marble_line.devices.protocols import Progress, Spot
from marble_line.devices.text_link import TextLink

OF_GRBL, OF_GRBLHAL = [Grbl, RealGrbl], [GrblHal, RealGrblHal]
on_each = pytest.mark.parametrize("kind", OF_GRBL + OF_GRBLHAL)
on_grblhal = pytest.mark.parametrize("kind", OF_GRBLHAL)


class Machine(Rig):
    def say(self, *lines):
        """Type lines at the controller as its owner does, and give the last one's answer."""
        self.device.close()
        with closing(TextLink("gantry", self.device.settings, 23)) as link:
            for line in lines:
                link.ask(line.encode() + b"\n" * (line != "?"))
                ends = ("<",) if line == "?" else ("ok", "error")
                answer = next(each for each in link.receive(20) if each.startswith(ends))
        return answer

    def switch_off_and_on(self):
        with self.bench.lock:
            self.emulator.restart()
        until(lambda: "does not answer" not in problem(self.device._report))

    def reset(self):
        until(lambda: not problem(self.device.reset))
        ready(self.device)


@pytest.fixture
def machine(kind, bench, stack):
    """A controller with the settings that the manual asks for, just switched on."""
    port = bench.connect(firmware := kind(bench), "tcp")
    stack.callback(getattr(firmware, "close", lambda: None))
    section = GRBL | {"address": port.address, "timeout": 0.5, "grip_time": 5, "speed": 2}
    device = open_device(bench.settings.changed({"devices": {"robot": section}}).devices.robot)
    device._link.timeout = 5  # a simulator can fall behind the clock, which a board does not
    machine = Machine(bench, stack.enter_context(closing(device)), firmware, port)
    until(lambda: "does not answer" not in problem(device.check))
    settings = sorted(kind.SETTINGS.items(), key=lambda setting: setting[0] == 20)  # needs $22
    for number, value in settings:
        assert machine.say(f"${number}={value}") == "ok", number
    machine.switch_off_and_on()
    return machine


def carry(machine, job=JOB):
    slab = machine.bench.lay(PICK)
    machine.device.start(job)
    assert follow(machine.device, Progress.CARRYING).progress == Progress.CARRYING
    return slab


def take_away(machine, slab):
    with machine.bench.lock:
        machine.world.take(slab)


@on_each
def test_a_slab_is_placed_dropped_cancelled_and_recovered(machine):
    robot, gantry = machine.device, machine.world.gantry
    until(lambda: "alarm" in problem(robot.check))
    machine.reset()

    first = carry(machine)
    assert follow(robot).progress == Progress.PLACED
    assert gantry.stacks[1] == [first]

    take_away(machine, carry(machine))
    assert follow(robot).reason == "the slab was dropped"
    machine.reset()
    until(lambda: not machine.emulator.arm.vacuum)

    held = carry(machine, replace(JOB, place=Spot(0.85, -1.8, 0.17)))
    until(lambda: robot.poll().tool.y < -0.05)
    robot.cancel()
    until(lambda: not robot.state().moving)
    assert "holds a slab" in problem(robot.reset)
    assert gantry.holding is held and machine.emulator.arm.vacuum
    assert machine.emulator.arm.at[1] > -1.79
    take_away(machine, held)
    machine.reset()

    last = carry(machine, replace(JOB, place=Spot(1.85, 1.0, 0.19)))
    assert follow(robot).progress == Progress.PLACED
    assert (gantry.stacks[1], machine.world.floor) == ([first, last], [])


@on_each
def test_a_jog_beyond_the_travel_is_refused_and_the_slab_is_kept(machine):
    machine.reset()
    slab = machine.bench.lay(PICK)
    machine.device.start(replace(JOB, place=Spot(9.0, 1.0, 0.17)))
    assert "beyond its travel" in follow(machine.device).reason
    assert machine.world.gantry.holding is slab


@on_each
def test_motors_that_would_let_go_are_refused(machine):
    machine.say("$1=25")
    assert "set $1=255" in problem(machine.device.reset)


@on_grblhal
def test_a_vacuum_switch_that_is_not_reported_is_never_taken_for_an_empty_gripper(machine):
    machine.reset()
    slab = carry(machine)
    machine.device.cancel()
    until(lambda: not machine.device.state().moving)
    assert "Pn:P" in machine.say("?")
    assert "Pn:" not in machine.say("$10=1", "?")
    assert "set $10=17" in problem(machine.device.reset)
    assert machine.world.gantry.holding is slab


@on_grblhal
def test_a_gantry_that_starts_unhomed_and_unguarded_does_not_move(machine):
    machine.say("$22=1")
    machine.switch_off_and_on()
    assert re.match("<Idle", machine.say("?"))
    assert "set $22=5" in problem(machine.device.reset)
    assert machine.say("$J=G21 G90 G53 X1 Y0 Z0 F120000") == "ok"  # beyond its travel

    until(lambda: machine.say("$22=5") == "ok")  # which does not home it
    ready(machine.device)
    machine.device.start(JOB)
    status = machine.device.poll()
    assert (status.progress, "not been homed" in status.reason) == (Progress.REFUSED, True)
    machine.reset()
    carry(machine)


@on_grblhal
def test_a_reset_recovers_from_a_critical_alarm(machine):
    machine.reset()
    with machine.bench.lock:
        machine.emulator.hit_limit_switch()
    until(lambda: machine.say("?").startswith("<Alarm"))
    assert machine.say("$H") == "error:79"
    machine.reset()
    carry(machine)
