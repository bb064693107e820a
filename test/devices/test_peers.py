"""Drivers and emulators against programs that other people wrote."""

import os
import re
import shutil
import subprocess

import cv2
import numpy as np
import pytest
import zxingcpp
from support.bench import problem, until
from support.rigs import JOB, PICK, follow, show_files

from marble_line.devices.drivers import open_device
from marble_line.devices.printers.zpl import label_format
from marble_line.devices.protocols import Label, Progress
from marble_line.devices.settings import DeviceSettings, PrinterSettings
from marble_line.line.labels import label_for


def program(name, *arguments, **options):
    if not (path := shutil.which(name)):
        pytest.skip(f"{name} is not installed")
    command = [path, *map(str, arguments)]
    # rs274 embeds the system's Python, which must not find our virtual environment.
    run = subprocess.run(
        command, capture_output=True, text=True, env={"PATH": os.defpath}, **options
    )
    assert run.returncode == 0, run.stdout + run.stderr
    return run.stdout


@pytest.mark.parametrize("rig", ["toshiba-tcp", "toshiba-rtu"], indirect=True)
def test_mbpoll_and_the_driver_see_the_same_registers(rig):
    def mbpoll(register, *value):
        host, _, port = rig.port.address.partition(":")
        wire = ["-m", "tcp", "-p", port] if port else ["-m", "rtu", "-P", "none"]
        output = program("mbpoll", *wire, "-0", "-1", "-t", "4:hex", "-r", register, host, *value)
        return [int(word, 16) for word in re.findall(r"\]:\s+(0x\w+)", output)]

    rig.device.run(0.25)
    rig.device.bus.close()
    assert mbpoll(0xFA00) + mbpoll(0xFA01) == [0xC400, 2500]
    mbpoll(0x803, 0)
    assert "is off" in problem(rig.device.check)


def rendered(label, settings):
    zplkit = pytest.importorskip("zplkit")
    # zplkit keeps no modes from earlier labels, and lacks the commands that reset them.
    zpl = label_format(label, settings).replace(b"^MUd^PMN^LRN^LS0", b"", 1)
    result = zplkit.render(zpl, zplkit.Options(dpi=settings.dpi))
    (scene,) = result.labels
    return cv2.imdecode(np.frombuffer(scene.png(), np.uint8), cv2.IMREAD_GRAYSCALE)


@pytest.mark.parametrize("dpi", [203, 300])
@pytest.mark.parametrize("grade", ["A", "a^b", "~JA", "1>2", "^XZ_5E", "Crème Marfil", "Λευκό"])
def test_a_rendered_label_scans_back(grade, dpi):
    label = label_for("7K3QX9-000123", grade, 1_800_000_000)
    picture = rendered(label, PrinterSettings(dpi=dpi))
    assert [code.text for code in zxingcpp.read_barcodes(picture)] == [label.barcode]


@pytest.mark.parametrize(
    "text",
    [
        "a^b~c>d_5E",
        ">:>5 12345",
        "123456",
        "".join(map(chr, range(32, 80))),
        "".join(map(chr, range(80, 127))),
    ],
)
def test_every_printable_character_scans_back(text):
    picture = rendered(Label(text, (text,)), PrinterSettings())
    assert [code.text for code in zxingcpp.read_barcodes(picture)] == [text]


def test_rs274_reads_the_gcode_as_the_same_path(build, tmp_path):
    rig = build("gcode")
    rig.bench.lay(PICK)
    rig.device.start(JOB)
    assert follow(rig.device).progress == Progress.PLACED
    # GRBL runs a jog as a G1.
    lines = [line.replace("$J=", "G1 ") for line in rig.emulator.lines if line != "$$"]
    (tmp_path / "job.ngc").write_text("\n".join(["G21", *lines, "M2", ""]))
    calls = re.findall(
        r"(STRAIGHT_FEED|FLOOD_ON|FLOOD_OFF)\((.*)\)",
        program("rs274", "-g", "job.ngc", cwd=tmp_path),
    )
    names = [name.removeprefix("STRAIGHT_") for name, _ in calls]
    assert re.match("(FEED )+FLOOD_ON (FEED )+FLOOD_OFF (FEED )+", " ".join([*names, ""]))
    places = {
        number: np.array(axes.split(",")[:3], float) / 1000 + rig.emulator.ORIGIN
        for number, (_, axes) in enumerate(calls)
        if axes
    }
    for switch, at in (("FLOOD_ON", JOB.pick), ("FLOOD_OFF", JOB.place)):
        assert places[names.index(switch) - 1] == pytest.approx([at.x, at.y, at.z])
    path = np.array([*places.values()])
    crossing = path[(path[:, 1] > JOB.pick.y + 0.1) & (path[:, 1] < JOB.place.y - 0.1)]
    assert (crossing[:, 2] > 0.97).all()
    assert path[-1] == pytest.approx([JOB.pick.x, JOB.pick.y, 1.0])


@pytest.fixture
def basler(monkeypatch):
    monkeypatch.setenv("PYLON_CAMEMU", "2")
    pytest.importorskip("pypylon.pylon")
    opened = []

    def open_camera(serial_number="0815-0000"):
        section = {"backend": "basler", "serial_number": serial_number, "timeout": 0.5}
        opened.append(open_device(DeviceSettings(camera=section).camera))
        return opened[-1]

    yield open_camera
    for camera in opened:
        camera.close()


def test_pylons_emulator_gives_one_new_rgb_frame_a_trigger(basler, tmp_path):
    pictures = np.random.default_rng(0).integers(0, 256, (3, 48, 64, 3), np.uint8)
    for number, rgb in enumerate(pictures):
        cv2.imwrite(str(tmp_path / f"{number}.png"), rgb[..., ::-1])
    camera = basler()
    camera.check()
    assert camera._camera.ExposureTimeAbs.Value == 1000
    show_files(camera, tmp_path, 64, 48)
    frames = [camera.capture() for _ in pictures]
    assert sorted(frame.pixels.tobytes() for frame in frames) == sorted(
        rgb.tobytes() for rgb in pictures
    )
    assert all(frame.delay >= 0 for frame in frames)


def test_a_basler_camera_recovers_from_a_failed_buffer_and_a_lost_trigger(basler):
    camera = basler()
    camera.check()
    camera._camera.ForceFailedBufferCount.Value = 1
    camera._camera.ForceFailedBuffer.Execute()
    assert "failed" in problem(camera.capture)
    assert camera.capture().pixels.ndim == 3
    camera._camera.AcquisitionStop.Execute()
    assert "failed" in problem(camera.capture)
    until(lambda: not problem(camera.capture))


def test_a_basler_camera_that_never_gets_ready_is_given_up_on(basler, monkeypatch):
    camera = basler()
    monkeypatch.setattr("pypylon.pylon.InstantCamera.WaitForFrameTriggerReady", lambda *_: False)
    assert "not ready for a trigger" in problem(camera.capture)


@pytest.mark.parametrize("serial_number", ["", "123"])
def test_the_basler_cameras_are_listed_when_the_choice_is_unclear(basler, serial_number):
    assert "0815-0000, 0815-0001" in problem(basler(serial_number).check)
