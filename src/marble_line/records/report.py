"""What the line produced in some periods. A slab counts at the moment it left the line."""

import sqlite3
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from marble_line.records import downtime
from marble_line.records.period import Period, local
from marble_line.records.reviews import VERDICT

PLACES = ("placed", "review", "removed", "passed")
UNDECIDED = "not yet decided"
UNGRADED = "no grade"  # of a slab that a rule sorted by its defect alone


@dataclass
class Amount:
    """A number of slabs with their area, or a number of stops with their duration."""

    count: int = 0  # of slabs, or of stops
    square_metres: float = 0.0
    seconds: float = 0.0

    def add(self, other: "Amount") -> None:
        """Add another amount to this one."""
        self.count += other.count
        self.square_metres += other.square_metres
        self.seconds += other.seconds


#: Amounts by name and detail.
Section = defaultdict[tuple[str, str], Amount]


def _section() -> Section:
    return defaultdict(Amount)


@dataclass
class Tally:
    """The totals of one period, in sections."""

    period: Period
    places: Section = field(default_factory=_section)
    grades: Section = field(default_factory=_section)  # by the machine's grade, and the size
    reviews: Section = field(default_factory=_section)  # doubtful slabs, by a person's grade
    overrides: Section = field(default_factory=_section)  # the machine's grade, and a person's
    running: Section = field(default_factory=_section)
    downtime: Section = field(default_factory=_section)

    def sections(self) -> dict[str, Section]:
        """Each section by its name."""
        return {name: section for name, section in vars(self).items() if name != "period"}

    def summary(self) -> dict[str, Any]:
        """What `report --json` prints of it."""

        def counts(section: Section) -> dict[str, int]:
            return {name: total(section, name).count for name, _ in sorted(section)}

        return {
            "from": local(self.period.start, seconds=False),
            "to": local(self.period.end, seconds=False),
            "pieces": total(self.places).count,
            "square_metres": round(total(self.places).square_metres, 3),
            **{place: total(self.places, place).count for place in PLACES},
            "grades": counts(self.grades),
            "reviews": counts(self.reviews),
            "overridden": total(self.overrides).count,
            "running_seconds": round(total(self.running).seconds, 1),
            "downtime_seconds": {
                cause: round(amount.seconds, 1) for (cause, _), amount in self.downtime.items()
            },
        }


@dataclass(frozen=True)
class Report:
    """The totals of each period, and of all together."""

    total: Tally
    periods: list[Tally]
    simulated: bool


def total(section: Section, name: str | None = None) -> Amount:
    """The sum of a section's amounts, or of those under one name."""
    whole = Amount()
    for (each, _), amount in section.items():
        if name in (None, each):
            whole.add(amount)
    return whole


def report(database: sqlite3.Connection, periods: Sequence[Period], now: float) -> Report:
    """Count production, reviews and downtime in each period. `now` is the present wall time."""
    database.execute("BEGIN")  # one snapshot, though the line goes on writing
    tallies = [_count_slabs(database, period) for period in periods]
    whole = Tally(Period(periods[0].start, periods[-1].end))
    _count_time(tallies, downtime.state_intervals(database, now))
    for tally in tallies:
        for name, section in tally.sections().items():
            for key, amount in section.items():
                whole.sections()[name][key].add(amount)
    query = "SELECT 1 FROM runs WHERE simulated AND started < ? AND last_seen >= ?"
    simulated = database.execute(query, (whole.period.end, whole.period.start)).fetchone()
    database.rollback()
    return Report(whole, tallies, bool(simulated))


def _count_slabs(database: sqlite3.Connection, period: Period) -> Tally:
    query = (
        f"SELECT place, destination, grade, format, {VERDICT}, count(*), total(area) FROM slabs "
        "WHERE finished >= ? AND finished < ? AND place != 'void' GROUP BY 1, 2, 3, 4, 5"
    )
    tally = Tally(period)
    for row in database.execute(query, (period.start, period.end)):
        place, destination, grade, size, verdict, count, area = row
        amount = Amount(count, area)
        tally.places[place, ""].add(amount)
        if place == "removed":
            continue
        if destination in ("review", None):
            tally.reviews[verdict or UNDECIDED, ""].add(amount)
        else:
            tally.grades[grade or UNGRADED, size].add(amount)
            if grade and verdict not in (None, grade):
                tally.overrides[grade, verdict].add(amount)
    return tally


def _count_time(tallies: list[Tally], intervals: Iterable[downtime.StateInterval]) -> None:
    """A stop's time is split among the periods, and the stop is counted in the first of them."""
    ends = [tally.period.end for tally in tallies]
    for interval in intervals:
        for number, tally in enumerate(islice(tallies, bisect_right(ends, interval.start), None)):
            seconds = min(interval.end, tally.period.end) - max(interval.start, tally.period.start)
            if seconds <= 0:
                break
            section = tally.running if interval.cause == downtime.RUNNING else tally.downtime
            section[interval.cause, ""].add(
                Amount(int(number == 0 and not interval.resumed), seconds=seconds)
            )
