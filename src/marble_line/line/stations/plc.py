"""The link to a PLC that leads the line: its words become messages, and ours become words."""

from marble_line.devices.fieldbus.maps import SORTING
from marble_line.devices.fieldbus.words import Heartbeat, following
from marble_line.devices.protocols import DeviceError, Plc
from marble_line.line.messages import Command, Message, PlcReply, PlcRequest
from marble_line.line.stations.base import HEARTBEAT, DeviceStation, Station
from marble_line.line.timing import PeriodicTimer

SILENCE = 2.0  # s without a heartbeat of the PLC or the conveyor, after which either is lost
BEAT_EVERY = 0.2  # s

NOT_HEARD = "nothing is heard from the PLC; check its cable and its program"


class PlcStation(DeviceStation[Plc]):
    """Keeps both heartbeats. The conveyor does the rest of the handshake."""

    name = "plc"
    subscribes = (Command, PlcReply)
    publishes = (*Station.publishes, PlcRequest)

    def __init__(self, plc: Plc, boot: str) -> None:
        super().__init__(plc, boot)
        self._heartbeat_of_plc = Heartbeat(SILENCE)
        self._beats, self._repeats = PeriodicTimer(BEAT_EVERY), PeriodicTimer(HEARTBEAT)
        self._beat, self._is_alive = 0, False
        self._reply, self._replied_at = PlcReply(0.0), float("-inf")
        self._published: dict[str, object] = {}

    def receive(self, message: Message, now: float) -> None:
        if isinstance(message, PlcReply):
            self._reply, self._replied_at = message, now
        else:
            super().receive(message, now)

    def check(self) -> None:
        super().check()
        if not self._is_alive:
            raise DeviceError(NOT_HEARD)

    def work(self, now: float) -> None:
        values = SORTING.incoming.unpack(self.device.read())
        alive = self._heartbeat_of_plc.is_alive(values.pop("heartbeat"), now)
        if alive != self._is_alive:
            self._is_alive = alive
            self.checks.expire_now()
        super().work(now)
        if alive and (self._repeats.due(now) or values != self._published):
            self._published = values
            self.outbox.append(PlcRequest(now, **values, refused=self.device.refused))
        if self._beats.due(now):
            self._beat = following(self._beat)
        ready = self._reply.ready and now - self._replied_at <= SILENCE
        words = vars(self._reply) | {"heartbeat": self._beat, "ready": ready}
        self.device.write(SORTING.outgoing.pack(words))
