"""Decides when each of a scenario's faults strikes, and keeps those that are in force."""

import random
from collections.abc import Callable

from marble_line.sim.scenario import KINDS, LASTING, NODES, OF_A_SLAB, Fault, Scenario
from marble_line.sim.slab import InForce, SimSlab

#: The first are seen only in real stone or by the grey patch. The last is beyond the promise.
_NEVER_AT_RANDOM = (
    *("ageing_lamp", "dirty_lens", "chipped", "cracked", "flaked", "broken"),
    "wrong_answer",
)
_AT_RANDOM = tuple(kind for kind in KINDS if kind not in _NEVER_AT_RANDOM)
_ANYWHERE = ("removed_by_hand", "jam")
_UNTIL_REPAIRED = ("drive_trip", "emergency_stop", "out_of_labels")


class Faults:
    def __init__(self, scenario: Scenario, seed: int, belt_length: float) -> None:
        self.in_force: dict[str, list[InForce]] = {}  # by kind; no list is empty
        self.whims: list[Fault] = []
        self.wrong_answers = 0  # that the operator is yet to give
        self.clock_offset = 0.0  # by which the wall clock has been set
        self.struck = 0
        self._scenario = scenario
        self._chance = random.Random(f"faults {seed}")
        self._belt_length = belt_length

    def plan_for(self, slab: SimSlab) -> None:
        slab.awaiting = [fault for fault in self._scenario.faults if fault.slab == slab.number]
        if self._chance.random() < self._scenario.random_faults:
            slab.awaiting.append(self._random_fault(slab.number))

    def strike(self, slab: SimSlab, now: float) -> None:
        for fault in [each for each in slab.awaiting if not each.at or slab.front >= each.at]:
            slab.awaiting.remove(fault)
            self.struck += 1
            if fault.kind in OF_A_SLAB:
                slab.faults.setdefault(fault.kind, []).append(InForce(fault, now))
            elif fault.kind in LASTING:
                name = f"{fault.node}_death" if fault.kind == "node_death" else fault.kind
                self.in_force.setdefault(name, []).append(InForce(fault, now))
            elif fault.kind == "clock_step":
                self.clock_offset += fault.seconds
            elif fault.kind == "wrong_answer":
                self.wrong_answers += 1
            else:
                self.whims.append(fault)

    def expire(self, now: float) -> None:
        self._keep(lambda each: each.lasts_at(now))

    def repair(self) -> None:
        self._keep(lambda each: bool(each.fault.duration))

    def _keep(self, wanted: Callable[[InForce], bool]) -> None:
        kept = {name: list(filter(wanted, faults)) for name, faults in self.in_force.items()}
        self.in_force = {name: faults for name, faults in kept.items() if faults}

    def _random_fault(self, slab: int) -> Fault:
        chance = self._chance
        kind = chance.choice(_AT_RANDOM)
        from_the_start = kind in OF_A_SLAB and kind not in _ANYWHERE
        return Fault(
            kind=kind,
            slab=slab,
            at=0.0 if from_the_start else chance.uniform(0.1, self._belt_length - 0.1),
            duration=0.0 if kind in _UNTIL_REPAIRED else chance.uniform(0.2, 8.0),
            amount=chance.uniform(0.1, 0.3 if kind in ("speed_change", "overlapping") else 1.0),
            eye=chance.choice((1, 2)),
            node=chance.choice(NODES),
            seconds=chance.choice((-1, 1)) * 10 ** chance.uniform(0, 6),
        )
