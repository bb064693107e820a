"""Decides when each of a scenario's faults strikes, and keeps those that are in force."""

import random
from collections.abc import Callable

from marble_line.bringup.settings import Settings
from marble_line.line.outlets import belt_eyes, numbered, robots_of
from marble_line.sim.planning.scenario import (
    GATE_FAULTS,
    KINDS,
    LASTING_FAULTS,
    NODES,
    PLC_FAULTS,
    SLAB_FAULTS,
    Fault,
    Scenario,
)
from marble_line.sim.world.slab import ActiveFault, SimSlab

#: The first are seen only in real stone or by the grey patch. The last is beyond the promise.
_NEVER_AT_RANDOM = (
    *("ageing_lamp", "dirty_lens", "chipped", "cracked", "flaked", "broken"),
    "wrong_answer",
)
_AT_RANDOM = tuple(kind for kind in KINDS if kind not in _NEVER_AT_RANDOM)
_ANYWHERE = ("removed_by_hand", "jam", "slipping_slab", "turned_slab")
#: Jams and the like are then the PLC's business. These are the faults and the nodes that remain.
_WHERE_A_PLC_LEADS = (
    *PLC_FAULTS,
    *("lost_frame", "stale_frame", "black_frame", "partial_frame", "full_disk", "clock_step"),
    *("late_grade", "lost_grade", "duplicate_grade", "reordered_grade", "node_death", "power_cut"),
    *("plc", "conveyor", "camera", "classifier"),
)
_UNTIL_REPAIRED = ("drive_trip", "emergency_stop", "out_of_labels")


class FaultInjector:
    """Gives each slab its faults, and keeps those of the line in `active` while they last."""

    def __init__(self, scenario: Scenario, seed: int, settings: Settings) -> None:
        self.active: dict[str, list[ActiveFault]] = {}  # by kind; no list is empty
        self.operator_actions: list[Fault] = []
        self.wrong_answers = 0  # that the operator is yet to give
        self.clock_offset = 0.0  # by which the wall clock has been set
        self.struck = 0
        self._scenario = scenario
        self._chance = random.Random(f"faults {seed}")
        self._settings = settings
        absent: tuple[str, ...] = () if settings.gates else (*GATE_FAULTS, "gates")
        absent += () if robots_of(settings) else ("dropped_slab", "robot_death", "palletizer")
        absent += () if settings.drives_belt else ("drive_trip", "speed_change")
        absent += (*PLC_FAULTS, "plc")
        if settings.plc_leads:
            absent = tuple({*KINDS, *NODES} - {*_WHERE_A_PLC_LEADS})
        self._kinds = [kind for kind in _AT_RANDOM if kind not in absent]
        self._nodes = [node for node in NODES if node not in absent]

    def plan_for(self, slab: SimSlab) -> None:
        """Give a new slab the scenario's faults for its number, and perhaps a random one."""
        slab.awaiting = [fault for fault in self._scenario.faults if fault.slab == slab.number]
        if self._chance.random() < self._scenario.random_faults:
            slab.awaiting.append(self._random_fault(slab.number))

    def strike(self, slab: SimSlab, now: float) -> None:
        """Start those of a slab's faults whose place on the belt it has reached."""
        for fault in [each for each in slab.awaiting if not each.at or slab.front >= each.at]:
            slab.awaiting.remove(fault)
            self.struck += 1
            if fault.kind in SLAB_FAULTS:
                slab.faults.setdefault(fault.kind, []).append(ActiveFault(fault, now))
            elif fault.kind in LASTING_FAULTS:
                node = numbered(fault.node, fault.outlet if fault.node == "palletizer" else 1)
                name = f"{node}_death" if fault.kind == "node_death" else fault.kind
                self.active.setdefault(name, []).append(ActiveFault(fault, now))
            elif fault.kind == "clock_step":
                self.clock_offset += fault.seconds
            elif fault.kind == "wrong_answer":
                self.wrong_answers += 1
            else:
                self.operator_actions.append(fault)

    def expire(self, now: float) -> None:
        """End the faults whose duration is over."""
        self._keep(lambda each: each.lasts_at(now))

    def repair(self) -> None:
        """End the faults that last until the operator repairs them."""
        self._keep(lambda each: bool(each.fault.duration))

    def _keep(self, wanted: Callable[[ActiveFault], bool]) -> None:
        kept = {name: list(filter(wanted, faults)) for name, faults in self.active.items()}
        self.active = {name: faults for name, faults in kept.items() if faults}

    def _random_fault(self, slab: int) -> Fault:
        chance, settings = self._chance, self._settings
        kind = chance.choice(self._kinds)
        speeds = (settings.belt.speed / 3, settings.belt.speed)
        amounts = {"speed_change": speeds, "overlapping": (0.1, 0.3), "late_gate": (0.02, 0.5)}
        outlets = len(settings.gates if kind in GATE_FAULTS else robots_of(settings))
        from_the_start = kind in SLAB_FAULTS and kind not in _ANYWHERE
        return Fault(
            kind=kind,
            slab=slab,
            at=0.0 if from_the_start else chance.uniform(0.1, settings.belt.length - 0.1),
            duration=0.0 if kind in _UNTIL_REPAIRED else chance.uniform(0.2, 8.0),
            amount=chance.uniform(*amounts.get(kind, (0.1, 1.0))),
            eye=chance.randint(1, len(belt_eyes(settings))),
            outlet=chance.randint(1, max(outlets, 1)),
            node=chance.choice(self._nodes),
            seconds=chance.choice((-1, 1)) * 10 ** chance.uniform(0, 6),
        )
