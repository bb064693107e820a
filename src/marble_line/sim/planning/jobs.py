"""What the factory really feeds: each slab's stone, product, order and block."""

from dataclasses import dataclass, field

from marble_line.bringup.settings import Settings
from marble_line.sim.planning.scenario import Scenario, ScenarioJob, Stone

_SECTIONS = ("slabs", "inspection", "routing")


@dataclass(frozen=True, eq=False)
class TrueJob:
    """A scenario's job, with its stone and the settings by which its slabs should be sorted."""

    asked: ScenarioJob = field(default_factory=lambda: ScenarioJob(slab=1, product="default"))
    settings: Settings = field(default_factory=Settings)
    stone: Stone = "cream"
    mix_blocks: bool = False

    @property
    def lot(self) -> tuple[str, str, str]:
        """Its product, order and block."""
        return self.asked.product, self.asked.order, self.asked.block


def true_jobs(scenario: Scenario, settings: Settings) -> list[TrueJob]:
    """The jobs of a shift, in order. Slabs before the scenario's first are the default product."""
    jobs = [TrueJob(settings=settings)]
    for asked in scenario.jobs:
        product = scenario.products[asked.product]
        own = settings.changed({"inspection": {"shades": ()}, "routing": ()})
        own = own.changed(product.model_dump(include={*_SECTIONS}), f"products.{asked.product}")
        jobs.append(TrueJob(asked, own, product.stone, product.mix_blocks))
    return jobs


def job_of(jobs: list[TrueJob], number: int) -> TrueJob:
    """The job of the slab of this number, counted from 1."""
    return next(job for job in reversed(jobs) if job.asked.slab <= number)
