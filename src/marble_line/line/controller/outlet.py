"""What robots and gates have in common, as places where a slab can leave the belt.

An outlet takes whatever lies where a slab is tracked. A slab can fall behind but never overtake, so
only a slab that was ahead could lie there in its stead. Its identity is therefore certain once
every slab that was ahead of it has been seen beyond the outlet, and only then does it count.
"""

from abc import ABC, abstractmethod
from typing import Protocol

from marble_line.line.controller.journal import Event, Journal
from marble_line.line.controller.machine.belt import BeltMotion
from marble_line.line.controller.machine.station_client import StationClient
from marble_line.line.controller.pallets import BayGroup, PalletBays
from marble_line.line.controller.tracking import Tracker
from marble_line.line.settings import LineSettings
from marble_line.line.slab import Slab
from marble_line.line.timing import LineClock

#: A slab this near to its stop has arrived, and one this far beyond it is out of reach (metres).
ARRIVED = 0.025
OUT_OF_REACH = 0.15


class SlabOwner(Protocol):
    """What an outlet needs of the sequencer."""

    settings: LineSettings
    clock: LineClock
    tracker: Tracker
    pallet_bays: PalletBays
    stations: StationClient
    journal: Journal
    tracking_lost: str
    unaccounted: dict[Slab, str]

    def is_ready(self, slab: Slab) -> bool:
        """Whether a slab has been through every station, and waits only for an outlet."""

    def is_held_back(self, slab: Slab) -> bool:
        """Whether a slab may be of another product, so that no grade's outlet may take it yet."""

    def next_thickness(self) -> float:
        """The greatest thickness of the slabs that are on the belt, or that may come next."""

    def send_to_review(self, slab: Slab, reason: str) -> None:
        """Change a slab's destination to review."""

    def lose_tracking(self, reason: str) -> None:
        """Give up on the slabs that are on the belt."""

    def lose_slab(self, slab: Slab, reason: str) -> None:
        """Note that only a person can tell where a slab is."""

    def confirm_placed(self, slab: Slab) -> None:
        """Record that a slab lies in its slot."""


class Outlet(ABC):
    """Takes slabs off the belt into its bays. It can be paused, and stops itself on a fault."""

    def __init__(self, line: SlabOwner, name: str, place: float, bays: BayGroup) -> None:
        """`place` is the last place along the belt at which it can take a slab, in metres."""
        self.name, self.place, self.bays = name, place, bays
        self.fault = ""  # until the operator resumes it
        self.pause_asked = False
        self.finished = 0  # slabs that left by it in this run
        self._line = line

    @property
    @abstractmethod
    def slabs(self) -> list[Slab]:
        """The slabs that it has been told to take, and that do not count yet."""

    @property
    @abstractmethod
    def state(self) -> str:
        """What it is doing, in the words of `OutletState`."""

    @property
    def problem(self) -> str:
        """Why it cannot work, or ""."""
        return self.fault

    @abstractmethod
    def step(self, belt: BeltMotion) -> None:
        """Do what is due at this step of the controller."""

    @abstractmethod
    def tracking_was_lost(self) -> None:
        """Give up on the slabs whose identity is not certain."""

    def pause(self) -> None:
        """Take no more slabs than it must, until it is resumed."""
        self.pause_asked = True

    def resume(self) -> None:
        """Go back to work after a pause or a fault."""
        self.pause_asked = False
        self.clear_fault()

    def clear_fault(self) -> None:
        """Let it try again."""
        self.fault = ""

    def _stop_for(self, fault: str) -> None:
        if not self.fault:
            self.fault = fault
            self._line.journal.add(Event(self._line.clock.wall, "outlet", self.name, fault))

    def _unseen_ahead_of(self, slab: Slab) -> list[Slab]:
        """The slabs on the belt that could still be lying where this one was taken from."""
        return [
            other
            for other in self._line.tracker.slabs
            if other.origin < slab.origin and other.passed <= self.place
        ]

    def _identify(self, slab: Slab) -> bool:
        """Whether no other slab can be the one that is taken for this one."""
        if not (slab.identified or self._line.tracking_lost):
            slab.identified = not self._unseen_ahead_of(slab)
        return slab.identified

    def _confirm(self, slab: Slab) -> None:
        self._line.confirm_placed(slab)
        self.finished += 1
