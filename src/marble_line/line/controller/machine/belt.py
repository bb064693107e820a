"""Keeps the belt's position from the sensors' reports, and commands its drive."""

import math
from collections import deque
from dataclasses import dataclass

from marble_line.devices.protocols import DeviceError, Drive
from marble_line.line.controller.machine.alarms import AlarmType
from marble_line.line.messages import Alarm, BeltState, DriveState
from marble_line.line.settings import REACTION, LineSettings
from marble_line.line.timing import CHECK_EVERY, STALE, PeriodicTimer

DRIVE_EVERY = 0.1
STALL = 3.0  # s of being driven without moving
LATE_STOP = 1.5  # s by which a stop may take longer than `belt.braking` promises
RUNNING_ON = 0.03  # m/s
STILL = 0.003  # m/s
NEAR_ENOUGH = 0.012  # m

#: The belt is steady once its mean speeds in two halves of so many seconds are so alike (m/s).
STEADY_FOR = 0.4
STEADY_WITHIN = 0.01
STEADY_MEMORY = 1.5  # s over which a steady speed is averaged


@dataclass(frozen=True)
class BeltMotion:
    """Where the belt is and how it moves, in metres and m/s, at one step of the controller."""

    position: float
    speed: float
    steady_speed: float  # zero unless it runs evenly at the speed that it is set to
    at_rest: bool


def approach_speed(distance: float, braking: float) -> float:
    """The highest speed from which the belt can still stop within `distance`."""
    if distance < NEAR_ENOUGH:
        return 0.0
    lag = braking * REACTION
    return math.sqrt(lag**2 + 2 * braking * distance) - lag


class BeltController:
    """Drives the belt, and raises the alarms of the drive and the emergency stop."""

    def __init__(self, settings: LineSettings, drive: Drive | None) -> None:
        self.speed_setting = settings.belt.speed
        self.commanded = 0.0
        self._braking = settings.belt.braking
        self._drive = drive
        self._last: BeltState | None = None
        self._heard_at = float("-inf")
        self._moved_at = 0.0
        self._stop_due = float("inf")  # when a belt that was told to stop must be still
        self._checks = PeriodicTimer(CHECK_EVERY)
        self._runs = PeriodicTimer(DRIVE_EVERY)
        self._problem = ""
        self._trip = ""
        self._at_full_speed: deque[BeltState] = deque()  # the readings since it was told to be

    def receive(self, state: BeltState, now: float) -> bool:
        """Take a reading.

        Return whether it follows the one before, with no edge lost between them.
        """
        last, self._last, self._heard_at = self._last, state, now
        follows = last is None or (state.epoch, state.sequence) == (last.epoch, last.sequence + 1)
        recent = self._at_full_speed
        if last and follows and self.commanded == self.speed_setting:
            if abs(state.speed - last.speed) > 3 * STEADY_WITHIN:
                recent.clear()
            recent.append(state)
            while state.stamp - recent[0].stamp > STEADY_MEMORY:
                recent.popleft()
        else:
            recent.clear()
        return follows

    def motion(self, now: float) -> BeltMotion:
        """How the belt moves at the steady time `now`."""
        reading = self.reading(now)
        steady = self._steady_speed() if reading and self.commanded == self.speed_setting else 0.0
        speed = reading.speed if reading else 0.0
        return BeltMotion(self.position(now), speed, steady, self.at_rest(now))

    def _steady_speed(self) -> float:
        def mean(first: BeltState, last: BeltState) -> float:
            return (last.position - first.position) / (last.stamp - first.stamp or math.inf)

        recent = self._at_full_speed
        while len(recent) > 2 and recent[-1].stamp - recent[0].stamp > STEADY_FOR - 1e-3:
            first, middle, last = recent[0], recent[len(recent) // 2], recent[-1]
            if abs(mean(first, middle) - mean(middle, last)) <= STEADY_WITHIN:
                return max(mean(first, last), 0.0)
            recent.popleft()
        return 0.0

    def set_speed(self, speed: float) -> None:
        """Set the speed, in m/s, at which the belt runs when no slab makes it slow down."""
        self.speed_setting = speed

    def reading(self, now: float) -> BeltState | None:
        """The latest reading, or None if it is too old to trust."""
        return self._last if abs(now - self._heard_at) <= STALE else None

    def position(self, now: float) -> float:
        """The belt's travel in metres at the steady time `now`, extrapolated from the latest
        reading.
        """
        return self._last.position_at(min(now, self._heard_at + STALE)) if self._last else 0.0

    @property
    def was_moving(self) -> bool:
        """Whether the belt is being driven, or was moving at the latest reading."""
        return bool(self.commanded or (self._last and abs(self._last.speed) > STILL))

    @property
    def is_driven(self) -> bool:
        """Whether we drive the belt, and not the plant's own controls."""
        return self._drive is not None

    @property
    def is_meant_to_run(self) -> bool:
        """Whether we have told it to run or, where others drive it, whether it does."""
        return bool(self.commanded) if self.is_driven else self.was_moving

    def at_rest(self, now: float) -> bool:
        """Whether the belt is not being driven, and no fresh reading shows it moving."""
        return not self.commanded and not (self.was_moving and self.reading(now))

    def position_problem(self, now: float) -> str:
        """Why the belt's position can no longer be trusted, or "" if it can."""
        if not self.commanded or (self._last and self._last.speed > STILL):
            self._moved_at = now
        if now - self._moved_at > STALL:
            return "the belt does not move when driven, or its encoder does not count"
        if self._problem and self.was_moving and self._last and not self._last.has_encoder:
            return "the drive fell silent, and there is no encoder to say how far the belt ran"
        return ""

    def alarms(self, now: float) -> list[Alarm]:
        """The active alarms of the emergency stop, the drive and the sensors."""
        found = []
        if self._last and self._last.emergency_stop:
            found.append(AlarmType.EMERGENCY_STOP.alarm("the emergency stop is pressed"))
        if self._trip:
            found.append(AlarmType.DRIVE_TRIPPED.alarm(self._trip))
        if self._problem:
            found.append(AlarmType.DRIVE_NOT_READY.alarm(self._problem))
        reading = self.reading(now)
        if reading and reading.stamp > self._stop_due and abs(reading.speed) > RUNNING_ON:
            text = "the belt runs on after a stop; set its ramp to brake as hard as belt.braking"
            found.append(AlarmType.DRIVE_NOT_READY.alarm(text))
        if reading is None:
            text = "the photo-eyes and the belt's position are unknown"
            found.append(AlarmType.STATION_SILENT.alarm(text, "presence_sensor"))
        return found

    def run_to(self, limit: float, now: float) -> DriveState | None:
        """Drive as fast as stopping at the belt position `limit` allows."""
        speed = approach_speed(limit - self.position(now), self._braking)
        return self._run_at(min(self.speed_setting, speed), now)

    def keep_speed(self, now: float) -> DriveState | None:
        """Drive on as before, even if the speed has been set anew."""
        return self._run_at(self.commanded, now)

    def _run_at(self, speed: float, now: float) -> DriveState | None:
        stopping = self.commanded and not speed
        if self._drive is None or not (self._runs.due(now) or stopping):
            return None
        self.commanded = speed
        stopping_time = self.speed_setting / self._braking + LATE_STOP
        self._stop_due = float("inf") if speed else min(self._stop_due, now + stopping_time)
        try:
            status = self._drive.run(speed)
            self._trip = status.trip
            if self._checks.due(now):
                self._drive.check()
                self._problem = ""
        except DeviceError as error:
            self._problem = str(error)
            return DriveState(now, speed, 0.0)
        return DriveState(now, speed, status.speed)

    def reset_drive(self) -> None:
        """Clear the drive's trip, if its cause has gone."""
        if self._drive:
            self._drive.reset()
            self._trip = self._drive.run(0.0).trip

    def close(self) -> None:
        """Stop the belt and release the drive."""
        if self._drive:
            self.run_to(float("-inf"), self._heard_at)
            self._drive.close()
