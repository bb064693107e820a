"""The presence sensor: where the belt is, and where each slab begins and ends on it."""

from collections import deque

from marble_line.devices.protocols import DeviceError, Reading, Sensors
from marble_line.line.messages import BeltState, Command, DriveState, Edge, Message
from marble_line.line.outlets import belt_eyes
from marble_line.line.settings import LineSettings
from marble_line.line.stations.base import Station
from marble_line.line.timing import PeriodicTimer

#: A change that lasts this long counts even though the belt has not moved.
SETTLE = 0.5
#: A slab passes the eye of a lane even if the belt has stopped, so there a shorter one counts.
LANE_SETTLE = 0.03
SPEED_WINDOW = 0.09
IDLE_REPORT = 0.2


class DebouncedEye:
    """Debounces one photo-eye in belt travel. An edge keeps the place where it first showed."""

    def __init__(self, number: int, blocked: bool, debounce: float, settle: float = SETTLE) -> None:
        self.blocked = blocked
        self._settle = settle
        self._number = number
        self._debounce = debounce
        self._change: tuple[float, float] | None = None  # position and time

    def see(self, blocked: bool, position: float, now: float) -> list[Edge]:
        """Take one sample of the eye at a belt position, and return the edge that it confirms, if
        any.
        """
        if blocked == self.blocked and not self._change:
            return []
        edges = []
        if self._change:
            began, since = self._change
            if position - began >= self._debounce or now - since >= self._settle:
                self.blocked, self._change = not self.blocked, None
                edges.append(Edge(self._number, self.blocked, began))
        if blocked == self.blocked:
            self._change = None
        elif self._change is None:
            self._change = (position, now)
        return edges


class PresenceSensor(Station):
    """Polls the sensors, and publishes the belt's position and the slabs' edges."""

    name = "presence_sensor"
    subscribes = (Command, DriveState)
    publishes = (*Station.publishes, BeltState)

    def __init__(self, settings: LineSettings, sensors: Sensors, boot: str) -> None:
        super().__init__(boot)
        self._sensors = sensors
        self._debounce = settings.tracking.debounce
        self._settles = [SETTLE] * len(belt_eyes(settings)) + [LANE_SETTLE] * len(settings.gates)
        self._polls = PeriodicTimer(settings.tracking.poll / 2)
        self._idle_reports = PeriodicTimer(IDLE_REPORT)
        # In shadow mode somebody else drives the belt, at the speed in the settings.
        self._drive_speed = settings.belt.speed if settings.line.mode == "shadow" else 0.0
        self._eyes: list[DebouncedEye] = []
        self._trail: deque[tuple[float, float]] = deque()  # recent times and positions
        self._epoch = 0
        self._sequence = 0

    def receive(self, message: Message, now: float) -> None:
        if isinstance(message, DriveState):
            self._drive_speed = message.speed
        else:
            super().receive(message, now)

    def work(self, now: float) -> None:
        if not self._polls.due(now):
            return
        try:
            reading = self._sensors.read()
            if (count := len(reading.blocked)) != len(self._settles):
                raise DeviceError(f"it reads {count} photo-eyes, not {len(self._settles)}")
        except DeviceError as error:
            # A dead link means unknown, never clear: what follows starts a new epoch.
            self.problem, self._eyes = str(error), []
            return
        self.problem = ""
        if not self._eyes:
            self._epoch += 1
            self._eyes = [
                DebouncedEye(number, blocked, self._debounce, self._settles[number])
                for number, blocked in enumerate(reading.blocked)
            ]
            self._trail = deque([(now, reading.position or 0.0)])
        self._report(reading, now)

    def _report(self, reading: Reading, now: float) -> None:
        then, before = self._trail[-1]
        position = reading.position
        if position is None:
            position = before + self._drive_speed * (now - then)
        edges = self._edges(reading, (before + position) / 2, position, now)
        speed = self._speed(position, now)
        last = self.belt
        news = edges or speed or last is None or last.speed
        if news or self._idle_reports.due(now):
            self._sequence += 1
            self.belt = BeltState(
                stamp=now,
                epoch=f"{self.boot}.{self._epoch}",
                sequence=self._sequence,
                position=position,
                speed=speed,
                has_encoder=reading.position is not None,
                blocked=tuple([eye.blocked for eye in self._eyes]),
                emergency_stop=reading.emergency_stop,
                edges=tuple(edges),
            )
            self.outbox.append(self.belt)

    def _edges(self, reading: Reading, midway: float, position: float, now: float) -> list[Edge]:
        edges = []
        for change in reading.changes:
            at = midway if change.position is None else change.position
            edges += self._eyes[change.eye].see(change.blocked, at, now)
        for eye, blocked in zip(self._eyes, reading.blocked, strict=True):
            edges += eye.see(blocked, position, now)
        return edges

    def _speed(self, position: float, now: float) -> float:
        trail = self._trail
        trail.append((now, position))
        while now - trail[1][0] >= SPEED_WINDOW:
            trail.popleft()
        then, before = trail[0]
        return (position - before) / (now - then) if now > then else 0.0

    def close(self) -> None:
        self._sensors.close()
