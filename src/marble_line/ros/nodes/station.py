"""The stations as nodes. A node only converts, calls and publishes."""

from functools import partial
from typing import Any

from marble_line_ros.srv import Operate
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.task import Future
from std_srvs.srv import Trigger

from marble_line.bringup.assembly import (
    STATIONS,
    StationRunner,
    device_of,
    devices_of,
    require_named_devices,
    station_kind,
    stations_of,
)
from marble_line.common.errors import UsageError
from marble_line.devices.drivers import open_device
from marble_line.line.messages import LineState, Reply, Request, Severity, StationStatus
from marble_line.line.operations.requests import MACHINE_COMMANDS
from marble_line.line.settings import LineSettings
from marble_line.ros import convert
from marble_line.ros.backends.sim_proxy import SimProxy
from marble_line.ros.event_log import EventLog
from marble_line.ros.node import ExitQueue
from marble_line.ros.nodes.stepped import SteppedNode
from marble_line.ros.topics import OPERATE, SIM_OPERATE
from marble_line.sim.station_runner import SimStationRunner

_SECTIONS = {
    "presence_sensor": ("tracking", "line.mode", "belt.speed"),
    "conveyor": tuple(name for name in LineSettings.model_fields if name != "camera"),
    "camera": ("camera",),
    "classifier": ("classifier.model",),
    "palletizer": ("pallets.timeout", "robots"),
    "gates": ("gates",),
}


class StationNode(SteppedNode):
    """Opens a station's device, steps the station, and publishes and logs what it reports."""

    def __init__(self, name: str, exits: ExitQueue, **options: Any) -> None:
        super().__init__(name, exits, **options)
        self._runner: StationRunner | None = None
        self._health: tuple[str, str, dict[str, object]] = ("waiting for the other nodes", "", {})
        self._log = EventLog(self.get_logger())
        used, station = device_of(name), STATIONS[station_kind(name)]
        if name not in stations_of(self.settings) and name != station_kind(name):
            raise UsageError(f"the settings list no robot for {name}")
        self._device = self._open(used) if used in devices_of(self.settings) else None
        if name == "presence_sensor":
            self.period = self.settings.tracking.poll
        if name == "plc" and self._device:
            self._device.on_change = partial(self.enqueue, lambda: None)  # which causes a step
        self.advertise(*station.publishes)
        for message in station.subscribes:
            self.subscribe(message, self.enqueue)

    def sections_used(self) -> tuple[str, ...]:
        kind = station_kind(self.role)
        device = (f"devices.{device_of(kind)}",) if device_of(kind) else ()
        return _SECTIONS.get(kind, ()) + device

    def is_matched(self) -> bool:
        """Messages sent before discovery ends are lost, so a station waits for its listeners.

        The conveyor does not, since it must say who is missing; it repeats its commands.
        """
        if isinstance(self._device, SimProxy) and not self._device.client.service_is_ready():
            return False
        return self.role == "conveyor" or all(
            self._reaches_the_conveyor(kind) for kind in self.publisher_for
        )

    def _reaches_the_conveyor(self, kind: type) -> bool:
        if kind not in STATIONS["conveyor"].subscribes:
            return True
        subscribers = self.peers.subscribers(kind)
        controllers = self.peers.conveyors() | self.peers.players()
        # Only our own nodes count: another program's unsuitable QoS would never match.
        ours = controllers | self.peers.stations()
        matched = self.publisher_for[kind].get_subscription_count()
        return bool(controllers & set(subscribers)) and matched >= sum(
            node in ours for node in subscribers
        )

    def step(self, inbox: list[Any]) -> None:
        runner = self._runner = self._runner or self._build()
        if isinstance(runner, SimStationRunner):
            runner.conditions = self.conditions
        runner.clock_offset = self.clock_offset
        for message in runner.step(self.now, inbox):
            self.publish(message)
            self._log.receive(message)
            if isinstance(message, StationStatus):
                self._health = (message.problem, message.warning, {})
            elif isinstance(message, LineState):
                self._health = _health_of(message)

    def health(self) -> tuple[str, str, dict[str, object]]:
        return self._health

    def close(self) -> None:
        if self._runner:
            self._runner.close()

    def _build(self) -> StationRunner:
        parts = (self.role, self.settings, lambda _: self._device, self.now)
        return (
            SimStationRunner(*parts, self.plan, self.clock_offset)
            if self.plan
            else StationRunner(*parts, self.clock_offset, self.clock.is_simulated)
        )

    def _open(self, kind: str) -> Any:
        device = self.settings.each_device()[kind]
        if device.has_driver:
            return open_device(device, self)
        if not device.backend:
            require_named_devices(self.settings, self.get_parameter("config").value)
        if self.plan is None:
            raise UsageError(f"devices.{kind} is simulated, so this node needs a `plan` parameter")
        return SimProxy(self, self.plan.world, kind)


class ConveyorNode(StationNode):
    """Runs the conveyor controller, and offers the services for the operator's commands."""

    def __init__(self, name: str, exits: ExitQueue, **options: Any) -> None:
        super().__init__(name, exits, **options)
        serve = partial(self.create_service, callback_group=ReentrantCallbackGroup())
        for service in (OPERATE, SIM_OPERATE) if self.lockstep else (OPERATE,):
            serve(Operate, service, self._operate)
        for command in MACHINE_COMMANDS:
            serve(Trigger, f"line/{command}", self._trigger(command))

    def _trigger(self, command: str) -> Any:
        async def trigger(_: Any, response: Any) -> Any:
            reply: Any = await self._ask(Request(command))
            response.success, response.message = reply.success, reply.message
            return response

        return trigger

    async def _operate(self, request: Any, response: Any) -> Any:
        return convert.to_ros(await self._ask(convert.from_ros(Request, request)), response)

    def _ask(self, request: Request) -> Future:
        executor: Any = self.executor
        answer: Any = Future(executor=executor)

        def handle() -> None:
            starting = Reply(False, "the conveyor is still starting")
            answer.set_result(self._runner.request(request, self.now) if self._runner else starting)
            executor.wake()

        self.enqueue(handle)
        return answer


def _health_of(line: LineState) -> tuple[str, str, dict[str, object]]:
    def texts(*severities: Severity) -> str:
        return "; ".join(each.text for each in line.alarms if each.severity in severities)

    figures = {
        "State": line.state.name.title(),
        "Slabs stacked": line.finished,
        "Slabs a minute": round(60 * line.throughput, 1),
    }
    return texts(Severity.HOLD, Severity.ABORT), texts(Severity.WARNING), figures
