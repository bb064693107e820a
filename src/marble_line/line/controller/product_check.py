"""Notices that slabs of another known product are arriving, because a changeover was forgotten."""

from functools import partial

from marble_line.line.controller.changeover import JobControl
from marble_line.line.controller.machine.alarms import AlarmType
from marble_line.line.controller.machine.station_client import StationClient
from marble_line.line.controller.routing import format_of
from marble_line.line.messages import Alarm, Command, CommandResult, Status, Task
from marble_line.line.slab import Slab

#: So many slabs in a row must be foreign to the job. One alone may just be an odd slab.
IN_A_ROW = 2
#: A check loads models and holds slabs back. So in a long run of a stone that no product knows,
#: only the first few slabs are checked, and then one in so many.
FIRST_CHECKS = 3
THEN_ONE_IN = 25


class ProductCheck:
    """Tries the other products' formats and models on slabs that do not fit the current job."""

    def __init__(self, jobs: JobControl, stations: StationClient) -> None:
        self.suspects: list[Slab] = []
        self.matches: list[str] = []  # the names of the products that the suspects fit
        self._untried: list[tuple[str, str]] = []  # each candidate's name and model
        self._foreign = 0  # slabs in a row that do not fit the job
        self._ruled_out: set[str] = set()  # by the operator, for those slabs
        self._asked = 0  # counts the checks, so that a late answer to an earlier one is ignored
        self._jobs, self._stations = jobs, stations

    def holds_back(self, slab: Slab) -> bool:
        """Whether a slab must not be picked yet, since it may be of another product."""
        return bool(self._untried or self.matches) and slab in self.suspects

    def note(self, slab: Slab) -> None:
        """Take a slab that has just been graded."""
        grade = slab.grade
        if not grade or grade.status == Status.BAD_IMAGE or slab.job is not self._jobs.current:
            return
        if self._untried or self.matches:
            self.suspects.append(slab)
        elif grade.status == Status.UNKNOWN_STONE or slab.format is None:
            self.suspects = [*self.suspects[1 - IN_A_ROW :], slab]
            self._foreign += 1
            if 0 <= self._foreign - IN_A_ROW < FIRST_CHECKS or not self._foreign % THEN_ONE_IN:
                self._check()
        else:
            self.clear()

    def clear(self) -> None:
        """Start afresh, since the job has changed or the slabs are its own again."""
        self.suspects, self.matches, self._untried = [], [], []
        self._foreign, self._ruled_out = 0, set()
        self._asked += 1

    def rule_out(self) -> None:
        """Take the operator's word that these slabs are not the product that the alarm names."""
        if not self._untried:
            self._ruled_out.update(self.matches)
            self.matches = []

    def _check(self) -> None:
        job, grades = self._jobs.current, [slab.grade for slab in self.suspects if slab.grade]
        known_stone = all(grade.status != Status.UNKNOWN_STONE for grade in grades)
        for name, product in self._jobs.catalogue.products().items():
            fits = all(format_of(grade.size, product) for grade in grades)
            if name in (job.product_name, *self._ruled_out) or not fits:
                continue
            if product.model != job.product.model:
                self._untried.append((name, product.model))
            elif known_stone:
                self.matches.append(name)
        self._ask_classifier()

    def _ask_classifier(self) -> None:
        """One model at a time, so that the classifier goes on grading in between."""
        if self._untried:
            text = (self._untried[0][1], *(slab.slab_id for slab in self.suspects[:IN_A_ROW]))
            command = Command("classifier", Task.RECOGNISE, text=text)
            self._stations.send_command(command, partial(self._on_result, self._asked))

    def _on_result(self, asked: int, result: CommandResult) -> None:
        if asked != self._asked:
            return
        name, _ = self._untried.pop(0)
        if not result.problem:
            self.matches.append(name)
        self._ask_classifier()

    def alarms(self) -> list[Alarm]:
        """The alarm that names the product, once every candidate has been tried."""
        if self._untried or not self.matches:
            return []
        names, job = " or ".join(self.matches), self._jobs.current
        text = f"from {self.suspects[0].slab_id} on, the slabs look like {names}"
        return [AlarmType.OTHER_PRODUCT.alarm(f"{text}, and the job is {job.product_name}")]
