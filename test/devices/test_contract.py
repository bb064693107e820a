"""What the stations rely on, from the simulated devices and from every driver alike."""

import pytest
from support.bench import problem, ready, until
from support.rigs import JOB, PICK, backends, follow

from marble_line.devices.protocols import Label, Progress


def on_every(kind):
    return pytest.mark.parametrize("rig", backends(kind), indirect=True)


def push_belt(rig, distance):
    """Run the belt without the device under test, reading it meanwhile."""
    start = rig.world.encoder

    def moved():
        rig.world.drive(0.5)
        rig.device.read()
        return rig.world.encoder - start >= distance

    until(moved)
    rig.world.drive(0)
    until(lambda: rig.device.read() and not rig.world.speed)


@on_every("sensors")
def test_sensors_tell_the_eyes_apart_and_see_the_emergency_stop(rig):
    reading = rig.device.read()
    assert (reading.blocked, reading.emergency_stop) == ((False, False), False)
    rig.bench.lay(rig.bench.settings.layout.second_eye)
    until(lambda: rig.device.read().blocked == (False, True))
    rig.bench.lay(rig.bench.settings.layout.first_eye)
    until(lambda: rig.device.read().blocked == (True, True))
    rig.bench.strike("emergency_stop")
    until(lambda: rig.device.read().emergency_stop)


@on_every("sensors")
def test_the_encoder_measures_travel_in_metres(rig):
    start = rig.device.read().position
    push_belt(rig, 0.05)
    until(lambda: rig.device.read().position - start == pytest.approx(rig.world.encoder))


@on_every("drive")
def test_a_drive_reaches_its_speed_and_stops(rig):
    until(lambda: rig.device.run(0.2).speed == pytest.approx(0.2, abs=0.002))
    until(lambda: rig.device.run(0.2) and rig.world.speed == pytest.approx(0.2))
    until(lambda: rig.device.run(0).speed == 0 and rig.world.speed == 0)


@on_every("drive")
def test_a_drive_stops_by_itself_when_the_calls_cease(rig):
    until(lambda: rig.device.run(0.1) and rig.world.speed)
    until(lambda: not rig.world.speed)


@on_every("drive")
def test_a_trip_is_reported_until_a_reset_which_moves_nothing(rig):
    until(lambda: rig.device.run(0.1) and rig.world.speed)
    rig.bench.strike("drive_trip")
    until(lambda: rig.device.run(0.1).trip and not rig.world.speed)
    rig.bench.repair()
    assert rig.device.run(0).trip
    travel = rig.world.encoder
    rig.device.reset()
    assert not rig.device.run(0).trip
    assert rig.world.encoder == travel
    until(lambda: rig.device.run(0.1) and rig.world.speed)


@on_every("camera")
def test_a_frame_shows_in_rgb_what_is_there_now(rig):
    for _ in range(4):
        with rig.bench.lock:
            slab = rig.bench.lay(rig.bench.settings.layout.camera)
        frame = rig.device.capture()
        height, width, _ = frame.pixels.shape
        assert frame.pixels.dtype == "uint8"
        assert frame.delay >= 0
        assert frame.pixels[height // 2, width // 2].argmax() == slab.face()[0, 0].argmax()
        assert frame.pixels[height // 2, width // 2].max() > 150
        with rig.bench.lock:
            rig.world.slabs.remove(slab)
        assert rig.device.capture().pixels[height // 2, width // 2].max() < 100
        rig.bench.lay(5.0)  # out of view; the next slab is then another one


@on_every("printer")
def test_a_label_lands_on_the_slab_under_the_printer(rig):
    slab = rig.bench.lay(rig.bench.settings.layout.labeler)
    rig.device.apply(Label("S-1 a^b~c>d 20270102", ("Crème", "S-1")))
    until(lambda: slab.labels)
    slab.front += PICK - rig.bench.settings.layout.labeler
    assert rig.bench.sim["scanner"].read() == ("S-1 a^b~c>d 20270102",)


@on_every("printer")
def test_a_printer_without_labels_says_so_and_prints_nothing_later(rig):
    slab = rig.bench.lay(rig.bench.settings.layout.labeler)
    rig.bench.strike("out_of_labels")
    assert "labels" in problem(rig.device.check)
    assert "labels" in problem(lambda: rig.device.apply(Label("S-1", ())))
    rig.bench.repair()
    rig.device.reset()
    ready(rig.device)
    assert not slab.labels


@on_every("scanner")
def test_a_scan_gives_each_barcode_in_view_once_and_no_old_one(rig):
    assert rig.device.read() == ()
    slab = rig.bench.lay(rig.bench.settings.layout.labeler)
    for text in ("S-1 A", "S-2 B"):
        rig.bench.sim["printer"].apply(Label(text, ()))
    slab.front += PICK - rig.bench.settings.layout.labeler
    assert sorted(rig.device.read()) == ["S-1 A", "S-2 B"]
    slab.front += 1
    assert rig.device.read() == ()


@on_every("robot")
def test_a_robot_says_when_the_belt_is_free_and_then_stacks_the_slab(rig):
    slab = rig.bench.lay(PICK)
    rig.device.start(JOB)
    assert follow(rig.device, Progress.CARRYING).progress == Progress.CARRYING
    assert not rig.world.slabs
    assert follow(rig.device).progress == Progress.PLACED
    assert rig.world.gantry.stacks == {1: [slab]}
    assert (slab.lies.x, slab.lies.y) == pytest.approx((JOB.place.x, JOB.place.y), abs=0.002)
    assert not rig.world.gantry.mishaps
    ready(rig.device)


@on_every("robot")
def test_a_robot_that_finds_no_slab_says_so(rig):
    rig.device.start(JOB)
    assert follow(rig.device).progress == Progress.NO_GRIP
    ready(rig.device)


@on_every("robot")
def test_a_cancelled_robot_keeps_hold_until_a_person_takes_the_slab(rig):
    slab = rig.bench.lay(PICK)
    rig.device.start(JOB)
    follow(rig.device, Progress.CARRYING)
    rig.device.cancel()
    assert rig.device.poll().progress == Progress.FAILED
    until(lambda: not rig.world.gantry.moving)
    problem(rig.device.reset)
    assert problem(rig.device.check)
    assert rig.world.gantry.holding is slab
    with rig.bench.lock:
        rig.world.take(slab)
    until(lambda: not problem(rig.device.reset))
    ready(rig.device)
