"""The stations as nodes. A node only converts, calls and publishes."""

from functools import partial
from typing import Any

from marble_line_ros.srv import Operate
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.task import Future
from std_srvs.srv import Trigger

from marble_line.assembly import DEVICES, STATIONS, Post, devices_of
from marble_line.devices.factory import open_device
from marble_line.devices.settings import ROS_BACKENDS
from marble_line.errors import UsageError
from marble_line.line.crew import RECORDER
from marble_line.line.desk import MACHINE_COMMANDS
from marble_line.line.messages import LineState, Reply, Request, Severity, StationStatus
from marble_line.line.settings import LineSettings
from marble_line.ros import convert
from marble_line.ros.backends import open_ros_device
from marble_line.ros.node import Endings
from marble_line.ros.proxy import SimProxy
from marble_line.ros.stepped import SteppedNode
from marble_line.ros.topics import OPERATE, SIM_OPERATE
from marble_line.sim.post import ExposedPost

_SECTIONS = {
    "presence_sensor": ("tracking", "line.mode", "belt.speed"),
    "conveyor": tuple(name for name in LineSettings.model_fields if name != "camera"),
    "camera": ("camera", "slabs.thickness"),
    "classifier": ("classifier.model",),
    "palletizer": ("pallets.timeout",),
}


class StationNode(SteppedNode):
    def __init__(self, name: str, endings: Endings, **options: Any) -> None:
        super().__init__(name, endings, **options)
        self._post: Post | None = None
        self._health: tuple[str, str, dict[str, object]] = ("waiting for the other nodes", "", {})
        kind = DEVICES.get(name, "")
        self._device = self._open(kind) if kind in devices_of(self.settings) else None
        if name == "presence_sensor":
            self.period = self.settings.tracking.poll
        self.advertise(*STATIONS[name].says)
        self._inlets = [self.listen(kind, self.post) for kind in STATIONS[name].hears]

    def sections_used(self) -> tuple[str, ...]:
        device = (f"devices.{DEVICES[self.role]}",) if self.role in DEVICES else ()
        return _SECTIONS.get(self.role, ()) + device

    def is_linked(self) -> bool:
        """Messages sent before discovery ends are lost, so a station waits for its listeners.

        The conveyor does not, since it must say who is missing; it repeats its commands.
        """
        if isinstance(self._device, SimProxy) and not self._device.client.service_is_ready():
            return False
        return self.role == "conveyor" or all(
            self._heard_by_the_conveyor(kind) for kind in self.outlets
        )

    def _heard_by_the_conveyor(self, kind: type) -> bool:
        if kind not in STATIONS["conveyor"].hears:
            return True
        outlet = self.outlets[kind]
        listeners = self.get_subscriptions_info_by_topic(outlet.topic_name)
        found = any(each.node_name in ("conveyor", "player") for each in listeners)
        # Only our own nodes count: a stranger's unsuitable QoS would never match.
        ours = sum(each.node_name in (*STATIONS, RECORDER, "player") for each in listeners)
        return found and outlet.get_subscription_count() >= ours

    def step(self, inbox: list[Any]) -> None:
        post = self._post = self._post or self._build()
        if isinstance(post, ExposedPost):
            post.conditions = self.conditions
        post.clock_offset = self.clock_offset
        for message in post.step(self.now, inbox):
            self.say(message)
            if isinstance(message, StationStatus):
                self._health = (message.problem, message.warning, {})
            elif isinstance(message, LineState):
                self._health = _health_of(message)

    def health(self) -> tuple[str, str, dict[str, object]]:
        return self._health

    def close(self) -> None:
        if self._post:
            self._post.close()

    def _build(self) -> Post:
        parts = (self.role, self.settings, lambda _: self._device, self.now)
        return (
            ExposedPost(*parts, self.plan, self.clock_offset)
            if self.plan
            else Post(*parts, self.clock_offset)
        )

    def _open(self, kind: str) -> Any:
        backend = getattr(self.settings.devices, kind).backend
        if backend in ROS_BACKENDS:
            return open_ros_device(kind, self.settings.devices, self)
        if backend != "sim":
            return open_device(kind, self.settings.devices)
        if self.plan is None:
            raise UsageError(f"devices.{kind} is simulated, so this node needs a `plan` parameter")
        return SimProxy(self, self.plan.world, kind)


class ConveyorNode(StationNode):
    """Also takes the operator's commands and answers."""

    def __init__(self, name: str, endings: Endings, **options: Any) -> None:
        super().__init__(name, endings, **options)
        serve = partial(self.create_service, callback_group=ReentrantCallbackGroup())
        for service in (OPERATE, SIM_OPERATE) if self.lockstep else (OPERATE,):
            serve(Operate, service, self._operate)
        for command in MACHINE_COMMANDS:
            serve(Trigger, f"line/{command}", self._trigger(command))

    def _trigger(self, command: str) -> Any:
        async def trigger(_: Any, response: Any) -> Any:
            return convert.to_ros(await self._ask(Request(command)), response)

        return trigger

    async def _operate(self, request: Any, response: Any) -> Any:
        return convert.to_ros(await self._ask(convert.from_ros(Request, request)), response)

    def _ask(self, request: Request) -> Future:
        executor: Any = self.executor
        answer: Any = Future(executor=executor)

        def handle() -> None:
            starting = Reply(False, "the conveyor is still starting")
            answer.set_result(self._post.request(request, self.now) if self._post else starting)
            executor.wake()

        self.post(handle)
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
