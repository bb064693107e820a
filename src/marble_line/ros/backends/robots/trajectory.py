"""A gantry under ros2_control's joint trajectory controller."""

import math
from collections import deque

from rclpy.duration import Duration
from rclpy.node import Node
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from marble_line.devices.gantry import Gantry, GantryState
from marble_line.devices.motion import Axes, Motion
from marble_line.devices.protocols import DeviceError
from marble_line.devices.settings import RobotSettings
from marble_line.ros.backends.controller_check import ControllerCheck
from marble_line.ros.backends.latest_message import HOLDING_TOPIC, LatestMessage
from marble_line.ros.timing import NodeClock

#: Seconds by which a gantry may be behind its move and still count as keeping up with it.
LAG = 0.15


class TrajectoryGantry(Gantry):
    """Moves a gantry by `JointTrajectory` messages, and follows it on `joint_states`."""

    def __init__(self, settings: RobotSettings, node: Node) -> None:
        super().__init__(settings)
        self._node, self._clock = node, NodeClock(node)
        self._names = list(settings.joints[: 3 + settings.turns])
        self._paths = node.create_publisher(
            JointTrajectory, settings.topic(f"{settings.controller}/joint_trajectory"), 10
        )
        self._vacuum = node.create_publisher(Bool, settings.topic("gripper/vacuum"), 10)
        self._holding = LatestMessage(node, Bool, settings.topic(HOLDING_TOPIC), settings.timeout)
        self._controller = ControllerCheck(settings, self._names, node)
        self._move: tuple[Motion, float] | None = None  # the one under way, and when it was sent
        self._moving_until = float("-inf")
        self._samples: deque[tuple[float, Axes]] = deque(maxlen=256)  # times and positions
        self._joints = LatestMessage(
            node, JointState, settings.topic("joint_states"), settings.timeout, self._sample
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
        self._controller.require_usable()
        return GantryState(axes, self._holding.get().data, self.now() < self._moving_until)

    def move(self, motion: Motion) -> None:
        self._move = (motion, self.now())
        self._send(motion)

    def halt(self) -> None:
        """Brake along the move. The topic has no cancel, but a new trajectory replaces the old."""
        if self._move:
            (move, sent), self._move = self._move, None
            elapsed, pace = self._progress(move, sent)
            if stop := move.stop(elapsed, pace, self.settings.acceleration):
                self._send(stop)

    def _progress(self, move: Motion, sent: float) -> tuple[float, float]:
        """How many seconds into the move the gantry is now, and at what pace it goes.

        The last sample may be old, so the move is followed onwards from it.
        """
        samples = [sample for sample in self._samples.copy() if sample[0] > sent]
        last, reached = (samples[-1][0], move.time_at(samples[-1][1])) if samples else (sent, 0.0)
        pace = 1.0
        if reached < last - sent - LAG:  # it is slowed down or blocked
            before, axes = min(samples, key=lambda sample: abs(sample[0] - (last - LAG)))
            earlier = move.time_at(axes)
            pace = (
                min(max((reached - earlier) / (last - before), 0.0), 1.0) if last > before else 0.0
            )
        return reached + pace * (self.now() - last), pace

    def _sample(self, joints: JointState) -> bool:
        if axes := self._positions(joints):
            self._samples.append((self.now(), axes))
        return bool(axes)

    def vacuum(self, on: bool) -> None:
        self._vacuum.publish(Bool(data=on))

    def close(self) -> None:
        self._controller.close()
        self._joints.close()
        self._holding.close()
        self._node.destroy_publisher(self._paths)
        self._node.destroy_publisher(self._vacuum)

    def _positions(self, joints: JointState) -> tuple[float, ...]:
        """Of our joints, or none if the message lacks any."""
        known = dict(zip(joints.name, joints.position, strict=False))
        axes = tuple(known.get(name, math.nan) for name in self._names)
        return axes if all(map(math.isfinite, axes)) else ()

    def _send(self, motion: Motion) -> None:
        """The controller makes a cubic from where the gantry is to the first point, and so on."""
        points = [
            JointTrajectoryPoint(
                positions=list(map(float, knot.axes)),
                velocities=list(map(float, knot.velocity)),
                time_from_start=Duration(seconds=knot.time).to_msg(),
            )
            for knot in motion.knots[1:]
        ]
        self._moving_until = self.now() + motion.duration
        self._paths.publish(JointTrajectory(joint_names=self._names, points=points))


DRIVER = TrajectoryGantry
