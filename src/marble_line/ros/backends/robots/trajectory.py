"""A gantry under ros2_control's joint trajectory controller."""

import math

from rclpy.duration import Duration
from rclpy.node import Node
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from marble_line.devices.gantry import Gantry, GantryState
from marble_line.devices.protocols import DeviceError
from marble_line.devices.settings import RobotSettings
from marble_line.ros.backends.latest_message import HOLDING_TOPIC, LatestMessage
from marble_line.ros.timing import NodeClock

#: Short, because the overshoot of a spline back to where it started grows with its duration.
HALT_TIME = 0.1


class TrajectoryGantry(Gantry):
    """Moves a gantry by `JointTrajectory` messages, and follows it on `joint_states`."""

    def __init__(self, settings: RobotSettings, node: Node) -> None:
        super().__init__(settings)
        self._node, self._clock = node, NodeClock(node)
        self._names = list(settings.joints[: 3 + settings.turns])
        self._paths = node.create_publisher(
            JointTrajectory, f"{settings.controller}/joint_trajectory", 10
        )
        self._vacuum = node.create_publisher(Bool, "gripper/vacuum", 10)
        self._holding = LatestMessage(node, Bool, HOLDING_TOPIC, settings.timeout)
        self._joints = LatestMessage(
            node,
            JointState,
            "joint_states",
            settings.timeout,
            lambda joints: bool(self._positions(joints)),
        )

    def now(self) -> float:
        return self._clock.now()

    def state(self) -> GantryState:
        for publisher in (self._paths, self._vacuum):
            if not publisher.get_subscription_count():
                raise DeviceError(
                    f"nothing listens on {publisher.topic_name}; start its controller"
                )
        try:
            axes = self._positions(self._joints.get())
        except DeviceError as error:
            raise DeviceError(f"{error}, with the joints {', '.join(self._names)}") from error
        return GantryState(axes, self._holding.get().data, moving=False)

    def move(self, axes: tuple[float, ...]) -> None:
        # From rest to rest the controller follows a cubic, whose peaks these are.
        distance = math.dist(axes, self.state().axes)
        by_speed = 1.5 * distance / self.settings.speed
        self._send(axes, max(by_speed, math.sqrt(6 * distance / self.settings.acceleration)))

    def halt(self) -> None:
        # The topic has no cancel: a new trajectory replaces the one under way.
        if joints := self._joints.peek():
            self._send(self._positions(joints), HALT_TIME)

    def vacuum(self, on: bool) -> None:
        self._vacuum.publish(Bool(data=on))

    def close(self) -> None:
        self._joints.close()
        self._holding.close()
        self._node.destroy_publisher(self._paths)
        self._node.destroy_publisher(self._vacuum)

    def _positions(self, joints: JointState) -> tuple[float, ...]:
        """Of our joints, or none if the message lacks any."""
        known = dict(zip(joints.name, joints.position, strict=False))
        axes = tuple(known.get(name, math.nan) for name in self._names)
        return axes if all(map(math.isfinite, axes)) else ()

    def _send(self, axes: tuple[float, ...], seconds: float) -> None:
        point = JointTrajectoryPoint(
            positions=[float(axis) for axis in axes],
            velocities=[0.0] * len(axes),
            time_from_start=Duration(seconds=seconds).to_msg(),
        )
        self._paths.publish(JointTrajectory(joint_names=self._names, points=[point]))


DRIVER = TrajectoryGantry
