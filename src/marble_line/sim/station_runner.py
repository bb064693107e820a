"""A station in a simulation, exposed to the faults that strike software and not machinery."""

from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import Any

from marble_line.bringup.assembly import StationRunner
from marble_line.bringup.settings import Settings
from marble_line.common.errors import RecordError
from marble_line.line.controller.conveyor import ConveyorController
from marble_line.line.controller.journal import Entry, Record
from marble_line.line.messages import Message, Reply, Request, SlabGrade
from marble_line.line.stations.classifier import Grader
from marble_line.records.writing.writer import ProductionRecord
from marble_line.sim.planning.plan import Plan
from marble_line.sim.world.supply import PlainGrader


class SimRecord(ProductionRecord):
    """A production record whose disk the simulation can fill."""

    disk_full = False

    def write(self, entries: list[Entry]) -> None:
        if self.disk_full:
            raise RecordError("cannot write the production record: the disk is full")
        super().write(entries)


class SimStationRunner(StationRunner):
    """Kills and restarts its station, and loses or delays its grades, as `conditions` say."""

    def __init__(
        self,
        name: str,
        settings: Settings,
        open_device: Callable[[str], Any],
        now: float,
        plan: Plan,
        clock_offset: float = 0.0,
    ) -> None:
        self.conditions: Collection[str] = ()  # the names of the faults in force
        self._plan = plan
        self._record: SimRecord | None = None
        self._dead = False
        self._delayed: list[Message] = []
        super().__init__(name, settings, open_device, now, clock_offset)

    def record(self) -> Record:
        if not self._plan.lockstep:  # some devices are real, and so is the disk
            return super().record()
        folder, settings = Path(self.settings.line.record), self.settings.model_dump_json()
        self._record = SimRecord(
            folder,
            settings,
            simulated=True,
            seed=self._plan.seed,
            picture_budget=self.settings.line.picture_budget * 1e9,
        )
        return self._record

    def grader(self, model: str) -> Grader:
        return (
            PlainGrader.for_model(model)
            if self._plan.scenario.stone == "plain"
            else super().grader(model)
        )

    def step(self, now: float, inbox: Sequence[Message]) -> list[Message]:
        conditions = self.conditions
        if conditions and ("power_cut" in conditions or f"{self.name}_death" in conditions):
            self._die()
            return []
        if self._dead:
            self.station, self._dead = self.build(now), False
        if self._record:
            self._record.disk_full = "full_disk" in conditions
        said = super().step(now, inbox)
        return self._garble(said) if self.name == "classifier" else said

    def request(self, request: Request, now: float) -> Reply:
        return Reply(False, "the conveyor is down") if self._dead else super().request(request, now)

    def close(self) -> None:
        if not self._dead:
            super().close()

    def _die(self) -> None:
        """With no chance to tidy up: only what the system does for any dead process."""
        if not self._dead and isinstance(self.station, ConveyorController):
            self.station.record.close()
        elif not self._dead and self.name == "plc":
            self.station.close()  # and with it its sockets
        self._dead, self._delayed = True, []

    def _garble(self, said: list[Message]) -> list[Message]:
        grades: list[Message] = [each for each in said if isinstance(each, SlabGrade)]
        others: list[Message] = [each for each in said if not isinstance(each, SlabGrade)]
        if "lost_grade" in self.conditions:
            return others
        if "duplicate_grade" in self.conditions:
            grades *= 2
        if "reordered_grade" in self.conditions and grades and self._delayed:
            grades, self._delayed = grades + self._delayed, []
        elif "reordered_grade" in self.conditions or "late_grade" in self.conditions:
            grades, self._delayed = [], self._delayed + grades
        else:
            grades, self._delayed = self._delayed + grades, []
        return others + grades
