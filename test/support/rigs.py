"""Each back end, wired to its emulator on a bench."""

from contextlib import closing
from dataclasses import dataclass
from functools import partial
from typing import Any

import pytest
from support import modbus_emulators as modbus
from support import stream_emulators as streams
from support.bench import Bench, ready, until
from support.plants import free_port
from support.plc_emulators import RobotPlc

from marble_line.common.images import write_image
from marble_line.devices.drivers import open_device
from marble_line.devices.protocols import Placement, Progress, Spot
from marble_line.devices.settings import DeviceSettings

ENCODER = {"metres_per_count": modbus.METRES_PER_COUNT, "edge_counters": [10, 11]}
GATES = {"backend": "modbus", "outputs": [4, 5], "full_inputs": [8, 9]}
GRBL = {"backend": "gcode", "origin": streams.Grbl.ORIGIN, "grip_time": 0.3}

#: name: (kind, emulator, wire, settings)
WIRED = {
    "modbus-tcp": ("sensors", modbus.IoModule, "tcp", {"backend": "modbus", **ENCODER}),
    "modbus-rtu": ("sensors", modbus.IoModule, "serial", {"backend": "modbus", **ENCODER}),
    "toshiba-rtu": ("drive", modbus.ToshibaS11, "serial", {"backend": "toshiba"}),
    "toshiba-tcp": ("drive", modbus.ToshibaS15, "tcp", {"backend": "toshiba"}),
    "abb": ("drive", modbus.Abb, "tcp", {"backend": "abb"}),
    "analogue": ("drive", modbus.OutputModule, "serial", {"backend": "analogue"}),
    "opencv": ("camera", streams.NetworkCamera, "tcp", {"backend": "opencv", "timeout": 0.6}),
    "zpl": ("printer", streams.Zebra, "tcp", {"backend": "zpl"}),
    "line-tcp": ("scanner", streams.Keyence, "tcp", {"backend": "line"}),
    "line-serial": ("scanner", streams.Keyence, "serial", {"backend": "line"}),
    "modbus-gates": ("gates", modbus.GateModule, "tcp", GATES),
    "gcode": ("robot", streams.Grbl, "serial", GRBL),
    "gcode-hal": ("robot", streams.GrblHal, "tcp", GRBL),
}
#: name: (kind, emulator's name, settings)
OVER_ROS = {
    "ros-sensors": (
        "sensors",
        "IoNode",
        {"backend": "ros", "metres_per_count": 1e-3, "timeout": 0.5},
    ),
    "ros-gates": ("gates", "GateNode", {"backend": "ros", "topics": ["left", "right"]}),
    "ros-camera": ("camera", "CameraNode", {"backend": "ros", "timeout": 0.6}),
    "trajectory": ("robot", "TrajectoryController", {"backend": "trajectory", "timeout": 0.5}),
    "action": ("robot", "GantryServer", {"backend": "action"}),
}
#: name: protocol, of a robot whose PLC connects to us
BEHIND_PLC = {"plc-modbus": "modbus", "plc-opcua": "opcua"}

PICK = 1.85
JOB = Placement("S-1", 0.6, 0.4, 0.02, 13.0, Spot(PICK, 0.0, 0.82), Spot(1.85, 1.0, 0.17))


def backends(kind):
    """For `parametrize`: the simulated device and every driver of a kind."""
    drivers = WIRED | OVER_ROS | {"basler": ("camera",)} | dict.fromkeys(BEHIND_PLC, ("robot",))
    return [f"sim-{kind}", *(name for name, (of, *_) in drivers.items() if of == kind)]


def follow(robot, to=Progress.PLACED):
    """Poll until the placement has come this far, or has ended."""
    return until(lambda: status if (status := robot.poll()).progress >= to else None)


@dataclass
class Rig:
    bench: Bench
    device: Any
    emulator: Any = None
    port: Any = None  # has the `mishap`

    @property
    def world(self):
        return self.bench.world


def wire_up(bench, name):
    """Plug in an emulator, and give its port and the settings that reach it."""
    kind, emulator, wire, settings = WIRED[name]
    on_modbus = issubclass(emulator, modbus.Unit)
    if on_modbus:
        pytest.importorskip("pymodbus")
    if wire == "serial":
        pytest.importorskip("serial")
    port = bench.connect(emulator(bench, wire) if on_modbus else emulator(bench), wire)
    if kind == "camera":
        return port, {kind: settings | {"source": f"http://{port.address}/"}}
    return port, {kind: settings | {"address": port.address, "parity": "none"}}


def build(name, bench, stack, wait=True, **changes):
    """A rig whose parts `stack` closes."""
    if name.startswith("sim-"):
        return Rig(bench, Locked(bench.sim[name.removeprefix("sim-")], bench.lock))
    if name == "basler":
        return Rig(bench, BaslerOverTheBelt(bench, stack))
    if protocol := BEHIND_PLC.get(name):
        pytest.importorskip({"modbus": "pymodbus", "opcua": "asyncua"}[protocol])
        section = {"backend": protocol, "server": {"port": (port := free_port())}}
        device = stack.enter_context(closing(open_device(DeviceSettings(robot=section).robot)))
        rig = Rig(bench, device, stack.enter_context(closing(RobotPlc(bench, port, protocol))))
    elif name in WIRED:
        port, devices = wire_up(bench, name)
        (kind,) = devices
        settings = bench.settings.changed({"devices": {kind: devices[kind] | changes}})
        rig = Rig(bench, open_device(getattr(settings.devices, kind)), port.emulator, port)
        stack.callback(rig.device.close)
    else:
        kind, emulator, section = OVER_ROS[name]
        device = ros_driver(bench, stack, kind, section | changes)
        node = ros_emulator(bench, stack, emulator)
        rig = Rig(bench, device, node, node)
    if wait:
        ready(rig.device)
        if name.startswith("gcode"):
            home(rig)
    return rig


def home(rig):
    """Reset a GRBL gantry as an operator does first, and park it over the belt."""
    rig.device.reset()
    ready(rig.device)
    with rig.bench.lock:
        arm = rig.emulator.arm
        arm.at = arm.target = (1.5, 0.0, 1.0)
        arm.path.clear()
        rig.emulator.lines.clear()
    until(lambda: rig.device.state().axes[0] < -1)


def ros_driver(bench, stack, kind, section):
    """Starts ROS, which `stack` ends."""
    pytest.importorskip("marble_line_ros")
    from marble_line.ros.runtime import on_standalone_node, ros_context

    stack.enter_context(ros_context())
    devices = bench.settings.changed({"devices": {kind: section}}).devices
    return stack.enter_context(
        on_standalone_node("driver", partial(open_device, getattr(devices, kind)))
    )


def ros_emulator(bench, stack, name):
    from support import ros_emulators

    from marble_line.ros.runtime import on_standalone_node

    return stack.enter_context(
        on_standalone_node(name, partial(getattr(ros_emulators, name), bench))
    )


def show_files(basler, folder, width, height):
    """Make pylon's emulator take its frames from the pictures in a folder."""
    emulator = basler._camera
    emulator.StopGrabbing()
    emulator.TestImageSelector.Value, emulator.ImageFileMode.Value = "Off", "On"
    emulator.ImageFilename.Value, emulator.PixelFormat.Value = str(folder), "BGR8Packed"
    emulator.Width.Value, emulator.Height.Value = width, height
    emulator.StartGrabbing()


class BaslerOverTheBelt:
    """The driver on pylon's emulator, which reads the world's picture from a file when exposed."""

    def __init__(self, bench, stack):
        stack.enter_context(pytest.MonkeyPatch.context()).setenv("PYLON_CAMEMU", "1")
        pytest.importorskip("pypylon.pylon")
        self._lens = Locked(bench.sim["camera"], bench.lock)
        self._folder = bench.plan.out / "frames"
        self._folder.mkdir()
        driver = open_device(DeviceSettings(camera={"backend": "basler"}).camera)
        self._driver = ready(stack.enter_context(closing(driver)))
        height, width, _ = self._look().shape
        show_files(driver, self._folder, width, height)

    def capture(self):
        self._look()
        return self._driver.capture()

    def _look(self):
        rgb = self._lens.capture().pixels
        for name in ("a.png", "b.png"):  # it would not read the same file twice in a row
            write_image(beside := self._folder.with_suffix(".png"), rgb)
            beside.replace(self._folder / name)  # so that it lists no scratch file
        return rgb


class Locked:
    """A simulated device that is called only between the world's steps."""

    def __init__(self, device, lock):
        self._device, self._lock = device, lock

    def __getattr__(self, name):
        def call(*arguments):
            with self._lock:
                return getattr(self._device, name)(*arguments)

        return call
