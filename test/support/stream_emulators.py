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
        self.dots_per_mm = 8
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
            elif command[0] == b"~HI" and not self.empty:
                self.output += (
                    f"\x02ZT411-203dpi,V92.21.16Z,{self.dots_per_mm},8176KB\x03\r\n".encode()
                )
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
    replies = False  # whether it is set to answer each command
    busy = False  # its set-up program is connected

    def receive(self):
        *commands, self.input = self.input.split(b"\r")
        for command in commands:
            if self.busy:
                self.output += b"ER,%s,23\r" % command
            elif command == b"LON":
                codes = self.bench.sim["scanner"].read()
                self.output += b"OK,LON\r" * self.replies
                self.output += "".join(f"{code}\r" for code in codes * 2).encode()
                self.seeking = not codes
            elif command == b"LOFF":
                self.output += (b"OK,LOFF\r" if self.seeking else b"ER,LOFF,20\r") * self.replies
                self.output += b"ERROR\r" * self.seeking
                self.seeking = False


class Mechanism:
    """Three axes and a vacuum pad over the world's belt and pallets, in the line's frame."""

    def __init__(self, bench):
        self.world, self.settings = bench.world, bench.settings
        self.at = self.target = (1.5, 0.0, 1.0)
        self.speed = 1.0
        self.vacuum = False
        self.path = []
        self._queue = []

    @property
    def holding(self):
        return self.world.gantry.holding is not None

    def go(self, target, speed):
        """It goes there after any earlier targets. Setting `target` to `at` stops it."""
        earlier = self._queue if self.at != self.target else []
        self.target, self.speed = tuple(target), speed
        self._queue = [*earlier, self.target]
        self.path.append(self.target)

    def tick(self, seconds):
        way = self.speed * seconds if self.at != self.target else 0.0
        while way and self._queue:
            goal, distance = self._queue[0], math.dist(self.at, self._queue[0])
            if distance > way:
                self.at = tuple(
                    a + (b - a) * way / distance for a, b in zip(self.at, goal, strict=True)
                )
                return
            self.at, way = self._queue.pop(0), way - distance

    def switch(self, on):
        self.vacuum, (x, y, z), hand = on, self.at, self.world.gantry
        thickness, pallets = self.settings.slabs.thickness, self.settings.pallets
        if on and abs(z - self.settings.belt.height - thickness) < 0.003:
            for slab in [each for each in self.world.slabs if each.covers(x, 0.05)]:
                self.world.slabs.remove(slab)
                hand.holding = slab
        elif not on and (slab := hand.holding):
            hand.holding, slab.lies = None, Box("a slab", x, y, slab.length, slab.width, z)
            slab.put_at = slab.lies
            bays = [math.dist(bay, (x, y)) for bay in pallets.bays]
            stack = hand.stacks[1 + bays.index(min(bays))]
            layers = 1 + sum(math.dist(each.lies[1:3], (x, y)) < 0.05 for each in stack)
            gently = abs(z - pallets.deck - layers * thickness) < 0.003
            (stack if gently else self.world.floor).append(slab)


class Grbl(Emulator):
    """GRBL 1.1. `test/devices/test_firmware.py` holds it to what the real firmware does."""

    ORIGIN = (4.0, 2.0, 1.2)  # it homes to the far corner, so its positions are negative
    SETTINGS = {1: 255, 10: 1, 13: 0, 20: 1, 22: 1, 130: 4000, 131: 4000, 132: 1100}  # noqa: RUF012
    BANNER = "Grbl 1.1h ['$' for help]"
    is_grblhal = False

    def __init__(self, bench):
        super().__init__(bench)
        self.arm = Mechanism(bench)
        self.settings = dict(self.SETTINGS)
        self.alarm = self.homing = self.homed = self.critical = False
        self.lines = []
        self._line, self._error = "", ""

    @property
    def mode(self):
        return "Alarm" if self.alarm else "Idle" if self.arm.at == self.arm.target else "Jog"

    def restart(self):
        """As after a power cut. grblHAL then demands homing only if bit 2 of $22 is set."""
        self.homed = False
        self.alarm = bool(self.settings[22] & (0b100 if self.is_grblhal else 0b1))
        self._reset()

    def hit_limit_switch(self):
        self.arm.target, self.homed = self.arm.at, False
        self.arm.switch(False)
        self.alarm = self.critical = True
        self.say("ALARM:1", "[MSG:Reset to continue]")

    def tick(self, seconds):
        self.arm.tick(seconds)
        if self.homing and self.arm.at == self.arm.target:
            self.alarm, self.homing, self.homed = False, False, True
            self.say("ok")

    def say(self, *lines):
        self.output += "".join(f"{line}\r\n" for line in lines).encode()

    def receive(self):
        text, self.input = self.input.decode("latin-1"), b""
        for character in "" if self.homing else text:
            if character == "\x18":
                self._reset()
            elif self.critical and not self.is_grblhal:
                continue  # GRBL answers nothing until it is reset
            elif character == "?" or (character == "\x87" and self.is_grblhal):
                self._report(full=character != "?")
            elif character == "\x85":
                self.arm.target = self.arm.at
            elif character == "\n":
                line, self._line = self._line, ""
                self.lines.append(line)
                # grblHAL repeats an error for each line of G-code, until it gets an empty line.
                repeats = self.is_grblhal and self._error and line[:1] not in ("", "$")
                self._error = self._error if repeats else line and self._execute(line)
                if not self.homing:
                    self.say(self._error or "ok")
            else:
                self._line += character

    def _reset(self):
        self.arm.target, self.critical = self.arm.at, False
        self.arm.switch(False)
        self.say(self.BANNER)

    def _report(self, full):
        axes = ",".join(
            f"{(a - b) * 1000:.3f}" for a, b in zip(self.arm.at, self.ORIGIN, strict=True)
        )
        kind = "MPos" if self.settings[10] & 1 else "WPos"
        pins = self.arm.holding and bool(self.settings[10] & 0b10000 or not self.is_grblhal)
        more = f"|H:{self.homed:d}|FW:grblHAL{'|$C:1' * self.critical}" * full
        self.say(f"<{self.mode}|{kind}:{axes}|FS:0,0{'|Pn:P' * pins}{more}>")

    def _execute(self, line):
        jog = re.fullmatch(r"\$J=G21 G90 G53 X(\S+) Y(\S+) Z(\S+) F(\d+)", line)
        if line == "$$":
            self.say(*(f"${key}={value}" for key, value in self.settings.items()))
        elif line == "$I+":
            return "" if self.is_grblhal else "error:3"
        elif self.critical:
            return "error:79"
        elif setting := re.fullmatch(r"\$(\d+)=(\d+)", line):
            self.settings[int(setting[1])] = int(setting[2])
        elif line == "$H":
            self.homing = True
            self.arm.go(self.ORIGIN, 20)
        elif jog:
            return "error:8" if self.alarm else self._jog(*(float(x) for x in jog.groups()))
        elif self.mode != "Idle":
            return "error:9"
        elif line in ("M8", "M9"):
            self.arm.switch(line == "M8")
        else:
            return "error:20"
        return ""

    def _jog(self, *words):
        *axes, feed = words
        inside = all(-self.settings[130 + at] <= axis <= 0 for at, axis in enumerate(axes))
        if not inside and self.settings[20] and (self.homed or not self.is_grblhal):
            return "error:15"
        target = (axis / 1000 + zero for axis, zero in zip(axes, self.ORIGIN, strict=True))
        self.arm.go(target, feed / 60_000)
        return ""


class GrblHal(Grbl):
    SETTINGS = Grbl.SETTINGS | {10: 17, 22: 5, 40: 0}
    BANNER = "GrblHAL 1.1f ['$' or '$HELP' for help]"
    is_grblhal = True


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
