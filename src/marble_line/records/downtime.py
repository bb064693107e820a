"""When the line was producing, and why it was not, from its changes of state."""

import sqlite3
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

from marble_line.line.controller.machine.packml import PRODUCING
from marble_line.line.messages import State

RUNNING = "running"
CRASH = "power cut or crash"
_OFF = ""


@dataclass(frozen=True)
class StateInterval:
    """A span of wall time in which the line was producing, or was stopped for one cause."""

    start: float
    end: float
    cause: str  # RUNNING, or what first stopped the line
    resumed: bool = False  # it is the rest of the interval before


@dataclass(frozen=True)
class _Change:
    stamp: float
    state: State  # UNKNOWN where a run ends
    why: str
    clock_step: float = 0.0  # by which the wall clock was set at this moment; no state changed


def state_intervals(database: sqlite3.Connection, now: float) -> Iterator[StateInterval]:
    """Yield the intervals of production and of downtime, oldest first.

    A stop lasts until production resumes, and the time after an orderly shutdown is left out. Where
    the wall clock was set, an interval is split, so that it keeps its true length.
    """
    since, cause, resumed = 0.0, _OFF, False
    for change in _changes(database, now):
        if change.clock_step:
            following = cause
        elif change.state in PRODUCING:
            following = RUNNING
        elif change.state == State.UNKNOWN or cause in (RUNNING, _OFF):
            following = change.why
        else:
            continue
        if following != cause or change.clock_step:
            if cause and (end := change.stamp - change.clock_step) > since:
                yield StateInterval(since, end, cause, resumed)
            since, cause, resumed = change.stamp, following, following == cause


def _starts(event: sqlite3.Row, runs: list[sqlite3.Row]) -> bool:
    """Whether it is the first event of one of these runs."""
    return event["detail"] == "start-up" and any(run["started"] == event["stamp"] for run in runs)


def _changes(database: sqlite3.Connection, now: float) -> Iterator[_Change]:
    """In the order in which they were written, which stamps do not keep when a clock is set."""
    query = "SELECT prefix, started, last_seen, shut_down FROM runs ORDER BY rowid"
    runs = database.execute(query).fetchall()
    query = "SELECT * FROM events WHERE kind IN ('state', 'clock') ORDER BY rowid"
    events = deque(database.execute(query))
    for number, (prefix, _, last_seen, shut_down) in enumerate(runs, 1):
        state, why, stepped = State.UNKNOWN, "", False
        while events and not _starts(events[0], runs[number:]):
            event = events.popleft()
            if event["kind"] == "clock":
                yield _Change(event["stamp"], state, "", float(event["detail"]))
                stepped = True
                continue
            state, why = State[event["subject"]], event["detail"]
            if why != "shutdown":
                yield _Change(event["stamp"], state, why.lower().replace("_", " ") or "unknown")
        # The slabs that a crash left on the line are finished by the next run, and do not count.
        restarted = runs[number]["started"] if number < len(runs) else float("inf")
        query = (
            "SELECT finished FROM slabs WHERE id > ?1 AND id < ?1 || '.' AND +finished < ?2 "
            "ORDER BY id DESC LIMIT 1"
        )
        last = database.execute(query, (prefix, restarted)).fetchone()
        if last and last["finished"] > last_seen and not stepped:
            last_seen = last["finished"]
        if shut_down or why == "shutdown":
            yield _Change(last_seen, State.UNKNOWN, _OFF)
        elif number < len(runs):
            yield _Change(last_seen, State.UNKNOWN, CRASH)
        else:  # It may be running yet. A stop goes on; production counts only as far as is known.
            yield _Change(
                last_seen if state in PRODUCING else max(last_seen, now), State.UNKNOWN, _OFF
            )
