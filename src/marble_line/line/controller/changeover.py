"""Which job the line works on, and the change from one job to the next.

A new job begins with the next slab that reaches the first photo-eye. The classifier holds one
model at a time, so that slab waits before the camera until the slabs ahead have their grades and
its own model is loaded.
"""

import itertools
from dataclasses import replace
from functools import partial

from marble_line.common.errors import MarbleLineError
from marble_line.line.controller.journal import Event, Journal
from marble_line.line.controller.machine.alarms import AlarmType
from marble_line.line.controller.machine.station_client import StationClient
from marble_line.line.jobs import DEFAULT_PRODUCT, Catalogue, Job, Quantity
from marble_line.line.messages import Alarm, Command, CommandResult, StationStatus, Task
from marble_line.line.slab import Slab
from marble_line.line.timing import LineClock


class JobControl:
    """Owns the current job, and keeps the classifier on the model that the next picture needs."""

    def __init__(
        self,
        catalogue: Catalogue,
        stations: StationClient,
        journal: Journal,
        clock: LineClock,
        run: str,
        last: Job | None,
    ) -> None:
        """`last` is the previous run's job, which this run continues."""
        self.catalogue = catalogue
        self.first_slab = ""  # the ID of the slab with which the current job began
        self._stations, self._journal, self._clock = stations, journal, clock
        self._record = journal.record
        self._ids = (f"{run}-J{number:03}" for number in itertools.count(1))
        self._default = catalogue.find(DEFAULT_PRODUCT)[1]
        self._ended: list[tuple[float, Job]] = []  # each with the belt position of its end
        self._continues: Job | None = None  # whose product, order and block the current job took
        self._chosen_by: str | None = None  # who chose the current job's model, if anybody did
        self._requested: Job | None = None  # whose model the classifier was last asked for
        self._loaded: Job | None = None  # whose model the classifier has
        self._refused: tuple[Job, str] | None = None  # whose model it could not load, and why
        self._product_problem = ""
        self.current = Job(product=self._default)
        self._resume(last or self.current)

    def _resume(self, last: Job) -> None:
        """The product's file is read again, since a restart is how changed settings take effect."""
        try:
            product = self.catalogue.find(last.catalogue_name)[1]
        except MarbleLineError as error:
            product, self._product_problem = last.product, str(error)
        # An operator's choice of model lapses when the product names another.
        chosen = last.chosen_model if product.model == last.product.model else ""
        self._begin(replace(last, product=product, chosen_model=chosen), continues=last)

    def prepare(self, product_name: str, order: str, block: str, quantities: list[str]) -> Job:
        """Make a job of what an operator has asked for. Raises `MarbleLineError` with any cause."""
        name, product = self.catalogue.find(product_name)
        last = self._record.last_job(name)
        chosen = last.chosen_model if last and last.product.model == product.model else ""
        job = Job("", name, product, name, chosen_model=chosen)
        job.order = self._record.spelling("order", order)
        job.block = self._record.spelling("block", block)
        if quantities and not order:
            raise MarbleLineError("a quantity needs the name of its order")
        if quantities:
            grades = [*self.catalogue.grades(job.model)]
            grades += [rule.pallet for rule in product.routing if rule.defect]
            job.quantities = tuple(Quantity.parse(text, grades) for text in quantities)
        elif order and (earlier := self._record.last_job(name, job.order)):
            job.quantities = earlier.quantities
        return job

    def start(self, job: Job, position: float) -> None:
        """Change over to a job from `prepare`, at this belt position."""
        self._product_problem = ""
        self._end_current(position)
        self._begin(job)

    def use_model(self, path: str, who: str, position: float) -> None:
        """Change over to another model for the same product, order and block."""
        self._end_current(position)
        self._begin(replace(self.current, chosen_model=path), continues=self.current)
        self._chosen_by = who

    def _end_current(self, position: float) -> None:
        self._ended = [*self._ended[-15:], (position, self.current)]

    def _begin(self, job: Job, continues: Job | None = None) -> None:
        job.job_id, job.started = next(self._ids), self._clock.wall
        job.model_digest = job.lineage = ""
        self.current, self._continues, self._chosen_by, self.first_slab = job, continues, None, ""
        self._journal.add(job)

    def job_for(self, slab_id: str, missed_at: float | None = None) -> Job:
        """The job of a new slab. The first photo-eye may have missed it at a belt position."""
        earlier = (job for end, job in self._ended if missed_at is not None and missed_at < end)
        job = next(earlier, self.current)
        if job is self.current:
            self.first_slab = self.first_slab or slab_id
        return job

    def belt_emptied(self) -> None:
        """Note that no slab of an earlier job can still be on the belt."""
        self._ended.clear()

    def is_ready(self, job: Job) -> bool:
        """Whether the classifier has this job's model now."""
        return self._loaded is job

    def step(self, slabs: list[Slab]) -> None:
        """Ask the classifier for the model that the foremost ungraded one of these slabs needs."""
        if self._refused and self._refused[0] is not self.current:
            self._hand_on(slabs, self._refused[0])
            self._refused = None
        wanted = self._wanted(slabs)
        busy = self._stations.is_pending(Task.LOAD_MODEL) or self._refused
        if wanted is self._requested or busy or "classifier" not in self._stations.statuses:
            return
        self._requested, self._loaded = wanted, None
        text = (self._path_for_classifier(wanted), wanted.job_id)
        command = Command("classifier", Task.LOAD_MODEL, text=text)
        self._stations.send_command(command, partial(self._on_load_result, wanted))

    def _wanted(self, slabs: list[Slab]) -> Job:
        return next((slab.job for slab in slabs if not (slab.grade or slab.decision)), self.current)

    def _path_for_classifier(self, job: Job) -> str:
        """An empty path stands for the model in the classifier's own settings."""
        return "" if job.model == self._default.model else job.model

    def _on_load_result(self, job: Job, result: CommandResult) -> None:
        if result.problem:
            self._refused, self._requested = (job, result.problem), None

    def _hand_on(self, slabs: list[Slab], job: Job) -> None:
        """Give the current job the slabs of a job whose model they can no longer get."""
        self._ended = [(end, each) for end, each in self._ended if each is not job]
        for slab in slabs:
            if slab.job is job and not (slab.grade or slab.decision):
                slab.job = self.current
                self.first_slab = self.first_slab or slab.slab_id
                self._journal.add(slab)

    def note_classifier(self, status: StationStatus, restarted: bool, slabs: list[Slab]) -> None:
        """Take the classifier's status. One that has just started has the model of its settings."""
        if restarted:
            wanted, self._loaded, self._refused = self._wanted(slabs), None, None
            has_it = not (status.job_id or self._path_for_classifier(wanted))
            self._requested = wanted if has_it else None
        job = self._requested
        if job and self._loaded is not job and (restarted or status.job_id == job.job_id):
            self._confirm(job, status.model_digest, status.model_lineage, slabs)

    def _confirm(self, job: Job, digest: str, lineage: str, slabs: list[Slab]) -> None:
        lineage = lineage or digest
        if job.lineage not in ("", lineage):  # another stone's model has been put at its path
            if job is not self.current:
                self._loaded = job  # its last slabs go to review, as their grades will not fit it
                return
            self._begin(replace(job), continues=job)
            self._hand_on(slabs, job)
            job = self._requested = self.current
        if not job.lineage:
            self._name_product(job, lineage)
        job.model_digest, job.lineage, self._loaded = digest, lineage, job
        self._journal.add(job)
        if job is self.current and self._chosen_by is not None:
            self._journal.add(
                Event(self._clock.wall, "model", job.model, job.product.model, self._chosen_by)
            )
            self._chosen_by = None

    def _name_product(self, job: Job, lineage: str) -> None:
        """Slabs that another stone's model grades are another product, whatever it is called.

        A product's file says which model is its own. The default product's is the first one used.
        """
        name = job.catalogue_name
        undeclared = job.chosen_model or name == DEFAULT_PRODUCT
        last = self._record.last_job(name) if undeclared else None
        if last and last.lineage != lineage:
            name = f"{name}, model {lineage[:8]}"
        taken_over = job is not self.current or self._continues is not None
        if name != job.product_name and taken_over:  # nobody said that they are for this stone too
            job.order, job.block, job.quantities = "", "", ()
        job.product_name = name

    def try_again(self) -> None:
        """After a model was refused, go back to the one before an operator's choice, or retry."""
        if not (self._refused and self._refused[0] is self.current):
            return
        job, before = self.current, self._continues
        if job.chosen_model:
            earlier = before.chosen_model if before and before.chosen_model != job.model else ""
            self._begin(replace(job, chosen_model=earlier), continues=job)
        else:
            self._refused = None

    def alarms(self) -> list[Alarm]:
        """The alarms for a product that cannot be made, and a model that cannot be loaded."""
        found = []
        if self._product_problem:
            found.append(AlarmType.PRODUCT_REFUSED.alarm(self._product_problem))
        if self._refused and self._refused[0] is self.current:
            found.append(AlarmType.MODEL_REFUSED.alarm(self._refused[1]))
        return found
