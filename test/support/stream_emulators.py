"""A ZPL printer, a scanner, a GRBL gantry and a network camera in the simulated world."""

import math
import re

import cv2
from support.bench import Emulator

from marble_line.devices.protocols import Label
from marble_line.sim.world.slab import Box


class Zebra(Emulator):
    def __init__(self, bench):
        super().__init__(bench)
        self.paused = False
        self.queue = []

    @property
    def empty(self):
        return "out_of_labels" in self.world.faults.active

    def receive(self):
        while command := re.search(rb"~[A-Z]{2}|\^XA.*?\^XZ", self.input, re.DOTALL):
            self.input = self.input[command.end() :]
            if command[0] == b"~JA":
                self.queue.clear()
            elif command[0] == b"~HS" and not self.empty:
                self.output += (
                    f"\x02030,0,{self.paused:d},0400,{len(self.queue):03},0,0,0,000,0,0,0\x03\r\n"
                    "\x02000,0,0,0,0,4,6,0,00000000,1,000\x03\r\n\x021234,0\x03\r\n"
                ).encode()
            elif command[0].startswith(b"^XA"):
                self.queue.append(command[0].decode())
                self.tick(0)

    def tick(self, seconds):
        while self.queue and not (self.paused or self.empty):
            data = re.search(r"\^BC[^^]*\^FD([^^]*)", self.queue.pop(0))[1]
            codes = {":": "", "5": "", "0": ">", "<": "^", "=": "~"}
            text = re.sub(">(.)", lambda code, codes=codes: codes[code[1]], data)
            self.bench.sim["printer"].apply(Label(text, ()))


class Keyence(Emulator):
    """Reports each read twice, as a scanner that sees a label in two frames does."""

    seeking = False

    def receive(self):
        *commands, self.input = self.input.split(b"\r")
        for command in commands:
            if command == b"LON":
                codes = self.bench.sim["scanner"].read()
                self.output += "".join(f"{code}\r" for code in codes * 2).encode()
                self.seeking = not codes
            elif command == b"LOFF" and self.seeking:
                self.output += b"ERROR\r"
                self.seeking = False


class Mechanism:
    """Three axes and a vacuum pad over the world's belt and pallets, in the line's frame."""

    def __init__(self, bench):
        self.world, self.settings = bench.world, bench.settings
        self.at = self.target = (1.5, 0.0, 1.0)
        self.speed = 1.0
        self.vacuum = False
        self.path = []

    @property
    def holding(self):
        return self.world.gantry.holding is not None

    def go(self, target, speed):
        self.target, self.speed = tuple(target), speed
        self.path.append(self.target)

    def tick(self, seconds):
        distance = math.dist(self.at, self.target)
        if distance <= self.speed * seconds:
            self.at = self.target
        else:
            share = self.speed * seconds / distance
            self.at = tuple(a + (b - a) * share for a, b in zip(self.at, self.target, strict=True))

    def switch(self, on):
        self.vacuum, (x, y, z), hand = on, self.at, self.world.gantry
        thickness, pallets = self.settings.slabs.thickness, self.settings.pallets
        if on and abs(z - self.settings.belt.height - thickness) < 0.003:
            for slab in [each for each in self.world.slabs if each.covers(x, 0.05)]:
                self.world.slabs.remove(slab)
                hand.holding = slab
        elif not on and (slab := hand.holding):
            hand.holding, slab.lies = None, Box("a slab", x, y, slab.length, slab.width, z)
            bays = [math.dist(bay, (x, y)) for bay in pallets.bays]
            stack = hand.stacks[1 + bays.index(min(bays))]
            layers = 1 + sum(math.dist(each.lies[1:3], (x, y)) < 0.05 for each in stack)
            gently = abs(z - pallets.deck - layers * thickness) < 0.003
            (stack if gently else self.world.floor).append(slab)


class Grbl(Emulator):
    """As GRBL 1.1's source has it, with grblHAL's habit of repeating an error."""

    ORIGIN = (4.0, 2.0, 1.2)  # it homes to the far corner, so its positions are negative
    TRAVEL = (4.0, 4.0, 1.1)

    def __init__(self, bench):
        super().__init__(bench)
        self.arm = Mechanism(bench)
        self.settings = {10: 1, 13: 0, 20: 1, 22: 1}
        self.alarm = self.homing = False
        self.lines = []
        self._line, self._error = "", ""

    @property
    def mode(self):
        return "Alarm" if self.alarm else "Idle" if self.arm.at == self.arm.target else "Jog"

    def restart(self):
        self.arm.target, self.alarm = self.arm.at, True
        self.arm.switch(False)
        self.say("Grbl 1.1h ['$' for help]", "[MSG:'$H'|'$X' to unlock]")

    def tick(self, seconds):
        self.arm.tick(seconds)
        if self.homing and self.arm.at == self.arm.target:
            self.alarm = self.homing = False
            self.say("ok")

    def say(self, *lines):
        self.output += "".join(f"{line}\r\n" for line in lines).encode()

    def receive(self):
        text, self.input = self.input.decode("latin-1"), b""
        for character in "" if self.homing else text:
            if character == "?":
                self._report()
            elif character == "\x85":
                self.arm.target = self.arm.at
            elif character == "\n":
                line, self._line = self._line, ""
                self.lines.append(line)
                self._error = line and (self._error or self._execute(line))
                if not self.homing:
                    self.say(self._error or "ok")
            else:
                self._line += character

    def _report(self):
        axes = ",".join(
            f"{(a - b) * 1000:.3f}" for a, b in zip(self.arm.at, self.ORIGIN, strict=True)
        )
        kind = "MPos" if self.settings[10] & 1 else "WPos"
        self.say(f"<{self.mode}|{kind}:{axes}|FS:0,0{'|Pn:P' * self.arm.holding}>")

    def _execute(self, line):
        jog = re.fullmatch(r"\$J=G21 G90 G53 X(\S+) Y(\S+) Z(\S+) F(\d+)", line)
        if line == "$$":
            self.say(*(f"${key}={value}" for key, value in self.settings.items()))
        elif line == "$H":
            self.homing = True
            self.arm.go(self.ORIGIN, 5)
        elif jog and not self.alarm:
            *axes, feed = (float(word) / 1000 for word in jog.groups())
            if not all(-most <= axis <= 0 for axis, most in zip(axes, self.TRAVEL, strict=True)):
                return "error:15"
            self.arm.go(map(sum, zip(axes, self.ORIGIN, strict=True)), feed / 60)
        elif self.mode != "Idle":
            return "error:9"
        elif line in ("M8", "M9"):
            self.arm.switch(line == "M8")
        else:
            return "error:20"
        return ""


class NetworkCamera(Emulator):
    """Motion JPEG over HTTP."""

    PERIOD = 0.04
    watched = False
    _next = 0.0

    def connected(self):
        super().connected()
        self.watched = False

    def receive(self):
        if self.input.endswith(b"\r\n\r\n"):
            self.output += b"HTTP/1.0 200 OK\r\n"
            self.output += b"Content-Type: multipart/x-mixed-replace; boundary=frame\r\n\r\n"
            self.watched = True

    def tick(self, seconds):
        if self.watched and self.world.now >= self._next:
            self._next = self.world.now + self.PERIOD
            bgr = self.bench.sim["camera"].capture().pixels[..., ::-1]
            jpeg = cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, 100])[1].tobytes()
            header = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {len(jpeg)}\r\n\r\n"
            self.output += header.encode() + jpeg + b"\r\n"
