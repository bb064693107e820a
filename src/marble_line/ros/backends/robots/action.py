"""Any robot, behind the `PlaceSlab` action."""

import math
import time
from dataclasses import dataclass, field
from typing import Any

from action_msgs.msg import GoalStatus
from geometry_msgs.msg import PoseStamped, Vector3
from marble_line_ros.action import PlaceSlab
from rclpy.action import ActionClient
from rclpy.node import Node
from std_msgs.msg import Bool

from marble_line.devices.protocols import DeviceError, Placement, Progress, RobotStatus, Spot
from marble_line.devices.settings import RobotSettings
from marble_line.ros.backends.latest_message import HOLDING_TOPIC, LatestMessage
from marble_line.ros.convert import FRAME

ACCEPT_WITHIN = 2.0

#: Seconds after a placement in which the vacuum switch's last report may still be of that slab.
SWITCH_LAG = 0.5

#: A restarted server never answers its predecessor's requests, but says so if asked again.
ASK_AGAIN = 1.0

_Result = PlaceSlab.Result
_UNTOUCHED = {_Result.REFUSED: Progress.REFUSED, _Result.NO_GRIP: Progress.NO_GRIP}
_REASONS = {
    _Result.PLACED: "the robot said PLACED, but its goal did not succeed",
    _Result.REFUSED: "the robot refused the slab",
    _Result.NO_GRIP: "the robot could not grip the slab",
    _Result.DROPPED: "the robot dropped the slab",
    _Result.CANCELLED: "the placement was cancelled",
    _Result.FAULT: "the robot has a fault",
}


def outcome(status: int, result: PlaceSlab.Result, carried: bool) -> RobotStatus:
    """What an ended goal means. Anything unclear or contradictory is left to a person."""
    if status == GoalStatus.STATUS_SUCCEEDED and result.code == _Result.PLACED:
        return RobotStatus(Progress.PLACED)
    if status == GoalStatus.STATUS_UNKNOWN:
        return RobotStatus(Progress.FAILED, "the robot restarted during the placement")
    progress = Progress.FAILED if carried else _UNTOUCHED.get(result.code, Progress.FAILED)
    meaning = _REASONS.get(result.code, "the robot ended its goal without a result code")
    return RobotStatus(progress, ": ".join(filter(None, [meaning, result.reason])))


@dataclass
class _Goal:
    handle: Any = None  # once the robot has accepted or rejected it
    abandoned: bool = False
    deadline: float = field(default_factory=lambda: time.monotonic() + ACCEPT_WITHIN)
    results: list[Any] = field(default_factory=list)
    next_question: float = 0.0
    carried: bool = False
    tool: Spot | None = None

    def receive(self, message: PlaceSlab.Impl.FeedbackMessage) -> None:
        self.carried |= message.feedback.carrying
        self.tool = _spot(message.feedback.tool)

    async def send(self, client: ActionClient, request: PlaceSlab.Goal) -> None:
        self.handle = await client.send_goal_async(request, self.receive)
        if self.abandoned:
            self.abandon()

    def abandon(self) -> None:
        """Cancel the goal, now or as soon as it is accepted."""
        self.abandoned = True
        if self.handle and self.handle.accepted:
            self.handle.cancel_goal_async()


class ActionRobot:
    """Sends each placement as a goal, and follows its feedback and result."""

    def __init__(self, settings: RobotSettings, node: Node) -> None:
        action = settings.topic(settings.action)
        self._node, self._action = node, node.resolve_topic_name(action)
        self._client: ActionClient = ActionClient(node, PlaceSlab, action)
        self._holding = LatestMessage(node, Bool, settings.topic(HOLDING_TOPIC), settings.timeout)
        self._goal: _Goal | None = None
        self._placed_at = -math.inf
        self._failed = False  # until the operator resets
        self._status = RobotStatus(Progress.UNKNOWN)

    def check(self) -> None:
        if not self._client.server_is_ready():
            raise DeviceError(f"no robot serves {self._action}; start its action server")
        holding = self._holding.peek()  # a robot need not publish this
        if holding and holding.data and time.monotonic() - self._placed_at > SWITCH_LAG:
            raise DeviceError("the robot holds a slab; take it out of the gripper")
        if self._failed:
            raise DeviceError("the robot may still hold a slab; empty its gripper, then reset")

    def start(self, placement: Placement) -> None:
        try:
            self.check()
        except DeviceError as error:
            self._status = RobotStatus(Progress.REFUSED, str(error))
            return
        assert self._node.executor
        self._goal = _Goal()
        # Sent from the spinning thread: from any other, rclpy can lose a quick acceptance.
        self._node.executor.create_task(self._goal.send, self._client, self._request(placement))

    def park(self, placement: Placement) -> None:
        """Do nothing, since a robot that plans for itself also leaves the stack by itself."""
        self._status = RobotStatus(Progress.PLACED)

    def poll(self) -> RobotStatus:
        if self._goal:
            self._status = self._follow(self._goal)
            if self._status.progress.final:
                self._end()
        return self._status

    def cancel(self) -> None:
        if self._goal:
            self._status = RobotStatus(Progress.FAILED, "cancelled")
            self._end()

    def reset(self) -> None:
        self._failed = False

    def close(self) -> None:
        self._holding.close()
        self._client.destroy()

    def _follow(self, goal: _Goal) -> RobotStatus:
        now = time.monotonic()
        if handle := goal.handle:
            if not handle.accepted:
                return RobotStatus(Progress.REFUSED, "the robot rejected the goal")
            for answer in goal.results:
                if answer.done():
                    return outcome(answer.result().status, answer.result().result, goal.carried)
            if now >= goal.next_question:
                goal.next_question = now + ASK_AGAIN
                goal.results.append(handle.get_result_async())
        elif now > goal.deadline:
            return RobotStatus(Progress.FAILED, "the robot neither accepted nor rejected the goal")
        if not self._client.server_is_ready():
            return RobotStatus(Progress.FAILED, "the robot's action server has gone")
        return RobotStatus(Progress.CARRYING if goal.carried else Progress.PICKING, tool=goal.tool)

    def _end(self) -> None:
        if self._goal and self._status.progress == Progress.FAILED:
            self._failed = True
            self._goal.abandon()
        elif self._status.progress == Progress.PLACED:
            self._placed_at = time.monotonic()
        self._goal = None

    def _request(self, job: Placement) -> PlaceSlab.Goal:
        return PlaceSlab.Goal(
            slab_id=job.slab_id,
            size=Vector3(x=float(job.length), y=float(job.width), z=float(job.thickness)),
            mass=float(job.mass),
            pick=self._pose(job.pick),
            place=self._pose(job.place),
            belt_velocity=Vector3(x=float(job.belt_speed)),
            pick_from=float(job.pick_from),
            pick_to=float(job.pick_to),
        )

    def _pose(self, spot: Spot) -> PoseStamped:
        stamped = PoseStamped()
        stamped.header.frame_id, stamped.header.stamp = FRAME, self._node.get_clock().now().to_msg()
        at, turn = stamped.pose.position, stamped.pose.orientation
        at.x, at.y, at.z = float(spot.x), float(spot.y), float(spot.z)
        turn.z, turn.w = math.sin(spot.yaw / 2), math.cos(spot.yaw / 2)
        return stamped


def _spot(stamped: PoseStamped) -> Spot | None:
    at, turn = stamped.pose.position, stamped.pose.orientation
    yaw = math.atan2(
        2 * (turn.w * turn.z + turn.x * turn.y), 1 - 2 * (turn.y * turn.y + turn.z * turn.z)
    )
    known = stamped.header.frame_id == FRAME and math.isfinite(at.x + at.y + at.z + yaw)
    return Spot(at.x, at.y, at.z, yaw) if known else None


DRIVER = ActionRobot
