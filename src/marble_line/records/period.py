"""Days and shifts on this computer's local clock, as spans of seconds since 1970."""

import re
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

from marble_line.common.errors import UsageError

MOST_DAYS = 3660


@dataclass(frozen=True)
class Period:
    """Seconds since 1970 from `start` up to, but without, `end`, so that neighbours
    share no slab.
    """

    start: float
    end: float


def periods(first: str, last: str, shift: str, now: float) -> list[Period]:
    """One for each day from `first` to `last`: the whole day, or the `shift` that begins on it.

    Without `last` it is one day; without either, the latest that has begun.
    """
    begins, ends = _hours(shift) if shift else (time(), time())
    clock = datetime.fromtimestamp(now)
    latest = clock.date() - timedelta(clock.time() < begins)
    first_day = _day(first or last) if first or last else latest
    days = (_day(last) - first_day).days + 1 if last else 1
    if days < 1:
        raise UsageError(f"the last day, {last}, comes before the first, {first}")
    if days > MOST_DAYS:
        raise UsageError(f"a report covers at most {MOST_DAYS:,} days")

    def moment(day: int, hour: time) -> float:
        return datetime.combine(first_day + timedelta(day), hour).timestamp()

    return [
        Period(moment(day, begins), moment(day + (ends <= begins), ends)) for day in range(days)
    ]


def local(stamp: float | None, seconds: bool = True) -> str:
    """A time in seconds since 1970 as a local date and time, or "" for None."""
    if stamp is None:
        return ""
    return datetime.fromtimestamp(stamp).isoformat(" ", "seconds" if seconds else "minutes")


def _day(text: str) -> date:
    try:
        day = datetime.strptime(text.strip(), "%Y-%m-%d").date()
    except ValueError:
        day = date.min
    if not 1971 <= day.year <= 2999:
        raise UsageError(f"'{text}' is not a day; write year-month-day, as in 2027-01-31")
    return day


def _hours(shift: str) -> tuple[time, time]:
    hour = r"\s*([01]?\d|2[0-3]|24(?![:.](?!00)))(?:[:.]([0-5]\d))?\s*"
    found = re.fullmatch(f"{hour}[-\N{EN DASH}]{hour}", shift)
    if not found:
        raise UsageError(f"'{shift}' is not a shift; write its hours, as in 22:00-06:00")
    begins, ends = (time(int(found[at]) % 24, int(found[at + 1] or 0)) for at in (1, 3))
    return begins, ends
