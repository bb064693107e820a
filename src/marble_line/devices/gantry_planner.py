"""Plans a gantry's motions for a placement, whether the belt stands still or moves."""

import math
from dataclasses import replace
from typing import NamedTuple

from marble_line.devices.gantry_path import CLEARANCE, Corner, path_at_height, path_over
from marble_line.devices.motion import Axes, Knot, Motion
from marble_line.devices.protocols import DeviceError, Obstacle, Placement, Spot
from marble_line.devices.settings import RobotSettings

#: How near counts as there, in metres and radians.
NEAR = 0.002
#: An empty gripper that is this near to being over its goal goes straight to it, in metres.
ALREADY_ABOVE = 0.05
#: The side of the square that the empty gripper is taken to fill, in metres.
GRIPPER = 0.3
#: The least by which the place to meet a moving slab is moved on for another try, in metres.
MEETING_STEP = 0.03


class MovingPick(NamedTuple):
    """One motion that meets a slab, rides on it, lifts it and carries it to its stack."""

    motion: Motion
    touches: float  # seconds into the motion at which the pad lands on the slab
    clear: float  # and at which the slab is clear of the belt


class GantryPlanner:
    """Turns places in the line's frame into motions of the gantry's own axes."""

    def __init__(self, settings: RobotSettings) -> None:
        self._settings = settings

    def path(self, start: Spot, end: Spot, job: Placement, loaded: bool = False) -> list[Corner]:
        """The corners of the way from one place to another, with or without the job's slab."""
        settings = self._settings
        is_above = math.dist((start.x, start.y), (end.x, end.y)) < ALREADY_ABOVE
        if is_above and not loaded:
            return [Corner(start), Corner(end)]
        if is_above or settings.lift == "full" or not job.obstacles:
            return path_at_height(start, end, settings.travel_height)
        load = (job.length, job.width, job.thickness) if loaded else (GRIPPER, GRIPPER, 0.0)
        obstacles = [*job.obstacles, *(Obstacle(*each) for each in settings.obstacles)]
        return path_over(start, end, load, obstacles, settings.travel_height)

    def motion(self, path: list[Corner]) -> Motion:
        """The motion along a way, from rest to rest. It takes no time if the way goes nowhere."""
        corners = [(self.axes(corner.spot), corner.spare) for corner in path]
        start = corners[0][0]
        if all(math.dist(axes, start) <= NEAR for axes, _ in corners):
            return Motion((Knot(0.0, start, (0.0,) * len(start)),))
        return Motion.through(corners, self._settings.speed, self._settings.acceleration)

    def waiting_place(self, job: Placement) -> Spot:
        """Above the pick point, where the next slab passes under the gripper."""
        if self._settings.lift == "full" or not job.obstacles:
            return replace(job.pick, z=self._settings.travel_height)
        return replace(job.pick, z=job.pick.z - job.thickness + self._settings.waiting_height)

    def moving_pick(self, start: Spot, job: Placement, elapsed: float) -> MovingPick:
        """Meet the job's slab as early as can be. It was at `job.pick` `elapsed` seconds ago.

        Raises `DeviceError` if the slab passes `job.pick_to` first.
        """
        speed, limit = job.belt_speed, self._settings.acceleration
        hover = max([job.pick.z, *(belt.top for belt in job.obstacles[:1])]) + CLEARANCE
        landing = Motion.ramp((0.0, 0.0, 0.0), (0.0, speed), job.pick.z - hover, limit)
        slab_at = job.pick.x + speed * elapsed
        meeting = max(job.pick_from, slab_at + speed * landing.duration)
        while meeting <= job.pick_to:
            above = replace(job.pick, x=meeting - landing.end[0], z=hover)
            motion = self.motion(self.path(start, above, job))
            spare = (meeting - slab_at) / speed - motion.duration - landing.duration
            if spare >= 0:
                motion = motion.coast(spare)
                break
            further = meeting + max(-spare * speed, MEETING_STEP)
            meeting = min(further, job.pick_to) if meeting < job.pick_to else further
        else:
            raise DeviceError("the gantry cannot reach the slab in time; raise its lead_time")
        motion = motion.then(Motion.ramp(motion.end, (0.0, speed), job.pick.z - hover, limit))
        touches, motion = motion.duration, motion.coast(self._settings.dwell)
        rise = hover + job.thickness - job.pick.z
        motion = motion.then(Motion.ramp(motion.end, (speed, 0.0), rise, limit))
        carry = self.motion(self.path(self.spot(motion.end), job.place, job, loaded=True))
        return MovingPick(motion.then(carry), touches, motion.duration)

    def axes(self, spot: Spot) -> Axes:
        """The gantry's axes when its suction face is at a place."""
        x, y, z = self._settings.origin
        return (spot.x - x, spot.y - y, spot.z - z, spot.yaw)[: 3 + self._settings.turns]

    def spot(self, axes: Axes) -> Spot:
        """The reverse of `axes`."""
        zeros = (*self._settings.origin, 0.0)
        return Spot(*(axis + zero for axis, zero in zip(axes, zeros, strict=False)))
