"""A gantry under GRBL 1.1 or grblHAL: vacuum on the flood output, its switch on the probe input.

Every move is a jog. A `G1` can be abandoned only by a reset, and one beyond the soft limits
causes a reset; either switches the flood output off and drops the slab. A jog is cancelled or
refused with the outputs left alone. `ok` means only that a move is queued, so the next step waits
for a report of `Idle` at the target.

Nothing in a report is trusted until the firmware's settings have been checked, and nothing moves
until the gantry is known to be homed.
"""

import math
import re
import time
from dataclasses import dataclass, replace

from marble_line.devices.gantry import HOLDS_A_SLAB, Gantry, GantryState
from marble_line.devices.gantry_planner import NEAR
from marble_line.devices.grbl_settings import unsafe_settings
from marble_line.devices.motion import Motion
from marble_line.devices.protocols import DeviceError
from marble_line.devices.settings import RobotSettings
from marble_line.devices.text_link import TextLink

REPORT_EVERY = 0.2  # GRBL asks for no more than five a second
HOMING_TIME = 120.0
QUEUED_JOGS = 14  # GRBL's planner holds 15, and withholds its `ok` when it is full
#: Commands that act at once. Only grblHAL has the full report, which says whether it is homed.
CANCEL_JOG, SOFT_RESET, FULL_REPORT = b"\x85", b"\x18", b"\x87"
LONGEST_ANSWER = 2.0  # s for an answer of many lines, such as all of the settings

#: GRBL's units in each of ours: millimetres, and degrees.
_SCALES = (1000.0, 1000.0, 1000.0, 180 / math.pi)
_NUMBER = r"-?\d{1,9}\.\d{1,6}"
_REPORT = re.compile(
    rf"<([A-Za-z]+)(?::\d+)?\|MPos:({_NUMBER}(?:,{_NUMBER}){{2,}})((?:\|\$?\w+(?::[^|<>]*)?)*)>",
    re.ASCII,
)
_ERRORS = {
    "error:15": "the target is beyond its travel; check robot.origin and pallets.bays",
    "error:50": "its emergency stop is pressed",
    "error:79": "its emergency stop is pressed, or a motor has a fault",
}


@dataclass(frozen=True)
class Report:
    """One of GRBL's status reports: its state, its axes in metres and radians, and
    the probe input.
    """

    mode: str
    axes: tuple[float, ...]
    probe: bool
    homed: bool = False  # only grblHAL says so, in its full report


def parse_report(line: str) -> Report | None:
    """Parse the answer to `?`. Returns None if it is garbled or not in machine coordinates."""
    if not (report := _REPORT.fullmatch(line)):
        return None
    mode, position, fields = report.groups()
    axes = (float(axis) / scale for axis, scale in zip(position.split(","), _SCALES, strict=False))
    return Report(mode, tuple(axes), bool(re.search(r"\|Pn:[A-Z]*P", fields)), "|H:1" in fields)


class GcodeGantry(Gantry):
    """Moves a gantry by jogs, and follows it by GRBL's status reports."""

    def __init__(self, settings: RobotSettings) -> None:
        super().__init__(settings)
        self._link = TextLink("gantry", settings, 23)
        self._configured = False
        self._is_grblhal = False
        self._homed = False
        self._homing_until = 0.0
        self._target: tuple[float, ...] | None = None
        self._latest: GantryState | None = None
        self._next_report = 0.0

    def state(self) -> GantryState:
        if self._latest is None or time.monotonic() >= self._next_report:
            self._latest = None  # so that a failure is not followed by an old state
            self._latest = self._ready(self._report())
        return self._latest

    def move(self, motion: Motion) -> None:
        """Queue a jog for each straight piece. The firmware's planner joins them and times them."""
        before = self.state()
        for corner in motion.outline(QUEUED_JOGS):
            words = [
                f"{name}{axis * scale:.3f}"
                for name, axis, scale in zip("XYZA", corner, _SCALES, strict=False)
            ]
            self._command(f"$J=G21 G90 G53 {' '.join(words)} F{self.settings.speed * 60_000:.0f}")
        self._target, self._latest = motion.end, replace(before, moving=True)

    def halt(self) -> None:
        self._target = self._latest = None
        self._link.send(CANCEL_JOG)

    def vacuum(self, on: bool) -> None:
        self._command("M8" if on else "M9")

    def require_ready_to_move(self) -> None:
        if not self._homed:
            raise DeviceError(f"{self._link.name} has not been homed; clear the area and reset")

    def reset(self) -> None:
        self._configured, self._latest = False, None
        report = self._report()
        if report.probe:
            raise DeviceError(HOLDS_A_SLAB)
        if report.mode != "Alarm":
            super().reset()  # which asks again, since one lost byte can hide the vacuum switch
        elif self._is_grblhal:  # after a limit switch or an emergency stop, it takes nothing else
            self._restart_firmware()
        if report.mode == "Alarm" or not self._homed:
            self._link.ask(b"$H\n")  # answered only when it has finished
            self._homing_until, self._homed = time.monotonic() + HOMING_TIME, False
            self.failure, self._latest = "", None

    def close(self) -> None:
        self._link.close()

    def _restart_firmware(self) -> None:
        """This switches the vacuum off. An emergency stop that is still pressed prevents it."""
        self._link.ask(SOFT_RESET)
        if not any(line.startswith("Grbl") for line in self._link.receive(LONGEST_ANSWER)):
            raise DeviceError(f"{self._link.name} does not restart: {_ERRORS['error:79']}")

    def _follow_homing(self) -> None:
        """Raise `DeviceError` until homing is over."""
        ends = ("ok", "error", "ALARM", "Grbl")
        verdict = next((line for line in self._link.receive(0) if line.startswith(ends)), "")
        if not verdict and time.monotonic() < self._homing_until:
            raise DeviceError(f"{self._link.name} is homing; wait for it")
        self._homing_until, self._homed = 0.0, verdict == "ok"
        if not self._homed:
            self.failure = f"homing failed ({_ERRORS.get(verdict, verdict) or 'no answer'})"

    def _report(self) -> Report:
        if self._homing_until:
            self._follow_homing()
        self._next_report = time.monotonic() + REPORT_EVERY
        answer = self._exchange(b"?", "<")[-1]
        if not self._configured and answer.startswith(("<Idle", "<Alarm")):
            self._check_firmware()
            answer = self._exchange(FULL_REPORT if self._is_grblhal else b"?", "<")[-1]
        if (report := parse_report(answer)) is None:
            raise DeviceError(f"{self._link.name} sent no machine position; check its baud and $10")
        if report.mode == "Alarm":
            self._homed = False
        elif report.homed:
            self._homed = True
        return report

    def _ready(self, report: Report) -> GantryState:
        name, count = self._link.name, 3 + self.settings.turns
        if report.mode == "Alarm":
            cause = f", since {self.failure}" * self.failure.startswith("homing")
            raise DeviceError(f"{name} is in alarm{cause}; clear the area and reset to home it")
        if report.mode not in ("Idle", "Jog"):
            raise DeviceError(f"{name} is in state {report.mode}; release it at its controller")
        if not self._configured:
            raise DeviceError("the gantry is still moving; wait for it to stop")
        if len(report.axes) < count:
            raise DeviceError(f"{name} has no A axis; set robot.turns to false")
        state = GantryState(report.axes[:count], report.probe, report.mode == "Jog")
        if self._target and not state.moving:
            target, self._target = self._target, None
            if math.dist(state.axes, target) > NEAR:
                raise DeviceError(f"{name} stopped short of its target")
        return state

    def _check_firmware(self) -> None:
        """Find out which firmware it is, and raise `DeviceError` if its settings are unsafe."""
        self._is_grblhal = self._send_line("$I+")[-1] == "ok"  # GRBL does not know the command
        if problems := unsafe_settings(self._command("$$"), self._is_grblhal):
            raise DeviceError(f"{self._link.name} must {'; and '.join(problems)}")
        self._configured = True

    def _command(self, line: str) -> list[str]:
        *lines, verdict = self._send_line(line)
        if verdict != "ok":
            raise DeviceError(
                f"{self._link.name} refused '{line}': {_ERRORS.get(verdict, verdict)}"
            )
        return lines

    def _send_line(self, line: str) -> list[str]:
        """Send a command, and return the lines of its answer. The last is `ok` or an error."""
        lines = self._exchange(f"{line}\n".encode(), "ok", "error")
        if lines[-1] != "ok":
            self._exchange(b"\n", "ok", "error")  # grblHAL repeats an error until an empty line
        return lines

    def _exchange(self, request: bytes, *answers: str) -> list[str]:
        """Send a request. Return the lines up to the first that starts like one of `answers`."""
        self._link.ask(request)
        lines, deadline = [], time.monotonic() + LONGEST_ANSWER
        while line := next(self._link.receive(self._link.timeout), ""):
            lines.append(line)
            if line.startswith(answers):
                return lines
            if time.monotonic() > deadline:
                break
        self._configured = self._homed = False  # it may have been switched off
        raise self._link.silence("check its power and baud; after a limit switch, press its reset")


DRIVER = GcodeGantry
