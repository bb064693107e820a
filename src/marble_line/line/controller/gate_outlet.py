"""A gate as an outlet: which slabs its lane takes, when it fires, and what the lane's eye sees."""

from marble_line.line.controller.machine.belt import BeltMotion
from marble_line.line.controller.outlet import Outlet, SlabOwner
from marble_line.line.controller.pallets import NO_BAY, BayGroup, Pallet, job_mismatch, mismatch
from marble_line.line.layout import gate_notice
from marble_line.line.messages import BeltState, Command, Task
from marble_line.line.outlet_settings import GateSettings
from marble_line.line.outlets import GATES, belt_eyes
from marble_line.line.settings import REVIEW
from marble_line.line.slab import ON_THE_BELT, Slab, Slot, Stage

#: A gate stops itself when it has missed so many slabs in a row.
MISSES_IN_A_ROW = 3


class GateOutlet(Outlet):
    """Keeps room in its lane for slabs on their way, and counts each that the lane's eye sees."""

    def __init__(self, line: SlabOwner, settings: GateSettings, number: int) -> None:
        self.is_for_review = settings.destination == REVIEW
        bays = (settings.bay, ()) if self.is_for_review else (NO_BAY, (settings.bay,))
        super().__init__(line, f"gate {number}", settings.at, BayGroup(*bays))
        self.settings = settings
        self.reserved: list[Slab] = []  # until they count
        self.lane_is_full = False
        self._number = number
        self._eye = len(belt_eyes(line.settings)) + number - 1
        self._misses = 0

    @property
    def slabs(self) -> list[Slab]:
        return [slab for slab in self.reserved if slab.stage not in ON_THE_BELT]

    @property
    def state(self) -> str:
        if self.fault or self.pause_asked:
            return "stopped" if self.fault else "finishing" if self.slabs else "paused"
        return "lane full" if self.lane_is_full else "busy" if self.slabs else "ready"

    @property
    def pallet(self) -> Pallet | None:
        """The pallet at the end of its lane, once one has been begun."""
        return self._line.pallet_bays.bays.get(self.settings.bay)

    @property
    def is_open_to_slabs(self) -> bool:
        """Whether it is neither stopped, paused nor backed up."""
        return not (self.fault or self.pause_asked or self.lane_is_full)

    def opens_at(self, slab: Slab) -> float:
        """The belt position from which it must be open for a slab."""
        if self.settings.kind == "pusher":
            return slab.centred_at(self.place)
        return slab.origin + self.place - self._line.settings.tracking.tolerance

    def stop_for(self, slab: Slab) -> float:
        """The belt position at which a slab has to wait while it cannot be taken."""
        return self.opens_at(slab) - gate_notice(self.settings, self._line.settings.belt.speed)

    def can_reach(self, slab: Slab, belt: BeltMotion) -> bool:
        """Whether there is still time to open for a slab."""
        return belt.position + belt.speed * self.settings.delay < self.opens_at(slab)

    def is_meant_for(self, destination: str) -> bool:
        """Whether the settings let its lane take slabs of this destination."""
        only = self.settings.destination.casefold()
        return only == destination.casefold() or not (only or destination == REVIEW)

    def has_room(self, slab: Slab) -> bool:
        """Whether its pallet suits a slab, and has room beyond the slabs that are on their way."""
        pallet = self.pallet
        if pallet is None or pallet.destination != slab.destination or mismatch(pallet, slab):
            return False
        return pallet.count + len(self.reserved) < self._line.pallet_bays.capacity(pallet)

    def reserve(self, slab: Slab) -> None:
        """Keep room for a slab. If no pallet is begun, the empty one is given to slabs like it."""
        line = self._line
        if self.pallet is None and (
            new := line.pallet_bays.open_pallet(slab, self.bays, line.clock.wall)
        ):
            line.journal.add(new)
        self.reserved.append(slab)

    def release_reservations(self, behind: Slab | None = None) -> None:
        """Give up the room kept for slabs that it has not been told to take.

        With `behind`, it is given up only for those that come after that slab.
        """
        self.reserved = [
            slab
            for slab in self.reserved
            if slab.stage not in ON_THE_BELT or (behind and slab.origin < behind.origin)
        ]

    def is_due_for_swap(self, coming: Slab | None) -> bool:
        """Whether its pallet takes no more: it is full, or of another job than the newest slab."""
        if (pallet := self.pallet) is None or self.reserved:
            return False
        ended = bool(coming and coming.grade and job_mismatch(pallet, coming))
        return ended or self._line.pallet_bays.fill(pallet) >= 1

    def note_full(self, full: bool) -> None:
        """Take the reading of its lane's full sensor."""
        self.lane_is_full = full

    def clear_fault(self) -> None:
        super().clear_fault()
        self._misses = 0

    def step(self, belt: BeltMotion) -> None:
        notice = gate_notice(self.settings, belt.speed)
        for slab in sorted(self.reserved, key=lambda each: each.origin):
            if slab.stage is Stage.DELIVERED:
                if self._identify(slab):
                    self._count(slab)
            elif slab.stage is Stage.DIVERTING or self._line.tracking_lost:
                continue
            elif not self.is_open_to_slabs or slab.destination != self._destination:
                self.reserved.remove(slab)
            elif belt.position + notice >= self.opens_at(slab) and not belt.at_rest:
                self._fire(slab)

    @property
    def _destination(self) -> str:
        return self.pallet.destination if self.pallet else ""

    def _fire(self, slab: Slab) -> None:
        """Nothing is put on record first: after a crash, each lane is cut back to its record."""
        line, pallet = self._line, self.pallet
        if pallet is None or mismatch(pallet, slab):
            self.reserved.remove(slab)
        elif line.is_held_back(slab) and not self.is_for_review:
            self.reserved.remove(slab)
            line.send_to_review(slab, "it may be of another product")
        else:
            slab.move_to(Stage.DIVERTING)
            slab.outlet = self.name
            span = (self.opens_at(slab), slab.origin + self.place + slab.length)
            command = Command(GATES, Task.DIVERT, "", "", slab.slab_id, *span, (str(self._number),))
            line.stations.send_command(command, lambda _: None)  # the lane's eye has the last word

    def _count(self, slab: Slab) -> None:
        pallet = self.pallet
        assert pallet
        self.reserved.remove(slab)
        slab.slot = Slot(pallet.pallet_id, pallet.bay, pallet.count + 1, None)
        self._confirm(slab)

    def read_eye(self, belt: BeltState) -> None:
        """Take a reading of the photo-eyes, and see which slabs have entered the lane."""
        for edge in belt.edges:
            if edge.eye == self._eye and edge.leading:
                self._note_entering(edge.position)
        heard_up_to = belt.position - self._line.settings.tracking.debounce
        for slab in self.reserved[:]:
            if slab.stage is Stage.DIVERTING and heard_up_to > self._window(slab)[1]:
                self._note_missed(slab)

    def _window(self, slab: Slab) -> tuple[float, float]:
        """The belt positions between which nothing but this slab can be entering the lane."""
        tracking, front = self._line.settings.tracking, slab.origin + self.place
        return (
            front - tracking.tolerance,
            front + slab.length + tracking.min_gap - tracking.tolerance,
        )

    def _note_entering(self, position: float) -> None:
        for slab in self.slabs:
            first, last = self._window(slab)
            if first <= position < last and slab.stage is Stage.DIVERTING:
                slab.move_to(Stage.DELIVERED)
                self._line.tracker.remove(slab)
                self._misses = 0
                return
        self._line.lose_tracking(f"the lane of {self.name} took a slab that was not meant for it")

    def _note_missed(self, slab: Slab) -> None:
        self.reserved.remove(slab)
        self._line.stations.cancel_slab_commands(slab.slab_id)
        slab.move_to(Stage.LABELLED)
        slab.outlet = ""
        self._line.send_to_review(slab, f"{self.name} did not take it")
        self._misses += 1
        if self._misses >= MISSES_IN_A_ROW:
            self._stop_for(f"it missed {self._misses} slabs in a row")

    def tracking_was_lost(self) -> None:
        """Slabs that do not count yet have to come out of the lane, with those on the belt."""
        for slab in self.reserved:
            if slab.stage is Stage.DELIVERED:
                self._line.tracker.restore(slab)
        self.reserved = []
