"""What all of the line's nodes share: settings, typed topics, diagnostics and a way to finish."""

import queue
import threading
import time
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

from marble_line.errors import MarbleLineError
from marble_line.line.messages import BeltState
from marble_line.ros import convert, parameters, timing
from marble_line.ros.topics import TOPICS
from marble_line.sim.plan import Plan
from marble_line.wire.topics import topic_of

T = TypeVar("T")

#: Where a node says that its process should end: None when all went well.
Endings = queue.SimpleQueue[BaseException | None]


class LineNode(Node):
    #: The sections of the settings that it declares as parameters.
    sections: ClassVar[tuple[str, ...]] = ()

    def __init__(self, name: str, endings: Endings, **options: Any) -> None:
        super().__init__(name, **options)
        self.role = name  # its name can be remapped
        self.endings = endings
        self.ending = threading.Event()  # set just before `end` is called
        self.settings = parameters.declare_settings(self, self.sections_used())
        plan = parameters.declare_text(self, "plan", "", "A simulation's plan, if any")
        self.plan = Plan.load(Path(plan)) if plan else None
        self.lockstep = bool(self.plan and self.plan.lockstep)  # all on the world's clock
        self.outlets: dict[type, Publisher] = {}
        self.belt_clock = timing.BeltClock()
        self._steady = Clock(clock_type=ClockType.STEADY_TIME)
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self.every(1.0, self._diagnose)

    # rclpy gives each topic handlers that only log a mismatch, which the other end logs too.
    # Checking them at every wake would be a third of an executor's work.

    def create_publisher(self, *arguments: Any, **options: Any) -> Any:
        options["event_callbacks"] = PublisherEventCallbacks(use_default_callbacks=False)
        return super().create_publisher(*arguments, **options)

    def create_subscription(self, *arguments: Any, **options: Any) -> Any:
        options["event_callbacks"] = SubscriptionEventCallbacks(use_default_callbacks=False)
        return super().create_subscription(*arguments, **options)

    def sections_used(self) -> tuple[str, ...]:
        return self.sections

    def every(self, seconds: float, callback: Callable[[], None]) -> None:
        """On steady time, whatever a simulation or a bag does to the clock."""
        self.create_timer(seconds, callback, clock=self._steady)

    def topic(self, kind: type) -> str:
        return topic_of(kind, self.lockstep)

    def advertise(self, *kinds: type) -> None:
        for kind in kinds:
            message_type = convert.ros_type(kind)
            self.outlets[kind] = self.create_publisher(
                message_type, self.topic(kind), TOPICS[kind].offered
            )

    def say(self, message: object) -> None:
        self.outlets[type(message)].publish(convert.to_ros(message))

    def listen(self, kind: type[T], callback: Callable[[T], None]) -> Subscription:
        def receive(message: Any, info: dict[str, Any]) -> None:
            if not self.lockstep and self._is_of_another_run(kind, message, info):
                return
            try:
                value = convert.from_ros(kind, message)
            except (ValueError, MarbleLineError) as error:
                self.get_logger().error(f"ignored a message on {self.topic(kind)}: {error}")
                return
            callback(value)

        return self.create_subscription(
            convert.ros_type(kind), self.topic(kind), receive, TOPICS[kind].qos
        )

    def _is_of_another_run(self, kind: type, message: Any, info: dict[str, Any]) -> bool:
        """Whether a message is being played from a bag while a conveyor runs in this namespace."""
        if kind is BeltState and self.belt_clock.follows(message.epoch, message.sequence):
            return False
        if not timing.is_replayed(kind, message, info):
            return False
        live = ("conveyor", self.get_namespace()) in self.get_node_names_and_namespaces()
        if live:
            text = f"ignoring old messages on {self.topic(kind)}; is a bag being played?"
            self.get_logger().warning(
                text, throttle_duration_sec=60, throttle_time_source_type=self._steady
            )
        return live

    def ask(self, client: Any, request: Any, patience: float) -> Any:
        """A service's answer, for any thread but the executor's.

        None after `patience` seconds, or as soon as the service has gone or this node is ending.
        """
        answered, deadline = threading.Event(), time.monotonic() + patience
        call = client.call_async(request)
        call.add_done_callback(lambda _: answered.set())
        while not answered.wait(0.1):
            if self.ending.is_set() or time.monotonic() > deadline or not client.service_is_ready():
                client.remove_pending_request(call)
                return None
        return call.result()

    def begin(self) -> None:
        """Called once the node is spinning."""

    def end(self) -> None:
        """Called before it stops spinning, and before the nodes after it in the graph end."""
        for outlet in self.outlets.values():
            outlet.wait_for_all_acked(Duration(seconds=0.5))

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
