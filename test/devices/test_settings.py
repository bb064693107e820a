import sys

import pytest
from support.example_robot import EXAMPLE

from marble_line.bringup import device_limits
from marble_line.bringup.settings import Settings
from marble_line.common import schema
from marble_line.common.errors import UsageError
from marble_line.devices.drivers import open_device
from marble_line.devices.settings import DeviceSettings

SERIAL = {"address": "/dev/serial/by-id/not-there"}


def test_registers_may_be_hex_or_decimal(tmp_path):
    (tmp_path / "d.yaml").write_text("sensors: {eye_inputs: [0x20, 33], safe_input: 0X2a}")
    sensors = schema.load(DeviceSettings, tmp_path / "d.yaml").sensors
    assert (sensors.eye_inputs, sensors.safe_input) == ((32, 33), 42)


@pytest.mark.parametrize(
    ("devices", "message"),
    [
        ({"drive": {"backend": "abb"}}, "drive: the abb back end needs an address"),
        ({"drive": {"address": "tcp://127.0.0.1:502"}}, "is not host, host:port"),
        ({"drive": {"address": "127.0.0.1:70000"}}, "is not host, host:port"),
        ({"drive": {"output_register": "0x10000"}}, "drive.output_register"),
        ({"drive": {"address": "127.0.0.1"}}, "no backend"),
        ({"sensors": {"safe_input": 1}}, "different inputs"),
        ({"camera": {"topic": "my camera"}}, "not a ROS name"),
        (
            {"sensors": {"backend": "modbus", **SERIAL}, "drive": {"backend": "abb", **SERIAL}},
            "give each its own port",
        ),
    ],
)
def test_a_wrong_setting_is_named(devices, message):
    with pytest.raises(UsageError, match=message):
        schema.validate(Settings, {"devices": devices}, "line.yaml")


@pytest.mark.parametrize(
    ("kind", "section", "library", "packages"),
    [
        ("drive", {"backend": "abb", "address": "127.0.0.1"}, "pymodbus", "'pymodbus.*' pyserial"),
        ("robot", {"backend": "gcode", **SERIAL}, "serial", "pyserial"),
        ("camera", {"backend": "basler"}, "pypylon", "pypylon"),
    ],
)
def test_a_missing_library_is_named_with_its_install_command(
    monkeypatch, kind, section, library, packages
):
    drivers = [
        f"marble_line.devices.{name}"
        for name in ("drives.abb", "modbus_drive", "modbus", "cameras.basler")
    ]
    for name in list(sys.modules):
        if name in drivers or name.startswith(f"{library}."):
            monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, library, None)
    with pytest.raises(UsageError, match=f"pip install {packages}$"):
        open_device(getattr(DeviceSettings(**{kind: section}), kind))


@pytest.mark.parametrize(
    ("devices", "fix"),
    [
        ({}, None),
        ({"drive": {"backend": "abb", "full_speed": 0.2, **SERIAL}}, "full_speed"),
        ({"camera": {"backend": "opencv", "latency": 0.5}}, "latency"),
        ({"robot": {"backend": "trajectory", "turns": True}}, None),
        ({"robot": {"backend": "trajectory"}}, "cannot turn"),
        ({"robot": {"backend": "trajectory", "turns": True, "travel_height": 0.85}}, "0.87 m"),
    ],
)
def test_devices_that_do_not_fit_the_line(devices, fix):
    settings = Settings(devices=devices)
    assert [fix in each for each in device_limits.problems(settings, settings.each_device())] == [
        True
    ] * bool(fix)


def test_the_example_line_is_workable():
    Settings.load(EXAMPLE.with_name("line.yaml")).require_workable("the example")
