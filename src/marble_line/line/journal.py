"""What the conveyor has yet to write to the production record."""

from dataclasses import dataclass, field
from typing import Protocol

from marble_line.errors import RecordError
from marble_line.line.messages import SlabImage
from marble_line.line.pallets import Pallet
from marble_line.line.slab import Slab

#: Unwritten pictures that are kept. In shadow mode slabs keep coming while the disk is full.
MOST_PICTURES = 32


@dataclass(frozen=True)
class Event:
    stamp: float
    kind: str
    subject: str = ""
    detail: str = ""
    operator: str = ""


Entry = Slab | Pallet | Event | SlabImage


@dataclass(frozen=True)
class Past:
    """Where the previous run left the line."""

    slabs: list[Slab] = field(default_factory=list)  # still on the line
    pallets: list[Pallet] = field(default_factory=list)  # still in their bays
    interrupted: bool = False
    model: str = ""  # chosen by an operator in place of the one in the settings
    new: bool = False  # nobody has said yet that the bays are empty


class Record(Protocol):
    def begin_run(self, now: float, model: str) -> tuple[str, Past]:
        """A prefix for IDs that no other run has had, and where the last one left off."""

    def write(self, entries: list[Entry]) -> None:
        """Make all of them durable, or none and raise `RecordError`."""

    @property
    def warning(self) -> str:
        """Why it will run out of room, if it will soon."""

    def knows(self, slab_id: str) -> bool: ...

    def close(self) -> None: ...


class Journal:
    """Keeps what could not be written, and tries again."""

    def __init__(self, record: Record) -> None:
        self.problem = ""
        self._record = record
        self._unwritten: dict[int, Entry] = {}

    def note(self, *entries: Entry) -> None:
        for entry in entries:
            self._unwritten[id(entry)] = entry

    def commit(self) -> bool:
        """Whether everything noted is now durable."""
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
