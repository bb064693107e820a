"""A robot behind a PLC, which reads each placement from our words and reports in its own."""

import math
import time
from typing import Any

from marble_line.devices.fieldbus.maps import PLACING
from marble_line.devices.fieldbus.words import Heartbeat, following
from marble_line.devices.protocols import DeviceError, Placement, Plc, Progress, RobotStatus, Spot

SILENCE = 2.0  # s without the PLC's heartbeat, after which the link is lost
ACCEPT_WITHIN = 2.0  # s

_REASONS = {
    Progress.REFUSED: "the robot refused the slab",
    Progress.NO_GRIP: "the robot could not grip the slab",
    Progress.FAILED: "the robot has a fault",
}


class PlcRobot:
    """Offers each job only until it is taken up, so that a restarted PLC cannot do it again."""

    def __init__(self, link: Plc) -> None:
        self.link = link
        self._heartbeat = Heartbeat(SILENCE)
        self._words: dict[str, Any] = {"heartbeat": 0, "reset": 0}
        self._job = 0  # the number of the one under way
        self._offered_until = 0.0  # zero once it has been taken up
        self._failed = False  # until the operator resets
        self._status = RobotStatus(Progress.UNKNOWN)

    def check(self) -> None:
        robot = self._exchange()
        if robot["holding"]:
            raise DeviceError("the robot holds a slab; take it out of the gripper")
        if self._failed:
            raise DeviceError("the robot may still hold a slab; empty its gripper, then reset")
        if not robot["ready"]:
            raise DeviceError(f"the robot's PLC is not ready (fault {robot['fault']})")

    def start(self, placement: Placement) -> None:
        try:
            self.check()
            last = self._exchange()["job"]
        except DeviceError as error:
            self._status = RobotStatus(Progress.REFUSED, str(error))
            return
        self._job, self._status = following(last), RobotStatus(Progress.PICKING)
        self._offered_until = time.monotonic() + ACCEPT_WITHIN
        self._send(job=self._job, cancel=0, **_in_words(placement))

    def poll(self) -> RobotStatus:
        if self._job:
            try:
                self._status = self._follow(self._exchange())
            except DeviceError as error:
                self._status = RobotStatus(Progress.FAILED, str(error))
            if self._status.progress.final:
                self._end()
        return self._status

    def cancel(self) -> None:
        if self._job:
            self._status = RobotStatus(Progress.FAILED, "cancelled")
            self._end()

    def reset(self) -> None:
        self._failed = False
        self._send(reset=following(self._words["reset"]))

    def close(self) -> None:
        self.link.close()

    def _follow(self, robot: dict[str, Any]) -> RobotStatus:
        if robot["job"] != self._job:
            if not self._offered_until:
                raise DeviceError("the robot's PLC restarted during the placement")
            if time.monotonic() > self._offered_until:
                raise DeviceError("the robot's PLC did not take up the job")
            return self._status
        self._offered_until = 0.0
        self._send(job=0)
        state, carried = robot["state"], self._status.progress == Progress.CARRYING
        if not Progress.PICKING <= state <= Progress.FAILED:
            self.link.refused += 1
            raise DeviceError(f"the robot's PLC reports the state {state}, which means nothing")
        progress = Progress(state)
        if carried and progress == Progress.PICKING:
            return self._status
        reason = f"{_REASONS[progress]} (fault {robot['fault']})" if progress in _REASONS else ""
        return RobotStatus(Progress.FAILED if carried and reason else progress, reason)

    def _end(self) -> None:
        self._failed = self._status.progress == Progress.FAILED
        self._send(job=0, cancel=self._job * self._failed)
        self._job = 0

    def _exchange(self) -> dict[str, Any]:
        self.link.check()
        self._send(heartbeat=following(self._words["heartbeat"]))
        robot = PLACING.incoming.unpack(self.link.read())
        if not self._heartbeat.is_alive(robot["heartbeat"], time.monotonic()):
            raise DeviceError("nothing is heard from the robot's PLC; check its cable and program")
        return robot

    def _send(self, **changes: Any) -> None:
        self._words |= changes
        self.link.write(PLACING.outgoing.pack(self._words))


def _in_words(job: Placement) -> dict[str, Any]:
    def pose(name: str, spot: Spot) -> dict[str, int]:
        axes = {f"{name}_{axis}": round(getattr(spot, axis) * 1e4) for axis in "xyz"}
        return axes | {f"{name}_yaw": round(math.degrees(spot.yaw) * 100)}

    size = {side: round(getattr(job, side) * 1e4) for side in ("length", "width", "thickness")}
    others = {"mass": math.ceil(job.mass * 10), "slab_id": job.slab_id}
    return size | others | pose("pick", job.pick) | pose("place", job.place)
