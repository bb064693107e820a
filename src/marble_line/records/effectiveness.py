"""Overall equipment effectiveness (OEE): availability times performance times quality."""

import math
import sqlite3
from dataclasses import asdict, dataclass
from itertools import pairwise

from marble_line.records.period import Period

#: From which wall time on the layout could do how many slabs a minute at best.
Paces = list[tuple[float, float]]


@dataclass(frozen=True)
class Effort:
    """What went into some periods, in seconds, and what came out, in slabs."""

    running: float = 0.0
    down: float = 0.0
    slabs: int = 0  # that left the line, including those taken off by hand
    good: int = 0  # that reached a grade's pallet, with no defect
    paced: int = 0  # that left while the best pace was on record
    least_time: float = 0.0  # that those would have taken at the best pace

    def __add__(self, other: "Effort") -> "Effort":
        return Effort(**{key: own + getattr(other, key) for key, own in asdict(self).items()})

    def shares(self) -> dict[str, float | None]:
        """The three factors and their product. None stands for what the record cannot tell."""
        known = self.slabs and self.paced == self.slabs
        factors = {
            "availability": _share(self.running, self.running + self.down),
            "performance": _share(self.least_time, self.running) if known else None,
            "quality": _share(self.good, self.slabs),
        }
        values = [each for each in factors.values() if each is not None]
        return factors | {"oee": round(math.prod(values), 4) if len(values) == 3 else None}


def _share(part: float, whole: float) -> float | None:
    return round(part / whole, 4) if whole else None


def best_paces(database: sqlite3.Connection) -> Paces:
    """Each change of the best pace, which the line notes as it starts and at every changeover."""
    paces: Paces = []
    query = "SELECT stamp, detail FROM events WHERE kind = 'pace' ORDER BY stamp"
    for stamp, detail in database.execute(query):
        if not paces or paces[-1][1] != float(detail):
            paces.append((stamp, float(detail)))
    return paces


def output_in(database: sqlite3.Connection, period: Period, paces: Paces) -> Effort:
    """The slabs that a sorting line finished in a period. Its times are left at zero."""
    query = (
        "SELECT count(*), count(*) FILTER (WHERE place = 'placed' AND coalesce(reason, '') = '') "
        "FROM slabs WHERE finished >= ? AND finished < ? AND place NOT IN ('void', 'passed')"
    )
    whole = Effort()
    for (start, pace), (end, _) in pairwise([(-math.inf, 0.0), *paces, (math.inf, 0.0)]):
        if start < period.end and end > period.start:
            span = (max(start, period.start), min(end, period.end))
            slabs, good = database.execute(query, span).fetchone()
            least_time = 60 * slabs / pace if pace else 0.0
            whole += Effort(0.0, 0.0, slabs, good, slabs if pace else 0, least_time)
    return whole
