"""Shares the slabs among the outlets, and says where the belt has to wait for one."""

import math
from dataclasses import replace

from marble_line.line.controller.gate_outlet import GateOutlet
from marble_line.line.controller.machine.alarms import AlarmType
from marble_line.line.controller.machine.belt import BeltMotion
from marble_line.line.controller.outlet import ARRIVED, Outlet, SlabOwner
from marble_line.line.controller.pallets import Pallet
from marble_line.line.controller.robot_outlet import RobotOutlet
from marble_line.line.messages import Alarm, Severity
from marble_line.line.outlets import robots_of
from marble_line.line.settings import REVIEW
from marble_line.line.slab import ON_THE_BELT, Slab


class Dispatcher:
    """Keeps room in a lane for each slab that one suits, and gives the others to the robots.

    A free robot takes the foremost slab that it can. The belt waits at the last robot that could
    take a slab. What no outlet can take goes to the review lane, if there is one.
    """

    def __init__(self, line: SlabOwner) -> None:
        settings = line.settings
        robots, gates = (
            (robots_of(settings), settings.gates) if settings.handles_slabs else ((), ())
        )
        self.robots = [RobotOutlet(line, each, n) for n, each in enumerate(robots, 1)]
        self.gates = [GateOutlet(line, each, n) for n, each in enumerate(gates, 1)]
        self.outlets: list[Outlet] = sorted([*self.robots, *self.gates], key=lambda o: o.place)
        self.pallet_to_swap: Pallet | None = None  # without which the line cannot go on
        self._line = line
        self._review_lane = next((gate for gate in self.gates if gate.is_for_review), None)
        self._stops: dict[Slab, float] = {}  # the belt position at which each slab must wait
        self._last_chance: dict[Slab, RobotOutlet] = {}
        self._blocked_by: Outlet | None = None  # a stopped one that a slab is waiting for
        self._overflow = 0  # slabs in a row for which no lane had room
        self._newest: Slab | None = None  # that has been given a lane

    @property
    def next_stop(self) -> float:
        """The belt position that must not be passed for the outlets' sake, in metres."""
        if any(robot.holds_belt_still for robot in self.robots):
            return -math.inf
        return min(self._stops.values(), default=math.inf)

    @property
    def holds_belt_steady(self) -> bool:
        """Whether a robot counts on the belt to keep its speed."""
        return any(robot.holds_belt_steady for robot in self.robots)

    def outlet_of(self, bay: int) -> Outlet | None:
        """The outlet that serves a bay."""
        return next((outlet for outlet in self.outlets if bay in outlet.bays), None)

    def step(self, belt: BeltMotion, producing: bool, may_park: bool, stop: float) -> None:
        """Give out the slabs. The belt has to stop at the position `stop` for other reasons."""
        for outlet in self.outlets:
            outlet.step(belt)
        self._stops, self._last_chance, self._blocked_by = {}, {}, None
        idle = [each for each in self.robots if each.is_free and not each.settings.follows_belt]
        reserved = {slab for gate in self.gates for slab in gate.reserved}
        for slab in self._line.tracker.slabs:
            if self._line.tracking_lost or not self.outlets:
                break
            if slab.length and slab.stage in ON_THE_BELT and slab not in reserved:
                self._plan(slab, belt, idle, producing)
        if producing and not self._line.tracking_lost:
            self._send_robots(belt, stop)
        for robot in self.robots:
            awaited = (slab for slab, last in self._last_chance.items() if last is robot)
            robot.rest(next(awaited, None), may_park)

    def _plan(self, slab: Slab, belt: BeltMotion, idle: list[RobotOutlet], producing: bool) -> None:
        """Keep room in a lane for a slab, or else note where it has to wait."""
        line = self._line
        if self.gates and not line.is_ready(slab):
            return  # the sequencer sees to it that it is ready before the first outlet
        if self._reserve_lane(slab, belt):
            return
        if not (self._review_lane and slab.destination == REVIEW):
            robots = [each for each in self.robots if each.can_reach(slab, belt.position)]
            if self._wait_for_robot(slab, belt, robots, idle, producing):
                return
            if self._review_lane:
                self._send_on_to_review(slab, belt)
                if self._reserve_lane(slab, belt):
                    return
        if (lane := self._review_lane) and lane.can_reach(slab, belt):
            self._stops[slab] = lane.stop_for(slab)
            lane.release_reservations(behind=slab)  # or the belt would wait for room for ever
            if self._has_arrived(slab, belt, producing):
                if lane.fault or lane.pause_asked:
                    self._blocked_by = lane
                elif not (lane.lane_is_full or lane.reserved):
                    self.pallet_to_swap = lane.pallet
        elif belt.position > slab.centred_at(self.outlets[-1].place):
            where = "the last outlet" if line.settings.lists_outlets else "the palletizer"
            line.lose_tracking(f"{slab.slab_id} ran past {where}")

    def _reserve_lane(self, slab: Slab, belt: BeltMotion) -> bool:
        gates = [
            gate
            for gate in self.gates
            if gate.is_open_to_slabs
            and gate.is_meant_for(slab.destination)
            and gate.can_reach(slab, belt)
        ]
        empty = sorted((g for g in gates if not g.pallet), key=lambda g: not g.settings.destination)
        if not (
            gate := next((each for each in gates if each.has_room(slab)), next(iter(empty), None))
        ):
            return False
        gate.reserve(slab)
        self._newest = slab
        if not gate.is_for_review:
            self._overflow = 0
        return True

    def _wait_for_robot(
        self,
        slab: Slab,
        belt: BeltMotion,
        robots: list[RobotOutlet],
        idle: list[RobotOutlet],
        producing: bool,
    ) -> bool:
        """Note at which of these robots the slab has to wait. Return False if at none."""

        def rank(robot: RobotOutlet) -> tuple[bool, ...]:
            works = not (robot.problem or robot.paused)
            fits = robot.has_room(slab)
            return not robot.problem, works and fits, fits, not robot.is_finishing

        best = None
        for robot in reversed(robots):
            if all(ranked := rank(robot)):
                best = (ranked, robot)
                break
            best = (ranked, robot) if best is None or ranked > best[0] else best
        if best is None:
            return False
        (sound, _, fits, _), last = best
        if not sound and self._review_lane and self._others_carry_on(last):
            return False
        self._last_chance[slab], self._stops[slab] = last, slab.centred_at(last.place)
        if belt.at_rest and all(best[0]) and last.is_behind_with(slab, belt.position):
            # One long stop, in which every robot works, costs less than many short ones.
            self._stops[slab] = min(self._stops[slab], belt.position)
        braking = belt.speed**2 / (2 * self._line.settings.belt.braking)
        for robot in idle:  # one that needs the belt at rest gets the first slab that can stop
            stop = slab.centred_at(robot.first_pick(slab))
            in_time = belt.position + braking < stop + ARRIVED and stop <= self._stops[slab]
            if in_time and robot.has_room(slab) and not robot.is_finishing:
                self._stops[slab] = stop
                idle.remove(robot)
                return True
        if self._has_arrived(slab, belt, producing):
            if not sound or (last.paused and not last.needs_swap):
                self._blocked_by = last
            elif not (fits or last.slab) and self._line.is_ready(slab):
                self.pallet_to_swap = last.to_swap(slab)
        return True

    def _has_arrived(self, slab: Slab, belt: BeltMotion, producing: bool) -> bool:
        return producing and belt.at_rest and belt.position > self._stops[slab] - ARRIVED

    def _send_on_to_review(self, slab: Slab, belt: BeltMotion) -> None:
        """The belt does not stop for a lane, until so many slabs have found none that it must."""
        line = self._line
        line.send_to_review(slab, "no outlet could take it")
        lanes = [gate for gate in self.gates if not gate.is_for_review]
        self._overflow += bool(lanes)
        if self._overflow >= line.settings.line.failures_in_a_row:
            unused = [
                gate.settings.bay for gate in lanes if gate.is_open_to_slabs and not gate.reserved
            ]
            self.pallet_to_swap = self.pallet_to_swap or line.pallet_bays.to_swap(slab, unused)
            self._overflow *= self.pallet_to_swap is None

    def _send_robots(self, belt: BeltMotion, stop: float) -> None:
        waits = belt.at_rest and min([stop, self.next_stop]) < belt.position + ARRIVED
        waits = waits and not any(robot.holds_belt_still for robot in self.robots)
        for robot in self.robots:
            if robot.is_free and (slab := self._slab_for(robot, belt, stop, waits)):
                robot.pick(slab, belt)
                if robot.slab:
                    del self._stops[slab], self._last_chance[slab]

    def _slab_for(
        self, robot: RobotOutlet, belt: BeltMotion, stop: float, belt_waits: bool
    ) -> Slab | None:
        line = self._line
        for slab, last in self._last_chance.items():
            if last is not robot and robot.is_finishing:
                continue
            if belt.at_rest:
                # A robot holds the belt for its own sake only if the slab has to wait for it.
                awaited = self._stops[slab] < belt.position + ARRIVED
                due = (awaited or belt_waits) and robot.can_pick_at_rest(slab, belt.position)
            else:
                others = (at for other, at in self._stops.items() if other is not slab)
                due = robot.can_follow(slab, belt, math.inf) and robot.can_follow(
                    slab, belt, min([stop, *others])
                )
            fits = due and line.is_ready(slab) and not line.is_held_back(slab)
            if fits and robot.can_reach(slab, belt.position) and robot.has_room(slab):
                return slab
        return None

    # What the operator is told, and what follows from the answers

    def pallets_due(self) -> list[Pallet]:
        """The pallets that can be swapped while the other outlets carry on."""
        due = [g.pallet for g in self.gates if g.pallet and g.is_due_for_swap(self._newest)]
        return due + [
            each for robot in self.robots if robot.paused for each in robot.full_pallets()
        ]

    def pallets_changed(self) -> None:
        """Note that a pallet has left its bay or entered one, or that the belt was cleared."""
        self.pallet_to_swap = None
        for gate in self.gates:
            gate.release_reservations()
        for robot in self.robots:
            robot.review_pallets()

    def _others_carry_on(self, outlet: Outlet) -> bool:
        others = (each for each in self.outlets if each not in (outlet, self._review_lane))
        return any(each.state != "stopped" for each in others)

    def alarms(self) -> list[Alarm]:
        """The alarms of the outlets that have stopped, and of a pallet that is in the way."""
        found = [
            AlarmType.PICK_REFUSED.alarm(robot.refusal, robot.station)
            for robot in self.robots
            if robot.refusal
        ]
        for outlet in self.outlets:
            if outlet.fault or (outlet is self._blocked_by and outlet.pause_asked):
                text = outlet.fault or "it is paused, and a slab can go nowhere else"
                found.append(AlarmType.OUTLET_STOPPED.alarm(text, outlet.name))
        if pallet := self.pallet_to_swap:
            text = f"the next slab has no room until {pallet.pallet_id} ({pallet.destination}) goes"
            found.append(AlarmType.PALLET_NEEDED.alarm(text, f"bay {pallet.bay}"))
        return found

    def softened(self, alarms: list[Alarm]) -> list[Alarm]:
        """The same alarms, but as warnings where they are of an outlet that others stand in for."""
        spared = {
            name
            for outlet in self.outlets
            if (outlet.fault or outlet.pause_asked) and outlet is not self._blocked_by
            if self._others_carry_on(outlet)
            for name in (outlet.name, getattr(outlet, "station", ""))
        }
        return [
            replace(alarm, severity=Severity.WARNING) if alarm.place in spared else alarm
            for alarm in alarms
        ]
