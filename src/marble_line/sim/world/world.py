"""The belt and the slabs on it, with physics of their own."""

import math
import random
from collections import defaultdict, deque

from marble_line.bringup.settings import Settings
from marble_line.devices.protocols import EyeChange
from marble_line.line.outlets import belt_eyes, eye_count, robots_of
from marble_line.sim.planning.jobs import TrueJob, job_of, true_jobs
from marble_line.sim.planning.plan import Plan
from marble_line.sim.world.faults import FaultInjector
from marble_line.sim.world.gantry import Gantry
from marble_line.sim.world.gate import Gate
from marble_line.sim.world.slab import SimSlab
from marble_line.sim.world.storage import Storage
from marble_line.sim.world.supply import slab_supply

RAMP = 1.0  # m/s², unless the settings promise better
LINK_TIMEOUT = 0.5  # s without a command, after which the drive stops by itself
ENCODER_STEP = 0.0005
CREEP = 0.004  # the most that slabs slip on a healthy belt
GAPS = (0.15, 0.35)
TOUCHING = 0.003
CHANGEOVER_GAP = 0.1

_NO_POWER = ("drive_trip", "emergency_stop", "power_cut")


class World:
    """Feeds slabs onto the belt, carries them along, and works the photo-eyes and the outlets."""

    def __init__(self, settings: Settings, plan: Plan) -> None:
        self.settings = settings
        self.now = plan.start
        self.rig = plan.scenario.rig
        self.faults = FaultInjector(plan.scenario, plan.seed, settings)
        self.slabs: list[SimSlab] = []  # on the belt, the foremost first
        self.floor: list[SimSlab] = []
        self.taken: list[SimSlab] = []  # by hand, until the referee has counted them
        self.unreported = 0  # slabs taken by hand that the line has not been told of
        self.frames: deque[tuple[float, SimSlab]] = deque(maxlen=64)  # whose each picture was
        self.jobs = true_jobs(plan.scenario, settings)
        self.job = self.jobs[0]  # that the feeder may feed, since the line has been told of it
        thickest = max(job.settings.slabs.thickness for job in self.jobs)
        self.stacks: defaultdict[int, list[SimSlab]] = defaultdict(list)  # by bay
        self.mishaps: list[str] = []  # what would have broken stone or steel
        self.speed = 0.0
        self.gantries = [Gantry(self, n + 1, thickest) for n in range(len(robots_of(settings)))]
        self.gates = [
            Gate(gate, number, self.faults, self.mishaps)
            for number, gate in enumerate(settings.gates, 1)
        ]
        self.storage = Storage(settings, self.stacks)
        self.departures = 0  # slabs that an outlet has taken
        self.departure_times = (0.0, 0.0)  # of the first and the last
        self.tripped = False
        self.encoder = 0.0
        self.eyes = [False] * eye_count(settings)
        self.eye_changes: deque[EyeChange] = deque(maxlen=256)
        self.fed = 0  # slabs that have reached the first photo-eye
        self.stock = slab_supply(plan, self.jobs)
        self._to_make = plan.slabs
        self._made = 0
        self._chance = random.Random(f"world {plan.seed}")
        self._command = (0.0, self.now)
        self._travel = 0.0
        self._eye_places = belt_eyes(settings)
        self._slipping = 0.0  # the share of the travel that a fault makes every slab lose

    @property
    def gantry(self) -> Gantry:
        """The first gantry, which on most lines is the only one."""
        return self.gantries[0]

    @property
    def robots_move(self) -> bool:
        """Whether any gantry is moving."""
        return any(gantry.moving for gantry in self.gantries)

    @property
    def empty(self) -> bool:
        """Whether every slab has been fed, and none is left on the line."""
        if self._made < self._to_make or self.slabs or self.floor:
            return False
        return not any(gantry.holding for gantry in self.gantries)

    @property
    def wall(self) -> float:
        """What the factory's clocks read."""
        return self.now + self.faults.clock_offset

    @property
    def next_job(self) -> TrueJob | None:
        """The job that the feeder waits with, once the last one's slabs are past the first eye."""
        job = job_of(self.jobs, self._made + 1)
        behind = self.slabs and self.slabs[-1].back < self._eye_places[0] + CHANGEOVER_GAP
        return None if job is self.job or self._made == self._to_make or behind else job

    def change_over(self, job: TrueJob) -> None:
        """Feed another job from now on, beginning with any slab that is yet to reach the eye."""
        self.jobs[:], self.job = [job], job
        for slab in self.slabs:
            slab.job = slab.job if slab.entered else job

    def drive(self, speed: float) -> None:
        """Command the belt's speed, in m/s."""
        self._command = (speed, self.now)

    def step(self, seconds: float) -> None:
        """Let `seconds` pass."""
        self.now += seconds
        active = self.faults.active
        if active:
            self.faults.expire(self.now)
            self.tripped |= "drive_trip" in active
        powered = not ("emergency_stop" in active or "power_cut" in active)
        for gantry in self.gantries:
            gantry.powered = powered and not gantry.dead_for
            if not gantry.powered:
                gantry.halt()
        travel = self._run_belt(seconds)
        self._feed()
        if travel:
            self._carry(travel)
        self._watch(travel)
        for slab in self.slabs if self.settings.has_labeler else ():
            if not slab.labels and slab.back > self._eye_places[1]:
                self._note_time(slab.passed_at)
        for gantry in self.gantries:
            gantry.step(seconds)
        self._work_gates(seconds, travel / seconds, powered)

    def _work_gates(self, seconds: float, speed: float, powered: bool) -> None:
        steady = powered and not (self.tripped or self._slipping)
        for eye, gate in enumerate(self.gates, len(self._eye_places)):
            if not powered:
                gate.switch(False, self.now - seconds)
            for slab in gate.step(self.now, seconds, self.slabs, speed, steady):
                self.leave_belt(slab)
                slab.by_lane, slab.picked_as = True, slab.verdict.slab_id if slab.verdict else ""
                self.stacks[gate.settings.bay].append(slab)
            for time in gate.eye_flips(self.now):
                self.eyes[eye] = not self.eyes[eye]
                position = self.encoder - speed * (self.now - time)
                self.eye_changes.append(EyeChange(eye, self.eyes[eye], position))

    def leave_belt(self, slab: SimSlab) -> None:
        """Note that an outlet has taken a slab."""
        self.slabs.remove(slab)
        self.departure_times = (self.departure_times[0] if self.departures else self.now, self.now)
        self.departures += 1

    def speed_of(self, slab: SimSlab) -> float:
        """How fast a slab on the belt is moving, unless it is pushing against another."""
        return self.speed * (1 - self._slipping) * self._grip_on(slab)

    def _note_time(self, readings: list[float]) -> None:
        """Add the wall clock's reading, if it is half a minute from the last or has gone back."""
        if not (readings and 0 <= self.wall - readings[-1] < 30):
            readings.append(self.wall)

    def take(self, slab: SimSlab) -> None:
        """Have a person take a slab off the line, from wherever it is."""
        for place in (self.slabs, self.floor, *self.stacks.values()):
            if slab in place:
                place.remove(slab)
        for gantry in self.gantries:
            if gantry.holding is slab:
                gantry.holding = None
        self.taken.append(slab)
        self.unreported += 1

    def _run_belt(self, seconds: float) -> float:
        wanted, told = self._command
        dead = self.tripped or any(name in self.faults.active for name in _NO_POWER)
        dead &= not self.settings.plc_leads  # whose belt runs on when our computer has no power
        if dead or self.now - told > LINK_TIMEOUT:
            wanted = 0.0
            self._command = (0.0, told)
        most = max(RAMP, self.settings.belt.braking) * seconds
        before = self.speed
        self.speed = max(before - most, min(wanted, before + most))
        travel = (before + self.speed) / 2 * seconds
        self._travel += travel
        self.encoder = round(self._travel / ENCODER_STEP) * ENCODER_STEP
        return travel

    def _feed(self) -> None:
        if self._made == self._to_make or (self.slabs and self.slabs[-1].back < 0):
            return
        if (job := job_of(self.jobs, self._made + 1)) is not self.job and not job.asked.forgotten:
            return
        self.job = job
        self._made += 1
        slab, chance = self.stock(self._made), self._chance
        slab.y, slab.skew = chance.uniform(-0.01, 0.01), chance.uniform(-0.025, 0.025)
        if slab.frame:
            slab.y, slab.skew = slab.frame.y, slab.frame.skew
        self.faults.plan_for(slab)
        self.faults.strike(slab, self.now)
        gap = TOUCHING if "touching" in slab.faults else chance.uniform(*GAPS)
        if overlaps := slab.faults.get("overlapping"):
            gap = -min(overlaps[-1].fault.amount, 0.9) * min(
                slab.job.settings.slabs.shortest, slab.length
            )
        behind = self.slabs[-1].back - gap if self.slabs else 0.0
        slab.front = min(behind, self._eye_places[0] - ENCODER_STEP)
        slab.in_hand = "added_by_hand" in slab.faults
        self.slabs.append(slab)

    def _carry(self, travel: float) -> None:
        slips = [each.fault.amount for each in self.faults.active.get("belt_slip", ())]
        self._slipping = 1 - math.prod(1 - slip for slip in slips)
        travel *= 1 - (self._slipping or CREEP * self._chance.random())
        room = float("inf")
        for slab in list(self.slabs):
            carried = slab.front + travel
            if slab.faults or carried > room or slips:
                self._carry_hindered(slab, travel, room)
            else:
                slab.front = carried
            room = slab.back - TOUCHING
            if slab.in_hand and slab.back > self._eye_places[0] and slab.front > self._put_on_at():
                slab.in_hand = False
            if not (slab.entered or slab.in_hand) and slab.front >= self._eye_places[0]:
                slab.entered = True
                self.fed += 1
            if slab.awaiting:
                self.faults.strike(slab, self.now)
            if slab.seen and "removed_by_hand" in slab.faults:
                self.take(slab)
            elif slab.centre > self.settings.belt.length:
                self.slabs.remove(slab)
                self.floor.append(slab)

    def _put_on_at(self) -> float:
        return self._eye_places[1] - 0.1

    def _carry_hindered(self, slab: SimSlab, travel: float, room: float) -> None:
        """`room` is the place beyond which the slab ahead is in its way."""
        free = slab.front + travel
        room += slab.length if "overlapping" in slab.faults else 0.0
        slab.front = max(slab.front, min(slab.front + travel * self._grip_on(slab), room))
        slab.disturbed |= slab.entered and (slab.front < free - 1e-4 or self._slipping > 0)
        if "turned_slab" in slab.faults:
            slab.turn()

    def _grip_on(self, slab: SimSlab) -> float:
        """The share of the belt's travel that a slab makes."""
        held = [*slab.faults.get("jam", ()), *slab.faults.get("slipping_slab", ())]
        losses = [
            1.0 if each.fault.kind == "jam" else each.fault.amount
            for each in held
            if each.lasts_at(self.now)
        ]
        return 1 - max(losses, default=0.0)

    def _watch(self, travel: float) -> None:
        stuck = [each.fault.eye - 1 for each in self.faults.active.get("stuck_sensor", ())]
        for eye, x in enumerate(self._eye_places):
            near = [each for each in self.slabs if x <= each.front < x + 2 * each.length]
            slab = next((each for each in near if self._shows(each, eye, x)), None)
            blocked = slab is not None or eye in stuck
            if slab and not slab.seen:
                self._note_entering(slab)
                slab.seen = self._shows(slab, eye, x + 3 * self.settings.tracking.debounce)
            if blocked != self.eyes[eye]:
                self.eyes[eye] = blocked
                self._latch(eye, x, blocked, travel)

    def _shows(self, slab: SimSlab, eye: int, x: float) -> bool:
        if not slab.covers(x):
            return False
        return not slab.faults or not any(
            missed.fault.eye == eye + 1 and slab.front - x <= missed.fault.amount * slab.length
            for missed in slab.faults.get("missed_edge", ())
        )

    def _note_entering(self, slab: SimSlab) -> None:
        """Keep the span of wall time in which an eye first saw it, or two if the clock was set."""
        if slab.entering and 0 <= self.wall - slab.entering[-1][1] < 0.5:
            slab.entering[-1][1] = self.wall
        else:
            slab.entering.append([self.wall, self.wall])

    def _latch(self, eye: int, x: float, blocked: bool, travel: float) -> None:
        """Report the change where it happened within the step, with the bounce of a rough edge."""
        ends = [(each, (each.front if blocked else each.back) - x) for each in self.slabs]
        slab, past = next(((s, past) for s, past in ends if 0 <= past <= travel), (None, 0.0))
        bad = slab is not None and "sensor_bounce" in slab.faults
        bounces = 4 if bad else int(self._chance.random() < 0.2)
        for flip in range(2 * bounces + 1):
            position = self.encoder - past + min(past, flip * 0.001)
            self.eye_changes.append(EyeChange(eye, blocked ^ bool(flip % 2), position))
