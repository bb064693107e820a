"""A gantry under GRBL 1.1 or grblHAL: vacuum on the flood output, its switch on the probe input.

Every move is a jog. A `G1` can be abandoned only by a reset, and one beyond the soft limits
causes a reset; either switches the flood output off and drops the slab. A jog is cancelled or
refused with the outputs left alone. `ok` means only that a move is queued, so the next step waits
for a report of `Idle` at the target.
"""

import math
import re
import time
from dataclasses import dataclass, replace

from marble_line.devices.gantry import NEAR, Gantry, GantryState
from marble_line.devices.protocols import DeviceError
from marble_line.devices.settings import RobotSettings
from marble_line.devices.text_link import TextLink

REPORT_EVERY = 0.2  # GRBL asks for no more than five a second
HOMING_TIME = 120.0
CANCEL_JOG = b"\x85"

#: GRBL's units in each of ours: millimetres, and degrees.
_SCALES = (1000.0, 1000.0, 1000.0, 180 / math.pi)
_NUMBER = r"-?\d{1,9}\.\d{1,6}"
_REPORT = re.compile(
    rf"<([A-Za-z]+)(?::\d+)?\|MPos:({_NUMBER}(?:,{_NUMBER}){{2,}})((?:\|\w+(?::[^|<>]*)?)*)>",
    re.ASCII,
)
_REQUIRED = {
    "$13=0": "report in millimetres",
    "$22=1": "find its zero by homing",
    "$20=1": "refuse moves beyond its travel",
}
_ERRORS = {"error:15": "the target is beyond its travel; check robot.origin and pallets.bays"}


@dataclass(frozen=True)
class Report:
    """One of GRBL's status reports: its state, its axes in metres and radians, and
    the probe input.
    """

    mode: str
    axes: tuple[float, ...]
    probe: bool


def parse_report(line: str) -> Report | None:
    """Parse the answer to `?`. Returns None if it is garbled or not in machine coordinates."""
    if not (report := _REPORT.fullmatch(line)):
        return None
    mode, position, fields = report.groups()
    axes = (float(axis) / scale for axis, scale in zip(position.split(","), _SCALES, strict=False))
    return Report(mode, tuple(axes), bool(re.search(r"\|Pn:[A-Z]*P", fields)))


class GcodeGantry(Gantry):
    """Moves a gantry by jogs, and follows it by GRBL's status reports."""

    def __init__(self, settings: RobotSettings) -> None:
        super().__init__(settings)
        self._link = TextLink("gantry", settings, 23)
        self._configured = False
        self._homing_until = 0.0
        self._target: tuple[float, ...] | None = None
        self._latest: GantryState | None = None
        self._next_report = 0.0

    def state(self) -> GantryState:
        if self._latest is None or time.monotonic() >= self._next_report:
            self._latest = None  # so that a failure is not followed by an old state
            self._latest = self._ready(self._report())
        return self._latest

    def move(self, axes: tuple[float, ...]) -> None:
        words = [
            f"{name}{axis * scale:.3f}"
            for name, axis, scale in zip("XYZA", axes, _SCALES, strict=False)
        ]
        before = self.state()
        self._command(f"$J=G21 G90 G53 {' '.join(words)} F{self.settings.speed * 60_000:.0f}")
        self._target, self._latest = axes, replace(before, moving=True)

    def halt(self) -> None:
        self._target = self._latest = None
        self._link.send(CANCEL_JOG)

    def vacuum(self, on: bool) -> None:
        self._command("M8" if on else "M9")

    def reset(self) -> None:
        report, self._latest = self._report(), None
        if report.mode != "Alarm":
            super().reset()
        elif report.probe:
            raise DeviceError("take the slab off the gripper before the gantry is homed")
        else:
            self._link.ask(b"$H\n")  # answered only when it has finished
            self._homing_until, self.failure = time.monotonic() + HOMING_TIME, ""

    def close(self) -> None:
        self._link.close()

    def _report(self) -> Report:
        if time.monotonic() < self._homing_until:
            if not any(
                line.startswith(("ok", "error", "ALARM", "Grbl")) for line in self._link.receive(0)
            ):
                raise DeviceError(f"{self._link.name} is homing; wait for it")
            self._homing_until = 0.0
        self._next_report = time.monotonic() + REPORT_EVERY
        if report := parse_report(self._exchange(b"?", "<")[-1]):
            return report
        raise DeviceError(
            f"{self._link.name} sent no machine position; set $10=1, and check its baud"
        )

    def _ready(self, report: Report) -> GantryState:
        name, count = self._link.name, 3 + self.settings.turns
        if not self._configured and report.mode in ("Idle", "Alarm"):
            self._require_settings()
        if report.mode == "Alarm":
            raise DeviceError(f"{name} is in alarm; clear the area and reset the line to home it")
        if report.mode not in ("Idle", "Jog"):
            raise DeviceError(f"{name} is in state {report.mode}; release it at its controller")
        if len(report.axes) < count:
            raise DeviceError(f"{name} has no A axis; set robot.turns to false")
        state = GantryState(report.axes[:count], report.probe, report.mode == "Jog")
        if self._target and not state.moving:
            target, self._target = self._target, None
            if math.dist(state.axes, target) > NEAR:
                raise DeviceError(f"{name} stopped short of its target")
        return state

    def _require_settings(self) -> None:
        found = self._command("$$")
        for wanted, purpose in _REQUIRED.items():
            # grblHAL keeps further options in the higher bits.
            key, value = wanted.split("=")
            values = (re.fullmatch(rf"\{key}=([0-9]{{1,9}})", line) for line in found)
            if not any(given and int(given[1]) % 2 == int(value) for given in values):
                raise DeviceError(f"{self._link.name} must {purpose}; set {wanted}")
        self._configured = True

    def _command(self, line: str) -> list[str]:
        *lines, verdict = self._exchange(f"{line}\n".encode(), "ok", "error")
        if verdict != "ok":
            self._exchange(b"\n", "ok", "error")  # grblHAL repeats an error until an empty line
            raise DeviceError(
                f"{self._link.name} refused '{line}': {_ERRORS.get(verdict, verdict)}"
            )
        return lines

    def _exchange(self, request: bytes, *answers: str) -> list[str]:
        """The lines up to the first that starts like one of `answers`."""
        self._link.ask(request)
        lines = []
        for line in self._link.receive(self._link.timeout):
            lines.append(line)
            if line.startswith(answers):
                return lines
        self._configured = False
        raise self._link.silence("check its power and baud; after a limit switch, press its reset")


DRIVER = GcodeGantry
