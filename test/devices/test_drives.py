"""The belt moves only when it is safe, and asked."""

import pytest
from support.bench import problem, until
from support.rigs import backends

DRIVES = backends("drive")[1:]


def never_moves(rig, seconds=0.3):
    start = rig.world.now
    while rig.world.now < start + seconds:
        problem(lambda: rig.device.run(0.2))
        assert rig.world.speed == 0
        until(lambda now=rig.world.now: rig.world.now > now + 0.03)


@pytest.mark.parametrize(
    ("name", "table", "address", "value", "fix"),
    [
        ("toshiba-rtu", "registers", 0x803, 0, "is off; set F803"),
        ("toshiba-rtu", "registers", 0x803, 10, "is 10 s; set F803"),
        ("toshiba-tcp", "registers", 0x803, 50, "is 5 s; set F803"),
        ("toshiba-tcp", "registers", 0x804, 0, "set F804"),
        ("toshiba-tcp", "registers", 0x808, 1, "F808"),
        ("abb", "registers", 3017, 0, "3018"),
        ("abb", "registers", 3017, 3, "3018"),
        ("abb", "registers", 3018, 30, "is 3 s"),
        ("abb", "registers", 9903, 1, "9904"),
        ("analogue", "coils", 260, False, "watchdog"),
        ("analogue", "registers", 96, 5000, "safe value"),
        ("analogue", "registers", 192, 5000, "power-on value"),
    ],
)
def test_a_drive_that_would_run_on_is_never_started(build, name, table, address, value, fix):
    rig = build(name, wait=False)
    getattr(rig.emulator, table)[address] = value
    assert fix in problem(lambda: rig.device.run(0.2))
    assert fix in problem(rig.device.check)
    rig.device.run(0)
    never_moves(rig, 0.1)


@pytest.mark.parametrize("rig", DRIVES, indirect=True)
def test_the_belt_does_not_restart_on_reconnect(rig):
    until(lambda: rig.device.run(0.2) and rig.world.speed)
    rig.port.mishap = "unplugged"
    until(lambda: problem(lambda: rig.device.run(0.2)))
    until(lambda: not rig.world.speed)
    with rig.bench.lock:  # somebody clears the trip at the drive, and plugs the cable in again
        rig.port.mishap, rig.emulator.heard = "", None
        rig.emulator.registers |= {address: 0 for address, _ in rig.emulator.writes}
        rig.emulator.clear()
    assert (
        "stopped after a failure"
        in until(lambda: not problem(rig.device.check) and rig.device.run(0.2)).trip
    )
    never_moves(rig)
    assert not rig.device.run(0).trip
    until(lambda: rig.device.run(0.2) and rig.world.speed)


@pytest.mark.parametrize("rig", DRIVES, indirect=True)
def test_the_belt_does_not_restart_when_a_trip_is_cleared_at_the_drive(rig):
    until(lambda: rig.device.run(0.1) and rig.world.speed)
    rig.bench.strike("drive_trip")
    until(lambda: rig.device.run(0.1).trip and not rig.world.speed)
    rig.bench.repair()
    rig.emulator.clear()
    never_moves(rig)


@pytest.mark.parametrize("rig", DRIVES, indirect=True)
def test_checking_writes_nothing_and_closing_stops_the_belt(rig):
    assert not rig.emulator.writes
    until(lambda: rig.device.run(0.1) and rig.world.speed)
    rig.device.close()
    assert rig.emulator.share() == 0


@pytest.mark.parametrize("rig", DRIVES, indirect=True)
def test_a_drive_whose_answers_are_garbled_is_still_told_to_stop(rig):
    until(lambda: rig.device.run(0.1) and rig.world.speed)
    rig.port.mishap = "garbled"
    until(lambda: problem(lambda: rig.device.run(0.1)) and rig.emulator.share() == 0)
    assert not rig.emulator.timed_out


def test_a_speed_out_of_range_is_refused(build):
    rig = build("toshiba-tcp")
    for speed in (0.6, -0.1, float("nan")):
        assert "full_speed" in problem(lambda speed=speed: rig.device.run(speed))
    assert not rig.emulator.writes


def test_toshiba_parameters_are_never_written(build):
    rig = build("toshiba-rtu")
    rig.device.run(0.25)
    rig.device.run(0)
    assert rig.emulator.writes == [(0xFA01, 2500), (0xFA00, 0xC400), (0xFA00, 0xC000)]


def test_an_abb_drive_in_local_control_says_so(build):
    rig = build("abb")
    rig.emulator.remote = False
    assert "LOC/REM" in problem(rig.device.check)


def test_the_wrong_make_is_named_as_a_setting(build):
    rig = build("abb", wait=False, backend="toshiba")
    assert "check its back end" in problem(rig.device.check)


def test_the_safe_value_is_that_of_the_output_in_use(build):
    rig = build("analogue", wait=False, output_register=33)
    rig.emulator.registers |= {97: 5000, 193: 0}
    assert "safe value (40098)" in problem(rig.device.check)
