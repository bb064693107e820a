"""What all of the line's nodes share: settings, typed topics, diagnostics and a way to finish."""

import queue
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, ClassVar, TypeVar

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.clock import Clock, ClockType
from rclpy.duration import Duration
from rclpy.event_handler import PublisherEventCallbacks, SubscriptionEventCallbacks
from rclpy.node import Node
from rclpy.publisher import Publisher
from rclpy.subscription import Subscription

from marble_line.bringup.assembly import devices_of
from marble_line.common.errors import MarbleLineError, UsageError
from marble_line.line.messages import BeltState
from marble_line.ros import convert, parameters, timing
from marble_line.ros.peers import Peers
from marble_line.ros.topics import TOPICS
from marble_line.sim.planning.plan import Plan

T = TypeVar("T")

#: Where a node says that its process should end: None when all went well.
ExitQueue = queue.SimpleQueue[BaseException | None]


class LineNode(Node):
    """A node that publishes and subscribes by our dataclasses, and reports on `/diagnostics`.

    It puts None in `exits` when its work is over, or the exception that ended it.
    """

    #: The sections of the settings that it declares as parameters.
    sections: ClassVar[tuple[str, ...]] = ()
    #: What goes before the names of the line's topics.
    topic_prefix: ClassVar[str] = ""

    def __init__(self, name: str, exits: ExitQueue, **options: Any) -> None:
        super().__init__(name, automatically_declare_parameters_from_overrides=True, **options)
        self.role = name  # which stays the same when the node is renamed
        self.exits = exits
        self.shutting_down = threading.Event()  # set just before `on_shutdown` is called
        self.settings = parameters.declare_settings(self, self.sections_used())
        self.plan = self._declare_plan()
        self.lockstep = bool(self.plan and self.plan.lockstep)  # all on the world's clock
        self.clock = timing.NodeClock(self)
        self.peers = Peers(self, self.lockstep, self.topic_prefix)
        self._refuse_unsafe_parameters()
        self.publisher_for: dict[type, Publisher] = {}
        self.belt_clock = timing.BeltClock()
        self._steady = Clock(clock_type=ClockType.STEADY_TIME)
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self.call_every(1.0, self._diagnose)

    def _declare_plan(self) -> Plan | None:
        """The plan of the simulated world, if any of the line's devices are simulated."""
        plan = parameters.declare_text(self, "plan", "", "A simulation's plan, if any")
        folder = parameters.declare_text(
            self, "world_folder", "", "Scratch folder of the simulated devices beside a real line"
        )
        if plan:
            return Plan.load(Path(plan))
        return Plan.beside_real_devices(Path(folder)) if folder else None

    def _refuse_unsafe_parameters(self) -> None:
        """No parameter may put a real device or record under a simulated clock."""
        devices = devices_of(self.settings).values()
        for device in (each for each in devices if each.has_driver):
            if self.lockstep and device.kind == "plc" and device.server.is_local:
                continue  # the simulated PLC connects to it
            if self.lockstep:
                raise UsageError(
                    f"a simulation drives no real device; leave out devices.{device.kind}"
                )
            if self.clock.is_simulated and not device.speaks_ros:
                raise UsageError(
                    f"devices.{device.kind} is hardware, which cannot follow a simulated clock; "
                    "set use_sim_time to false"
                )
        if self.plan and self.lockstep and Path(self.settings.line.record).parent != self.plan.out:
            raise UsageError("a simulation keeps its own record; leave out line.record")

    # rclpy gives each topic handlers that only log a mismatch, which the other end logs too.
    # Checking them at every wake would be a third of an executor's work.

    def create_publisher(self, *arguments: Any, **options: Any) -> Any:
        options["event_callbacks"] = PublisherEventCallbacks(use_default_callbacks=False)
        return super().create_publisher(*arguments, **options)

    def create_subscription(self, *arguments: Any, **options: Any) -> Any:
        options["event_callbacks"] = SubscriptionEventCallbacks(use_default_callbacks=False)
        return super().create_subscription(*arguments, **options)

    def sections_used(self) -> tuple[str, ...]:
        """The dotted names of the settings that this node declares as parameters."""
        return self.sections

    def call_every(self, seconds: float, callback: Callable[[], None]) -> None:
        """Call `callback` periodically on steady time, whatever a simulation or a bag does to the
        clock.
        """
        self.create_timer(seconds, callback, clock=self._steady)

    def advertise(self, *kinds: type) -> None:
        """Create a publisher for each of these kinds of message."""
        for kind in kinds:
            message_type = convert.ros_type(kind)
            self.publisher_for[kind] = self.create_publisher(
                message_type, self.peers.topic(kind), TOPICS[kind].offered
            )

    def publish(self, message: object) -> None:
        """Publish a dataclass on the topic of its kind."""
        self.publisher_for[type(message)].publish(convert.to_ros(message))

    def subscribe(self, kind: type[T], callback: Callable[[T], None]) -> Subscription:
        """Call `callback` with each message of this kind, as a dataclass."""

        def receive(message: Any, info: dict[str, Any]) -> None:
            if not self.lockstep and self._is_of_another_run(kind, message, info):
                return
            try:
                value = convert.from_ros(kind, message)
            except (ValueError, MarbleLineError) as error:
                self.get_logger().error(f"ignored a message on {self.peers.topic(kind)}: {error}")
                return
            callback(value)

        return self.create_subscription(
            convert.ros_type(kind), self.peers.topic(kind), receive, TOPICS[kind].qos
        )

    def _is_of_another_run(self, kind: type, message: Any, info: dict[str, Any]) -> bool:
        """Whether a message is being played from a bag while a conveyor runs in this namespace."""
        if kind is BeltState and self.belt_clock.follows(message.epoch, message.sequence):
            return False
        if self.clock.is_simulated or not timing.is_replayed(kind, message, info):
            return False
        live = bool(self.peers.conveyors())
        if live:
            text = f"ignoring old messages on {self.peers.topic(kind)}; is a bag being played?"
            self.get_logger().warning(
                text, throttle_duration_sec=60, throttle_time_source_type=self._steady
            )
        return live

    def on_start(self) -> None:
        """Called once the node is spinning."""

    def on_shutdown(self) -> None:
        """Called before it stops spinning, and before the nodes after it in the graph end."""
        for publisher in self.publisher_for.values():
            publisher.wait_for_all_acked(Duration(seconds=0.5))

    def health(self) -> tuple[str, str, dict[str, object]]:
        """What is wrong, what needs watching, and figures to show."""
        return "", "", {}

    def _diagnose(self) -> None:
        problem, warning, figures = self.health()
        levels = [(problem, DiagnosticStatus.ERROR), (warning, DiagnosticStatus.WARN)]
        text, level = next((pair for pair in levels if pair[0]), ("OK", DiagnosticStatus.OK))
        status = DiagnosticStatus(
            level=level,
            name=self.get_fully_qualified_name().lstrip("/"),
            message=text,
            hardware_id=f"marble-line{self.get_namespace().rstrip('/')}",
            values=[KeyValue(key=key, value=str(value)) for key, value in figures.items()],
        )
        report = DiagnosticArray(status=[status])
        report.header.stamp = self.get_clock().now().to_msg()
        self._diagnostics.publish(report)
