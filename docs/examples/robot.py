"""A robot for the line. Replace `move` and `grip` with your robot's own calls."""

import threading
import time

import rclpy
from marble_line_ros.action import PlaceSlab
from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.executors import MultiThreadedExecutor
from rclpy.node import Node
from std_msgs.msg import Bool

Result = PlaceSlab.Result
shutting_down = threading.Event()


class Robot(Node):
    def __init__(self):
        super().__init__("robot")
        self.payload = self.declare_parameter("payload", 25.0).value  # kg
        self.move_time = self.declare_parameter("move_time", 0.3).value  # s
        self.holding = self.declare_parameter("holding", False).value  # read your vacuum switch
        self.busy = threading.Lock()
        switch = self.create_publisher(Bool, "gripper/holding", 1)
        self.create_timer(0.1, lambda: switch.publish(Bool(data=self.holding)))
        self.server = ActionServer(
            *(self, PlaceSlab, "place_slab", self.place),
            goal_callback=self.consider,
            cancel_callback=lambda _: CancelResponse.ACCEPT,
        )

    def consider(self, job):
        able = job.mass <= self.payload and not self.holding and self.busy.acquire(blocking=False)
        return GoalResponse.ACCEPT if able else GoalResponse.REJECT

    def place(self, goal):
        try:
            code = self.carry(goal)
            {Result.PLACED: goal.succeed, Result.CANCELLED: goal.canceled}.get(code, goal.abort)()
            return Result(code=code)
        except Exception as error:  # whatever your robot's library raises
            goal.abort()
            return Result(code=Result.FAULT, reason=str(error))
        finally:
            self.busy.release()

    def carry(self, goal):
        if failure := self.fetch(goal):
            return failure
        goal.publish_feedback(PlaceSlab.Feedback(carrying=True))  # the belt may move again
        if not self.move(goal, goal.request.place):
            return Result.CANCELLED
        if not self.holding:
            return Result.DROPPED
        self.grip(False)
        return Result.PLACED

    def fetch(self, goal):
        """Go to the slab and lift it. Return the result's code if that fails."""
        pick = goal.request.pick
        arrived = self.move(goal, pick, above=0.2) and self.move(goal, pick)
        return self.lift(goal) if arrived else Result.CANCELLED

    def lift(self, goal):
        gripped = self.grip(True)
        if not self.move(goal, goal.request.pick, above=0.2):
            return Result.CANCELLED
        if not gripped:
            self.grip(False)
            return Result.NO_GRIP
        return None

    def move(self, goal, pose, above=0.0):
        """Go `above` metres over `pose`, clear of the stacks. If cancelled, stop and say False."""
        arrival = time.monotonic() + self.move_time
        while time.monotonic() < arrival and not goal.is_cancel_requested:
            if shutting_down.wait(0.01):
                raise RuntimeError("it was shut down")
        return not goal.is_cancel_requested

    def grip(self, on):
        """Switch the vacuum, and say whether a slab is held."""
        self.holding = on
        return self.holding


def main(robot):
    rclpy.init(signal_handler_options=rclpy.SignalHandlerOptions.NO)
    try:
        rclpy.spin(robot(), MultiThreadedExecutor(num_threads=2))
    except KeyboardInterrupt:
        shutting_down.set()


if __name__ == "__main__":
    main(Robot)
