"""One simulated shift: the world, its operator and its referee, however the stations are run."""

import json
from typing import Any

from marble_line.bringup.settings import Settings
from marble_line.common.files import write_atomically
from marble_line.line.controller.machine.packml import PRODUCING
from marble_line.line.messages import LineState, Reply, Request
from marble_line.line.settings import REVIEW
from marble_line.sim.judging.lanes import LaneReferee
from marble_line.sim.judging.referee import PLACES, Referee
from marble_line.sim.planning.plan import Plan
from marble_line.sim.world.devices import devices_in
from marble_line.sim.world.helper import Helper
from marble_line.sim.world.operator import Operator
from marble_line.sim.world.plc import SimPlc
from marble_line.sim.world.storage import StoredPallet
from marble_line.sim.world.world import World

#: A shift fails when no slab has moved on for this long on the world's clock.
STALLED = 600.0

#: Pallets that are kept at hand for a person to move slabs from. Older ones are taken away.
MOST_STORED = 100


class Shift:
    """Steps the world and its operator, and decides when the shift is over."""

    def __init__(self, settings: Settings, plan: Plan) -> None:
        self.plan = plan
        self.world = World(settings, plan)
        self.devices = devices_in(self.world)
        self.plc: SimPlc | None = None
        if settings.plc_leads and plan.lockstep:
            lanes = LaneReferee(self.world, plan)
            self.plc = SimPlc(self.world, lanes.judge_lane)
            lanes.unreported = self.plc.unreported
        self.referee = lanes if self.plc else Referee(self.world, plan)
        self.operator = Operator(self.world, plan.scenario.operator, plan.attended)
        self._helper = None if plan.attended else Helper(self.world, not plan.scenario.jobs)
        self.line: LineState | None = None
        self.result: dict[str, Any] = {}
        self._progress = (0, plan.start)

    def receive(self, message: object) -> None:
        """Take the line's report or a slab's grade."""
        if isinstance(message, LineState):
            self._haul_swapped_pallets(message)
            self.line = message
            if self._helper:
                self._helper.follow(message)
                self.referee.judge_stored(keep=MOST_STORED)
        self.referee.receive(message)

    def step(self, seconds: float) -> Request | None:
        """Let `seconds` pass. Return the operator's request to the conveyor, if there is one."""
        world = self.world
        world.step(seconds)
        if self.plc:
            self.plc.step()
        elif world.settings.devices.drive.backend == "none":
            # The plant's own controls run the belt for as long as the line says that it produces.
            runs = self.line and self.line.state in PRODUCING and world.now - self.line.stamp < 1
            world.drive(world.settings.belt.speed * bool(runs))
        self.referee.count_taken()
        if world.fed != self._progress[0]:
            self._progress = (world.fed, world.now)
        request = self.operator.act(self.line) if self.line else None
        if request and not self.plan.attended and request.action != "job":
            # The operator still does the lifting, but a person at the console does the telling.
            self.operator.receive(request, Reply(False))
            return None
        return request

    @property
    def done(self) -> int:
        """Slabs that have left the line."""
        stored = [pallet.slabs for pallet in self.world.storage.pallets.values()]
        stacked = sum(map(len, [*self.world.stacks.values(), *stored]))
        return stacked + sum(self.referee.counts[place] for place in PLACES)

    @property
    def complete(self) -> bool:
        """Whether every slab has left the line, and the line has nothing more to ask
        or to write.
        """
        line, world = self.line, self.world
        if not (line and world.empty and not world.robots_move):
            return False
        unwritten = any(each.active and each.name == "RECORD_FAILED" for each in line.alarms)
        busy = (
            line.slabs or any(each.slab_id for each in line.outlets) or line.questions or unwritten
        )
        busy = (
            busy
            or (self.plan.attended and self.operator.busy)
            or bool(self.plc and self.plc.is_busy)
        )
        return world.now - line.stamp < 1 and not (busy or self._unreported)

    @property
    def _unreported(self) -> bool:
        """Whether the operator has taken off slabs of which the line is yet to be told."""
        return (
            self.plan.attended
            and self.world.unreported > 0
            and self.operator.can_answer("NO_SLABS")
        )

    @property
    def failure(self) -> str:
        """Why the shift cannot go on, or "" if it can."""
        if self.plan.attended and self.world.now - self._progress[1] > STALLED:
            alarms = self.line.alarms if self.line else ()
            return "the line stalled" + "".join(f"; {each.text}" for each in alarms)
        return self.operator.unanswered_alarm

    def close(self) -> None:
        """Count up, check the record against the count, and write the result."""
        referee, world = self.referee, self.world
        complete = self.complete
        if self._helper and self.line:
            self._helper.catch_up(self.line)
        if self.plc:
            self.plc.close()
        referee.close()
        if complete:
            referee.audit()
        self.plan.evidence_file.unlink(missing_ok=True)
        problems = list(filter(None, [self.failure, *referee.complaints, referee.sheet.problem]))
        self.result = {
            "fed": world.fed,
            **{name: referee.counts[name] for name in (*PLACES, "misrouted")},
            "complete": complete,
            "seconds": round(world.now - self.plan.start, 1),
            "slabs_per_minute": referee.slabs_per_minute,
            "faults": world.faults.struck,
            "alarms": sorted(self.operator.alarms),
            "problems": problems,
        }
        try:
            write_atomically(self.plan.result_file, json.dumps(self.result).encode())
        except OSError as error:
            problems.append(f"{error.filename}: {error.strerror}")

    def _haul_swapped_pallets(self, line: LineState) -> None:
        staying = [pallet.pallet_id for pallet in line.pallets]
        for pallet in self.line.pallets if self.line else ():
            if pallet.pallet_id in staying or not self.operator.has_swapped(pallet.pallet_id):
                continue
            reviewed = pallet.destination == REVIEW and self.plan.scenario.operator.reviews
            if pallet.pallet_id in self.operator.sets_aside or reviewed or not self.plan.attended:
                kept = StoredPallet(
                    pallet.destination, (pallet.product, pallet.order, pallet.block)
                )
                self.world.storage.set_aside(pallet.bay, pallet.pallet_id, kept)
            else:
                self.referee.judge(pallet.bay)
