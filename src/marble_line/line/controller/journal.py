"""What the conveyor has yet to write to the production record."""

from dataclasses import dataclass, field
from typing import Protocol

from marble_line.common.errors import RecordError
from marble_line.line.controller.pallets import Pallet
from marble_line.line.controller.slab import Slab
from marble_line.line.messages import SlabImage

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


Entry = Slab | Pallet | Event | SlabImage


@dataclass(frozen=True)
class RestoredState:
    """Where the previous run left the line."""

    slabs: list[Slab] = field(default_factory=list)  # still on the line
    pallets: list[Pallet] = field(default_factory=list)  # still in their bays
    interrupted: bool = False
    model: str = ""  # chosen by an operator in place of the one in the settings
    new: bool = False  # nobody has said yet that the bays are empty
    lineages: tuple[tuple[str, str], ...] = ()  # each known model's digest, with its lineage


class Record(Protocol):
    """What the controller needs of the production record."""

    def begin_run(self, now: float, model: str) -> tuple[str, RestoredState]:
        """A prefix for IDs that no other run has had, and where the last one left off."""

    def write(self, entries: list[Entry]) -> None:
        """Store all of the entries, or none and raise `RecordError`.

        A picture may follow a little later.
        """

    @property
    def warning(self) -> str:
        """Why it will run out of room, if it will soon."""

    def knows(self, slab_id: str) -> bool:
        """Whether a slab of this ID is on record."""

    def known_grades(self, slab_id: str) -> list[str]:
        """The grades that a person may give this slab."""

    def close(self) -> None:
        """Finish writing, and release the record."""


class Journal:
    """Collects changes and commits them to the record. What fails is kept and tried again."""

    def __init__(self, record: Record) -> None:
        self.problem = ""
        self._record = record
        self._unwritten: dict[int, Entry] = {}

    def add(self, *entries: Entry) -> None:
        """Queue entries for the next commit. A slab or pallet is written as it is at that time."""
        for entry in entries:
            self._unwritten[id(entry)] = entry

    def commit(self) -> bool:
        """Write everything that is queued, and return whether that succeeded."""
        if self._unwritten:
            try:
                self._record.write(list(self._unwritten.values()))
            except RecordError as error:
                self.problem = str(error)
                self._drop_old_pictures()
                return False
            self._unwritten.clear()
        self.problem = ""
        return True

    def _drop_old_pictures(self) -> None:
        pictures = [key for key, entry in self._unwritten.items() if isinstance(entry, SlabImage)]
        for key in pictures[:-MOST_PICTURES]:
            del self._unwritten[key]
