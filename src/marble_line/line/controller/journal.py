"""What the conveyor has yet to write to the production record."""

from dataclasses import dataclass, field
from typing import Literal, Protocol

from marble_line.common.errors import RecordError
from marble_line.line.controller.pallets import Pallet
from marble_line.line.jobs import Job
from marble_line.line.labels import PalletSummary
from marble_line.line.messages import SlabImage
from marble_line.line.settings import Format
from marble_line.line.slab import Slab

#: Unwritten pictures that are kept. In shadow mode slabs keep coming while the disk is full.
MOST_PICTURES = 32


@dataclass(frozen=True)
class Event:
    """Something that happened, for the record's history. `stamp` is in seconds since 1970."""

    stamp: float
    kind: str
    subject: str = ""
    detail: str = ""
    operator: str = ""


#: A pallet's ID, and a position on it from 1.
Position = tuple[str, int]


@dataclass(frozen=True)
class Move:
    """A slab that a person moved. With no `target`, it was scrapped."""

    stamp: float
    slab_id: str
    source: Position
    target: Position | None
    operator: str


@dataclass(frozen=True)
class Correction:
    """The job and the format that a person has found a stacked slab to have."""

    slab_id: str
    job_id: str
    format: Format | None


@dataclass(frozen=True)
class Delivery:
    """A delivery to which pallets belong, and the wall time at which it was begun."""

    name: str
    customer: str
    shipped: float


Entry = Slab | Pallet | Job | Event | Move | Correction | Delivery | SlabImage


@dataclass(frozen=True)
class RestoredState:
    """Where the previous run left the line."""

    slabs: list[Slab] = field(default_factory=list)  # still on the line
    pallets: list[Pallet] = field(default_factory=list)  # still in their bays
    interrupted: bool = False
    job: Job | None = None
    new: bool = False  # nobody has said yet that the bays are empty
    unlabelled: tuple[str, ...] = ()  # the IDs of closed pallets whose labels are still due


class Record(Protocol):
    """What the controller needs of the production record."""

    def begin_run(self, now: float) -> tuple[str, RestoredState]:
        """A prefix for IDs that no other run has had, and where the last one left off."""

    def write(self, entries: list[Entry]) -> None:
        """Store all of the entries, or none and raise `RecordError`.

        A picture may follow a little later.
        """

    @property
    def warning(self) -> str:
        """Why it will run out of room, if it will soon."""

    def slab(self, slab_id: str) -> Slab | None:
        """The slab of this ID, with as much of it as is needed to move it."""

    def pallet(self, pallet_id: str) -> Pallet | None:
        """The pallet of this ID."""

    def slabs_on(self, pallet_id: str) -> list[Slab]:
        """The slabs on a pallet, from the bottom up."""

    def pallets_set_aside(self) -> list[Pallet]:
        """The open pallets that stand outside the bays, the oldest first."""

    def pallet_summary(self, pallet_id: str) -> PalletSummary:
        """What a pallet holds, for its label."""

    def job(self, job_id: str) -> Job | None:
        """The job of this ID."""

    def last_job(self, product_name: str, order: str | None = None) -> Job | None:
        """The latest job of a product whose model was loaded, or else the latest for this order."""

    def made_for(self, product_name: str, order: str) -> dict[str, tuple[int, float]]:
        """The pieces and square metres of each grade that lie on an order's pallets."""

    def last_event(self, kind: str) -> str:
        """The detail of the last event of this kind that was written, or ""."""

    def delivery(self, name: str) -> Delivery | None:
        """The delivery of this name."""

    def spelling(self, kind: Literal["order", "block", "delivery"], name: str) -> str:
        """A name in the capitals in which it is on record, or as it is if it is new."""

    def known_grades(self, slab_id: str) -> list[str]:
        """The grades that a person may give this slab."""

    def close(self) -> None:
        """Finish writing, and release the record."""


class Journal:
    """Collects changes and commits them to the record. What fails is kept and tried again."""

    def __init__(self, record: Record) -> None:
        self.problem = ""
        self.record = record
        self.commits = 0  # counts those that wrote anything
        self._unwritten: dict[int, Entry] = {}

    def add(self, *entries: Entry) -> None:
        """Queue entries for the next commit. A slab or pallet is written as it is at that time."""
        for entry in entries:
            self._unwritten[id(entry)] = entry

    def commit(self) -> bool:
        """Write everything that is queued, and return whether that succeeded."""
        if self._unwritten:
            try:
                self.record.write(list(self._unwritten.values()))
            except RecordError as error:
                self.problem = str(error)
                self._drop_old_pictures()
                return False
            self._unwritten.clear()
            self.commits += 1
        self.problem = ""
        return True

    def _drop_old_pictures(self) -> None:
        pictures = [key for key, entry in self._unwritten.items() if isinstance(entry, SlabImage)]
        for key in pictures[:-MOST_PICTURES]:
            del self._unwritten[key]
