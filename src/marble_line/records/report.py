"""What the line produced in some periods. A slab counts at the moment it left the line."""

import sqlite3
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from marble_line.line.jobs import in_known_spelling
from marble_line.records import downtime
from marble_line.records.effectiveness import Effort, best_paces, output_in
from marble_line.records.period import Period, local
from marble_line.records.reviews import VERDICT

PLACES = ("placed", "review", "removed", "passed")
UNDECIDED = "not yet decided"
UNGRADED = "no grade"  # of a slab that a rule sorted by its defect alone

#: What a report can be split by or kept to, each with its column of `jobs`.
LOTS = {"product": "product", "order": "order_name", "block": "block"}
NO_LOT = "(none)"
SCRAPPED, DEFECTIVE = "scrapped", "defective"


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
    split: Section = field(default_factory=_section)  # by product, order or block, and outcome
    outlets: Section = field(default_factory=_section)  # by outlet, and place
    outlet_stops: Section = field(default_factory=_section)  # by outlet, and cause
    effort: Effort = field(default_factory=Effort)

    def sections(self) -> dict[str, Section]:
        """Each section by its name."""
        return {name: each for name, each in vars(self).items() if isinstance(each, defaultdict)}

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
            "outlets": counts(self.outlets),
            **self.effort.shares(),
        } | ({"split": self.lots()} if self.split else {})

    def lots(self) -> list[dict[str, Any]]:
        """Each product, order or block with its totals, its yield and the area of each outcome."""
        found = []
        for name in sorted({name for name, _ in self.split}):
            whole = total(self.split, name)
            areas = {
                outcome: round(amount.square_metres, 3)
                for (each, outcome), amount in sorted(self.split.items())
                if each == name
            }
            lost = sum(areas.get(outcome, 0.0) for outcome in (SCRAPPED, DEFECTIVE, UNDECIDED))
            share = 1 - lost / whole.square_metres if whole.square_metres else 0.0
            found.append(
                {
                    "name": name,
                    "pieces": whole.count,
                    "square_metres": round(whole.square_metres, 3),
                }
                | {"yield": round(max(share, 0.0), 4), "outcomes": areas}
            )
        return found


@dataclass(frozen=True)
class Report:
    """The totals of each period, and of all together."""

    total: Tally
    periods: list[Tally]
    simulated: bool
    by: str = ""  # what `split` is by
    only: dict[str, str] = field(default_factory=dict)  # the product, order and block kept to


def total(section: Section, name: str | None = None) -> Amount:
    """The sum of a section's amounts, or of those under one name."""
    whole = Amount()
    for (each, _), amount in section.items():
        if name in (None, each):
            whole.add(amount)
    return whole


def report(
    database: sqlite3.Connection,
    periods: Sequence[Period],
    now: float,
    by: str = "",
    only: Mapping[str, str] = {},
) -> Report:
    """Count production, reviews and downtime in each period. `now` is the present wall time.

    `by` is a key of `LOTS` to split the slabs by. `only` keeps to the slabs of the product, order
    or block that it names. Time belongs to the whole line, so it is then left out.
    """
    only = {kind: name for kind, name in only.items() if name.strip()}
    by = by and in_known_spelling(by, LOTS, "way to split a report")
    jobs = _jobs_of(database, only)
    database.execute("BEGIN")  # one snapshot, though the line goes on writing
    tallies = [_count_slabs(database, period, jobs) for period in periods]
    for tally in tallies if by else ():
        _split(database, tally, jobs, by)
    whole = Tally(Period(periods[0].start, periods[-1].end))
    if not only:
        _count_time(tallies, downtime.state_intervals(database, now))
        _count_effort(database, tallies)
    for tally in tallies:
        whole.effort += tally.effort
        for name, section in tally.sections().items():
            for key, amount in section.items():
                whole.sections()[name][key].add(amount)
    query = "SELECT 1 FROM runs WHERE simulated AND started < ? AND last_seen >= ?"
    simulated = database.execute(query, (whole.period.end, whole.period.start)).fetchone()
    database.rollback()
    return Report(whole, tallies, bool(simulated), by, only)


#: An SQL condition on a row of `slabs`, with the values for its placeholders.
Condition = tuple[str, tuple[str, ...]]


def _jobs_of(database: sqlite3.Connection, only: Mapping[str, str]) -> Condition:
    """That a slab is of every lot named. Raises `UsageError` for a name that is not on record."""
    names = []
    for kind, name in only.items():
        known = database.execute(f"SELECT DISTINCT {LOTS[kind]} FROM jobs WHERE {LOTS[kind]} != ''")
        names.append(in_known_spelling(" ".join(name.split()), (row[0] for row in known), kind))
    tests = " AND ".join(f"{LOTS[kind]} = ?" for kind in only)
    return f"job IN (SELECT id FROM jobs WHERE {tests})" if only else "1", tuple(names)


def _split(database: sqlite3.Connection, tally: Tally, jobs: Condition, by: str) -> None:
    """A slab that was taken off the belt is fed again, so it does not count here."""
    query = (
        f"SELECT (SELECT {LOTS[by]} FROM jobs WHERE id = job), scrapped IS NOT NULL, {VERDICT}, "
        "destination, reason != '', grade, count(*), total(area) FROM slabs "
        f"WHERE finished >= ? AND finished < ? AND place NOT IN ('void', 'removed') AND {jobs[0]} "
        "GROUP BY job, 2, 3, 4, 5, 6"
    )
    for row in database.execute(query, (tally.period.start, tally.period.end, *jobs[1])):
        name, scrapped, verdict, destination, defective, grade, count, area = row
        by_machine = (
            UNDECIDED if destination in ("review", None) else DEFECTIVE if defective else grade
        )
        outcome = SCRAPPED if scrapped else verdict or by_machine
        tally.split[name or NO_LOT, outcome].add(Amount(count, area))


def _count_slabs(database: sqlite3.Connection, period: Period, jobs: Condition) -> Tally:
    query = (
        f"SELECT place, destination, grade, format, {VERDICT}, outlet, count(*), total(area) "
        f"FROM slabs WHERE finished >= ? AND finished < ? AND place != 'void' AND {jobs[0]} "
        "GROUP BY 1, 2, 3, 4, 5, 6"
    )
    tally = Tally(period)
    for row in database.execute(query, (period.start, period.end, *jobs[1])):
        place, destination, grade, size, verdict, outlet, count, area = row
        amount = Amount(count, area)
        tally.places[place, ""].add(amount)
        if outlet:
            tally.outlets[outlet, place].add(amount)
        if place == "removed":
            continue
        if destination in ("review", None):
            tally.reviews[verdict or UNDECIDED, ""].add(amount)
        else:
            tally.grades[grade or UNGRADED, size].add(amount)
            if grade and verdict not in (None, grade):
                tally.overrides[grade, verdict].add(amount)
    return tally


def _count_effort(database: sqlite3.Connection, tallies: list[Tally]) -> None:
    paces = best_paces(database)
    query = "SELECT stamp, subject, detail FROM events WHERE kind = 'outlet'"
    stops = database.execute(query).fetchall()
    for tally in tallies:
        times = Effort(total(tally.running).seconds, total(tally.downtime).seconds)
        tally.effort = times + output_in(database, tally.period, paces)
        for stamp, outlet, cause in stops:
            if tally.period.start <= stamp < tally.period.end:
                tally.outlet_stops[outlet, cause].add(Amount(1))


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
