"""A robot as an outlet: when it is sent for a slab, and what its reports mean."""

import math
from functools import partial

from marble_line.devices.protocols import Obstacle, Placement, Progress, Spot
from marble_line.line.controller.machine.belt import BeltMotion
from marble_line.line.controller.outlet import ARRIVED, OUT_OF_REACH, Outlet, SlabOwner
from marble_line.line.controller.pallets import NO_BAY, BayGroup, Pallet
from marble_line.line.layout import LIFT_TIME, stopping_distance
from marble_line.line.messages import Command, CommandResult, Task
from marble_line.line.outlet_settings import RobotOutletSettings
from marble_line.line.outlets import PALLETIZER, bays_of, numbered, review_gate
from marble_line.line.settings import REVIEW
from marble_line.line.slab import Slab, Stage

#: Seconds within which a robot that is resumed must be ready. Later, it must be resumed again.
RESUME_WITHIN = 3.0

#: A robot is behind if a slab is within so many lead times of the end of its reach.
CATCHING_UP = 1.6

_AT_WORK = (Stage.PICKING, Stage.CARRYING)


def _is_larger(one: Slab, other: Slab) -> bool:
    """Whether a slab is longer, wider or thicker than another."""
    sides = zip((*one.size, one.thickness), (*other.size, other.thickness), strict=True)
    return any(first > second for first, second in sides)


class RobotOutlet(Outlet):
    """Picks one slab at a time, from a belt that stands still or, if it can, from a moving one."""

    def __init__(self, line: SlabOwner, settings: RobotOutletSettings, number: int) -> None:
        bays, centres = bays_of(settings, line.settings), line.settings.pallets.bays
        review = NO_BAY if review_gate(line.settings) else bays.pop(0)
        middle = (settings.middle, 0.0)
        bays.sort(key=lambda bay: round(math.dist(centres[bay - 1], middle), 3))
        super().__init__(line, f"robot {number}", settings.last_pick, BayGroup(review, tuple(bays)))
        self.settings, self.station = settings, numbered(PALLETIZER, number)
        self.slab: Slab | None = None  # from the command until it counts
        self.refusal = ""  # why it would not take a slab, until the operator asks for another try
        self.paused = False  # it has come to rest for a pause or a swap, and will not move
        self.needs_swap = False
        self._shares_work = len(line.settings.robots) + len(line.settings.gates) > 1
        self._problem = "not heard yet"  # of its station
        self._was_ready = False
        self._position = 0.0  # of the belt, at the last step
        self._resumed = float("-inf")
        self._at_stack = self._parking = self._waiting = False
        self._promise: tuple[float, float, float] | None = None  # a time, position and speed

    @property
    def slabs(self) -> list[Slab]:
        return [self.slab] if self.slab else []

    @property
    def state(self) -> str:
        if self.problem:
            return "stopped"
        if self.is_finishing or self.paused:
            return "paused" if self.paused else "finishing"
        return "busy" if self.slab else "ready"

    @property
    def problem(self) -> str:
        return self.fault or self._problem or self.refusal

    @property
    def is_finishing(self) -> bool:
        """Whether it takes only the slabs that no other outlet can, since it is about to pause."""
        return (self.pause_asked or self.needs_swap) and not self.paused

    @property
    def is_moving(self) -> bool:
        """Whether it is carrying out a command."""
        return self._parking or bool(self.slab and self.slab.stage in _AT_WORK)

    @property
    def must_park(self) -> bool:
        """Whether it is still at the stack that it served last."""
        return self._at_stack and not self.problem

    @property
    def is_free(self) -> bool:
        """Whether it could be sent for a slab now."""
        busy = self.slab or self._parking or self.paused or self.problem
        return not (busy or self._lost_slabs())

    @property
    def holds_belt_still(self) -> bool:
        """Whether it has been sent for a slab at rest, and has not lifted it yet."""
        return bool(self.slab and self.slab.stage is Stage.PICKING and not self._promise)

    @property
    def holds_belt_steady(self) -> bool:
        """Whether it has been sent for a moving slab, and has not lifted it yet."""
        return bool(self.slab and self.slab.stage is Stage.PICKING and self._promise)

    def can_reach(self, slab: Slab, position: float) -> bool:
        """Whether a slab is still before the end of its reach, at this belt position."""
        end = slab.centred_at(self.place)
        if position > end + (ARRIVED if self._shares_work else OUT_OF_REACH):
            return False
        # The belt must not wait here for a robot that itself waits for the belt to move on.
        ahead = self._unseen_ahead_of(self.slab) if self.slab and not self.slab.identified else ()
        eye = self.settings.eye + self._line.settings.tracking.debounce
        return all(other.origin + other.length + eye < end - ARRIVED for other in ahead)

    def has_room(self, slab: Slab) -> bool:
        """Whether one of its bays suits a slab. One with no destination yet is taken to fit."""
        bays = self._line.pallet_bays
        return not slab.decision or bool(
            bays.free_bays(slab, self.bays) or bays.pallet_for(slab, self.bays)
        )

    def to_swap(self, slab: Slab) -> Pallet | None:
        """The pallet whose going would best make room for a slab."""
        group = [self.bays.review] if slab.destination == REVIEW else self.bays.others
        return self._line.pallet_bays.to_swap(slab, group)

    def full_pallets(self) -> list[Pallet]:
        """Those of its pallets that take no more."""
        bays = self._line.pallet_bays
        return [each for each in bays.pallets_in(self.bays) if bays.fill(each) >= 1]

    def step(self, belt: BeltMotion) -> None:
        self._position = belt.position
        if self.holds_belt_steady and self._promise:
            time, position, speed = self._promise
            error = belt.position - position - speed * (self._line.clock.now - time)
            if abs(error) > self._line.settings.tracking.tolerance:
                self._line.lose_tracking(f"the belt changed speed while {self.name} was picking")
        if (slab := self.slab) and self._identify(slab) and slab.stage is Stage.DELIVERED:
            self.slab = None
            self._confirm(slab)
            self.review_pallets()

    def review_pallets(self) -> None:
        """Decide whether to pause for full pallets, which it does once empty ones run short."""
        if self._shares_work:
            full = self.full_pallets()
            free = sum(bay not in self._line.pallet_bays.bays for bay in self.bays.others)
            short = self.paused or free <= 1 or any(each.bay == self.bays.review for each in full)
            self.needs_swap = bool(full) and short
        self.paused &= self.pause_asked or self.needs_swap

    def rest(self, awaited: Slab | None, may_move: bool) -> None:
        """With no slab to fetch, come back from the stack, and then pause if that is due.

        `awaited` is the foremost slab on the belt that no later outlet can take.
        """
        if self.is_moving:
            return
        if self.must_park and may_move:
            self._at_stack, self._parking = False, True
            line, thickness = self._line, self._line.next_thickness()
            above = Spot(self._where_to_wait(awaited), 0.0, line.settings.belt.height + thickness)
            job = Placement(thickness=thickness, pick=above, obstacles=self._obstacles())
            command = Command(self.station, Task.PARK, placement=job)
            line.stations.send_command(command, self._on_parked)
        elif self.is_finishing and not (awaited or self.slab):
            self.paused = True

    def _where_to_wait(self, awaited: Slab | None) -> float:
        """At the middle of its reach, or further on if a slab will have passed that by then."""
        coming = self._position - awaited.centred_at(0.0) + self._lead_travel if awaited else 0.0
        return min(max(coming, self.settings.middle), self.place)

    def _on_parked(self, result: CommandResult) -> None:
        self._parking = bool(result.progress) and not result.progress.final
        self._waiting = result.progress == Progress.PLACED

    def resume(self) -> None:
        self.pause_asked, self.refusal = False, ""
        self.review_pallets()
        if self.fault and not self._line.stations.is_silent(self.station, self._line.clock.now):
            self._line.stations.send_command(Command(self.station, Task.RESET), lambda _: None)
        self.clear_fault()

    def clear_fault(self) -> None:
        self.refusal, self._resumed = "", self._line.clock.now
        self.watch_station(producing=False)

    def watch_station(self, producing: bool) -> None:
        """Where others carry on, a robot that has failed stays out until a person resumes it."""
        stations, now = self._line.stations, self._line.clock.now
        if self.is_moving and stations.is_silent(self.station, now):
            stations.fail_pending(self.station, f"the {self.station} fell silent")
        self._problem = stations.problem_of(self.station, now)
        if not self._shares_work:
            return
        trouble = self._problem or self.refusal or next(iter(self._lost_slabs()), "")
        self._was_ready |= not trouble
        if trouble and self._was_ready and producing:
            self._stop_for(trouble)
        elif not trouble and 0 <= now - self._resumed <= RESUME_WITHIN:
            self.fault, self._resumed = "", float("-inf")

    def _lost_slabs(self) -> list[str]:
        lost = self._line.unaccounted.items()
        return [why for slab, why in lost if slab.slot and slab.slot.bay in self.bays]

    # Sending it for a slab

    @property
    def _lead_time(self) -> float:
        return (self._waiting and self.settings.waiting_lead_time) or self.settings.lead_time

    @property
    def _lead_travel(self) -> float:
        """The most metres that the belt moves while it comes from a stack to a slab."""
        return self.settings.lead_time * self._line.settings.belt.speed

    def first_pick(self, slab: Slab, speed: float = 0.0) -> float:
        """The first place along the belt at which it may grip a slab's centre.

        A larger slab that had jammed ahead would be gripped in its stead, and would strike the
        stack. So each larger one must be due at the eye, where a jam would show, before the robot
        leaves the belt. `speed` is the belt's, which runs on during the lift.
        """
        tracking, eye = self._line.settings.tracking, self.settings.eye
        shows_at = eye + tracking.tolerance + tracking.debounce - speed * LIFT_TIME
        due = (
            other.origin + shows_at - slab.centred_at(0.0)
            for other in self._unseen_ahead_of(slab)
            if other.reached < eye and _is_larger(other, slab)
        )
        return min(max([self.settings.pick, *due]), self.place)

    def can_pick_at_rest(self, slab: Slab, position: float) -> bool:
        """Whether a slab lies within its reach, at this belt position."""
        return position > slab.centred_at(self.first_pick(slab)) - ARRIVED

    def is_behind_with(self, slab: Slab, position: float) -> bool:
        """Whether a slab at rest is so far into its reach that the belt would soon stop again."""
        notice = CATCHING_UP * self._lead_travel
        late = self.settings.follows_belt and position + notice > slab.centred_at(self.place)
        if not late or (self.slab and not self.slab.identified):  # which needs the belt to move
            return False
        may_go = self._line.is_ready(slab) and not self._line.is_held_back(slab)
        return may_go and self.can_pick_at_rest(slab, position)

    def can_follow(self, slab: Slab, belt: BeltMotion, stop: float) -> bool:
        """Whether it can meet a moving slab, before the belt must slow down to stop at `stop`."""
        lead = belt.steady_speed * self._lead_time
        latest = belt.position + lead
        if not (self.settings.follows_belt and lead):
            return False
        lifted = latest + belt.steady_speed * LIFT_TIME
        return (
            slab.centred_at(self.settings.pick) <= latest <= slab.centred_at(self.place)
            and lifted + stopping_distance(self._line.settings) <= stop
            and slab.centred_at(self.first_pick(slab, belt.steady_speed)) <= latest
        )

    def pick(self, slab: Slab, belt: BeltMotion) -> None:
        """Put the intent on record, and send it for a slab for which it `has_room`."""
        line, bays, settings = self._line, self._line.pallet_bays, self.settings
        pallet = bays.pallet_for(slab, self.bays)
        pallet = pallet or bays.open_pallet(slab, self.bays, line.clock.wall)
        assert pallet
        slab.slot, slab.outlet = bays.next_slot(pallet), self.name
        line.journal.add(pallet, slab)
        if not line.journal.commit():
            slab.slot, slab.outlet = None, ""
            return
        speed, x = belt.steady_speed, belt.position - slab.centred_at(0.0)
        pick = Spot(x, slab.lateral, line.settings.belt.height + slab.thickness, slab.skew)
        # It grips within its lead time, which is as long as the belt is sure to keep its speed.
        last = min(self.place, x + speed * self._lead_time) if speed else self.place
        assert slab.slot.spot
        placement = Placement(
            *(slab.slab_id, *slab.size, slab.thickness, slab.mass, pick, slab.slot.spot),
            self._obstacles(),
            *((speed, self.first_pick(slab, speed), last) if settings.follows_belt else ()),
        )
        slab.move_to(Stage.PICKING)
        self.slab, self._at_stack, self._waiting = slab, False, False
        self._promise = (line.clock.now, belt.position, speed) if speed else None
        self._identify(slab)
        command = Command(
            self.station, Task.PLACE, "", "", slab.slab_id, belt.position, placement=placement
        )
        line.stations.send_command(command, partial(self._on_progress, slab))

    def _obstacles(self) -> tuple[Obstacle, ...]:
        belt, thickness = self._line.settings.belt, self._line.next_thickness()
        loaded = Obstacle(belt.length / 2, 0.0, belt.length, belt.width, belt.height + thickness)
        return loaded, *self._line.pallet_bays.stacks(self.bays)

    def _on_progress(self, slab: Slab, result: CommandResult) -> None:
        line, untouched = self._line, slab.stage is Stage.PICKING
        if result.progress in (Progress.PICKING, Progress.CARRYING):
            if untouched and result.progress == Progress.CARRYING:
                slab.move_to(Stage.CARRYING)
                line.tracker.remove(slab)
            return
        reason = result.problem or "the robot gave no reason"
        if result.progress == Progress.PLACED:
            slab.move_to(Stage.DELIVERED)
            line.tracker.remove(slab)
            self._at_stack = self.settings.follows_belt
            if line.tracking_lost:
                self.tracking_was_lost()
        elif untouched and result.progress in (Progress.REFUSED, Progress.NO_GRIP):
            slab.move_to(Stage.LABELLED if not line.settings.layout.scanner else Stage.SCANNED)
            self.slab, slab.slot, slab.outlet, slab.identified = None, None, "", False
            line.journal.add(slab)
            if result.progress == Progress.NO_GRIP:
                line.lose_tracking(f"the gripper could not lift {slab.slab_id}")
            else:
                self.refusal = reason
        else:
            self._identify(slab)
            self.slab = None
            line.lose_slab(slab, reason)
            if line.settings.lists_outlets:
                self._doubt_the_belt(untouched)

    def _doubt_the_belt(self, untouched: bool) -> None:
        """The slab of a failed placement may be on the belt, or have fallen onto another."""
        if untouched:
            self._line.lose_tracking(f"{self.name} failed with its gripper over the belt")
            return
        for other in filter(self._line.is_ready, self._line.tracker.slabs):
            # A silent robot is found out late, so any slab may have passed under it since.
            if self._position > other.origin + self.settings.pick - other.length:
                self._line.send_to_review(other, f"{self.name} may have dropped a slab on it")

    def cancel(self) -> None:
        """Have it stop where it is, if it is moving."""
        if self.is_moving:
            self._line.stations.send_command(Command(self.station, Task.CANCEL), lambda _: None)

    def tracking_was_lost(self) -> None:
        slab = self.slab
        if slab and slab.stage is Stage.DELIVERED and not slab.identified:
            self.slab = None
            self._line.lose_slab(slab, "tracking was lost before its identity was certain")
        elif slab and (self.holds_belt_steady or not slab.identified):
            self.cancel()
