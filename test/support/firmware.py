"""The real GRBL and grblHAL, as their makers' simulators run them, wired to the simulated world.

`MARBLE_LINE_GRBL` names `grbl_sim.exe`, built from gnea/grbl with grbl/grbl-sim.
`MARBLE_LINE_GRBLHAL` names `grblHAL_sim`, built from grblHAL/core with grblHAL/Simulator.

Neither simulator has switches of its own. So this plays the wiring: it reads the output pins and
sets the input pins of the simulated processor, which are variables in the child's memory.
"""

import os
import re
import subprocess
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import pytest
from support.bench import Emulator, until
from support.stream_emulators import Grbl, GrblHal, Mechanism


class Pins(NamedTuple):
    """The variable that holds the ports, and for each signal its byte in that, and its bits."""

    variable: str
    limits: tuple[int, tuple[int, ...]]
    directions: tuple[int, tuple[int, ...]]
    probe: tuple[int, int]
    flood: tuple[int, int]
    active_low: bool  # of the inputs


#: Few steps and quick homing, so that the simulators keep up with the clock.
MECHANICS = {
    **{
        first + axis: value
        for first, value in [(100, 2), (110, 120_000), (120, 20_000)]
        for axis in range(3)
    },
    **{24: 1200, 25: 3000, 26: 5, 27: 20},
}


class Firmware(Emulator):
    """Passes bytes between the bench's port and the firmware, and moves the world's gantry."""

    ORIGIN = Grbl.ORIGIN

    def __init__(self, bench):
        super().__init__(bench)
        if not (program := os.environ.get(self.VARIABLE)):
            pytest.skip(f"set {self.VARIABLE} to the firmware's simulator")
        self._program, self.arm = Path(program).resolve(), Mechanism(bench)
        self.homing = False
        self._text = ""
        self._start()

    def _start(self):
        command = ["stdbuf", "-i0", "-o0", self._program, "-n", "-b", os.devnull, "-s", os.devnull]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
        self._process = subprocess.Popen(command, cwd=self.bench.plan.out, **pipes)
        os.set_blocking(self._process.stdout.fileno(), False)
        maps = Path(f"/proc/{self._process.pid}/maps")
        until(lambda: maps.read_text().partition("\n")[0].endswith(str(self._program)))
        self._memory = os.open(f"/proc/{self._process.pid}/mem", os.O_RDWR)
        symbols = subprocess.check_output(["nm", self._program], text=True)
        offset = re.search(rf"(?m)^(\w+) [BbDd] {self.PINS.variable}$", symbols)[1]
        base = maps.read_text().partition("-")[0]
        self._ports = int(base, 16) + int(offset, 16)
        self._closed = threading.Event()
        self._wiring = threading.Thread(target=self._follow_the_pins, daemon=True)
        self._wiring.start()

    def close(self):
        self._closed.set()
        self._wiring.join()
        with self.bench.lock, self._process:
            self._process.kill()
        os.close(self._memory)

    def restart(self):
        """Cut its power. Ctrl-F ends a simulator once it has saved its settings."""
        self._process.stdin.write(b"\x06")
        self._process.wait(20)
        self.close()
        self.arm.switch(False)
        self._start()

    def receive(self):
        data, self.input = self.input, b""
        self.homing |= b"$H" in data
        self._process.stdin.write(data)

    def tick(self, seconds):
        if self._closed.is_set():
            return
        if data := self._process.stdout.read(65536):
            self.output += data
            *lines, self._text = (self._text + data.decode("latin-1")).split("\n")
            for line in lines:
                self.homing &= not line.startswith(("ok", "error", "ALARM"))
                if position := re.search("MPos:" + ",".join([r"(-?\d+\.\d{3})"] * 3), line):
                    axes = zip(position.groups(), self.ORIGIN, strict=True)
                    self.arm.at = self.arm.target = tuple(float(a) / 1000 + b for a, b in axes)
        with suppress(OSError, IndexError):
            if (flood := self._pin(*self.PINS.flood)) != self.arm.vacuum:
                self.arm.switch(flood)

    def _follow_the_pins(self):
        """While it homes, an axis is on its switch once it has been running towards
        it for a moment.
        """
        since = [0.0] * 3
        while not self._closed.wait(0.002):
            with suppress(OSError, IndexError):
                self._set_pins(self.PINS.probe[0], {self.PINS.probe[1]: self.arm.holding})
                (directions, backwards), (limits, switches) = self.PINS.directions, self.PINS.limits
                for axis in range(3):
                    if not self.homing or self._pin(directions, backwards[axis]):
                        since[axis] = time.monotonic()
                closed = [time.monotonic() - start > 0.05 for start in since]
                self._set_pins(limits, dict(zip(switches, closed, strict=True)))

    def _pin(self, byte, bit):
        return bool(os.pread(self._memory, 1, self._ports + byte)[0] >> bit & 1)

    def _set_pins(self, byte, states):
        value = os.pread(self._memory, 1, self._ports + byte)[0]
        for bit, on in states.items():
            value = value & ~(1 << bit) | (on != self.PINS.active_low) << bit
        os.pwrite(self._memory, bytes([value]), self._ports + byte)


class RealGrbl(Firmware):
    VARIABLE, SETTINGS = "MARBLE_LINE_GRBL", MECHANICS | Grbl.SETTINGS
    PINS = Pins("io", (23, (1, 2, 4)), (14, (5, 6, 7)), (24, 5), (13, 3), active_low=True)


class RealGrblHal(Firmware):
    VARIABLE = "MARBLE_LINE_GRBLHAL"
    SETTINGS = MECHANICS | {5: 0, 6: 0, 14: 0, 15: 0} | GrblHal.SETTINGS
    PINS = Pins("gpio", (2, (0, 1, 2)), (130, (0, 1, 2)), (82, 0), (66, 0), active_low=False)

    def hit_limit_switch(self):
        """A G1 beyond the soft limits raises the same kind of alarm, which only a reset ends."""
        self._process.stdin.write(b"G53 G1 X700 F1000\n")
