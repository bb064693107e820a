"""The robot of robot.py, made to pick from a moving belt. Replace `follow` with your own call."""

import time

from rclpy.time import Time
from robot import Result, Robot, main, shutting_down


class FollowingRobot(Robot):
    def slab_x(self, job):
        """Where along the belt the slab's centre is now."""
        age = self.get_clock().now() - Time.from_msg(job.pick.header.stamp)
        return job.pick.pose.position.x + job.belt_velocity.x * age.nanoseconds / 1e9

    def fetch(self, goal):
        job = goal.request
        if not job.belt_velocity.x:
            return super().fetch(goal)
        if self.slab_x(job) + job.belt_velocity.x * self.move_time > job.pick_to:
            return Result.REFUSED
        ready = time.monotonic() + self.move_time
        while time.monotonic() < ready or self.slab_x(job) < job.pick_from:
            if not self.follow(goal, above=0.05):
                return Result.CANCELLED
        if not self.follow(goal):
            return Result.CANCELLED
        self.get_logger().info(f"gripping {job.slab_id} at x = {self.slab_x(job):.3f}")
        return self.lift(goal)  # straight up from where it is, which is no longer `job.pick`

    def follow(self, goal, above=0.0):
        """Keep `above` metres over the slab, at `slab_x`, for a moment. If cancelled, say False."""
        if shutting_down.wait(0.01):
            raise RuntimeError("it was shut down")
        return not goal.is_cancel_requested


if __name__ == "__main__":
    main(FollowingRobot)
