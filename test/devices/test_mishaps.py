"""Every driver against a peer that goes silent, talks nonsense, or is unplugged."""

import pytest
from support.bench import problem, ready, until
from support.rigs import JOB, OVER_ROS, PICK, WIRED, follow

from marble_line.devices.protocols import Label, Progress

WORK = {
    "sensors": lambda device: device.read(),
    "drive": lambda device: device.run(0),
    "camera": lambda device: device.capture(),
    "printer": lambda device: device.apply(Label("S-1", ())),
    "scanner": lambda device: device.read(),
    "gates": lambda device: device.full(),
    "robot": lambda device: device.check(),
}


@pytest.mark.parametrize("name", [*WIRED, "ros-sensors", "ros-camera", "trajectory"])
def test_each_mishap_is_an_error_from_which_the_driver_recovers(build, name, monkeypatch):
    monkeypatch.setattr("marble_line.devices.cameras.opencv.OPEN_TIME", 1.5)
    rig, work = build(name), WORK[(WIRED | OVER_ROS)[name][0]]
    for mishap in ("silent", "garbled", "unplugged"):
        rig.port.mishap = mishap
        message = until(lambda: problem(lambda: work(rig.device)))
        assert "\n" not in message
        assert problem(rig.device.check)
        rig.port.mishap = ""
        until(lambda: not problem(lambda: work(rig.device)))
        ready(rig.device)


@pytest.mark.parametrize("name", WIRED)
def test_split_replies_are_put_together(build, name):
    rig = build(name, wait=False, timeout=0.5)
    rig.port.mishap = "split"
    ready(rig.device)
    for _ in range(3):
        WORK[WIRED[name][0]](rig.device)


@pytest.mark.parametrize("name", WIRED)
def test_opening_and_closing_a_driver_touches_nothing(build, name):
    rig = build(name, wait=False)
    heard = []
    rig.emulator.receive = lambda: heard.append(rig.emulator.input)
    rig.device.close()
    start = rig.world.now
    until(lambda: rig.world.now > start + 0.03)
    assert not heard


def test_a_late_rtu_reply_is_not_taken_for_the_next(build):
    rig = build("toshiba-rtu")
    rig.emulator.registers[0x803] = 2  # as a status word, 2 would mean tripped
    rig.port.delay = 0.4
    assert problem(rig.device.check)
    rig.port.delay = 0
    assert not rig.device.run(0).trip


@pytest.mark.parametrize("name", ["line-tcp", "line-serial"])
def test_a_late_read_is_not_taken_for_the_next_slab(build, name):
    rig = build(name)
    with rig.bench.lock:
        rig.emulator.output += b"OLD-1 A\rOLD-"
    until(lambda: not rig.emulator.output)
    start = rig.world.now
    until(lambda: rig.world.now > start + 0.05)
    hear = rig.emulator.receive

    def finish_the_old_line():
        rig.emulator.output += b"2 B\r"
        rig.emulator.receive = hear
        hear()

    rig.emulator.receive = finish_the_old_line
    assert rig.device.read() == ()


@pytest.mark.parametrize("name", ["gcode", "trajectory"])
@pytest.mark.parametrize("mishap", ["silent", "garbled"])
def test_a_gantry_lost_with_a_slab_fails_and_keeps_hold(build, name, mishap):
    rig = build(name)
    slab = rig.bench.lay(PICK)
    rig.device.start(JOB)
    follow(rig.device, Progress.CARRYING)
    rig.port.mishap = mishap
    assert follow(rig.device).progress == Progress.FAILED
    rig.port.mishap = ""
    until(lambda: "holds a slab" in problem(rig.device.check))
    assert rig.world.gantry.holding is slab
