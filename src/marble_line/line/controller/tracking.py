"""Follows slabs by belt position, and notices when the photo-eyes disagree with that.

Any disagreement loses tracking for the whole belt. Working out which slab is which after a jam
or a hand on the belt would be a guess; clearing the belt costs only the slabs on it.
"""

from collections.abc import Callable, Iterable

from marble_line.line.jobs import Product
from marble_line.line.messages import BeltState, Edge
from marble_line.line.outlets import belt_eyes
from marble_line.line.settings import LineSettings
from marble_line.line.slab import Sighting, Slab


class TrackingLost(Exception):
    """The belt no longer holds what the tracker believes."""


class Tracker:
    """Keeps the list of slabs on the belt, each with its place and length from the photo-eyes."""

    def __init__(self, settings: LineSettings, new_slab: Callable[[float | None], Slab]) -> None:
        """`new_slab` registers a slab.

        For one that the first photo-eye missed, it is given the belt position at which the slab's
        front would have been there.
        """
        self.slabs: list[Slab] = []  # the foremost first
        self._settings = settings
        self._new_slab = new_slab
        self._confirming = settings.line.mode == "automatic"
        self._eyes = belt_eyes(settings)[: None if self._confirming else 1]
        self._lengths = (settings.slabs.shortest, settings.slabs.longest)
        self._next_eye = {place: eye for eye, place in enumerate(self._eyes[:-1], 1)}
        self._passing: dict[int, tuple[Slab, float]] = {}  # each eye's slab, and where it began
        self._cleared: dict[int, float] = {}  # where each eye last saw a slab end
        self._tolerance_per_metre = 0.0

    def restart(self) -> None:
        """Forget every slab, because the belt is now empty."""
        self.slabs.clear()
        self._passing.clear()
        self._cleared.clear()

    def allow(self, products: Iterable[Product]) -> None:
        """Take slabs of any length that one of these products has."""
        lengths = [size.length for product in products for size in product.slabs.formats]
        self._lengths = (min(lengths), max(lengths))

    def restore(self, slab: Slab) -> None:
        """Add a slab that was on the belt when the previous run ended."""
        self.slabs.append(slab)

    def remove(self, slab: Slab) -> None:
        """Stop following a slab that has left the belt, if it is still being followed."""
        if slab in self.slabs:
            self.slabs.remove(slab)

    def find(self, slab_id: str) -> Slab | None:
        """The slab on the belt that has this ID, if there is one."""
        return next((slab for slab in self.slabs if slab.slab_id == slab_id), None)

    def tolerance(self, travel: float) -> float:
        """How many metres a slab may be from its tracked place, after so many metres of travel."""
        return self._settings.tracking.tolerance + self._tolerance_per_metre * travel

    def follow(self, belt: BeltState) -> None:
        """Apply one reading of the photo-eyes.

        Raises `TrackingLost` if it contradicts the slabs.
        """
        self._tolerance_per_metre = 0.0 if belt.has_encoder else self._settings.tracking.drift
        eyes = range(len(self._eyes))
        for edge in belt.edges:
            if edge.eye in eyes:
                (self._begin if edge.leading else self._end)(edge)
        for eye in eyes:
            self._check_eye(eye, belt)
        if self._confirming:
            self._check_arrivals(belt.position)

    def _begin(self, edge: Edge) -> None:
        place = self._eyes[edge.eye]
        if place == self._settings.layout.end_eye and edge.eye:
            raise TrackingLost("a slab that no outlet took has reached the end of the belt")
        gap = edge.position - self._cleared.get(edge.eye, float("-inf"))
        if gap < self._settings.tracking.min_gap:
            raise TrackingLost(f"two slabs are too close together at photo-eye {edge.eye + 1}")
        origin = edge.position - place
        slab = self._expected(origin, edge.eye) if edge.eye else None
        if slab is None:
            if edge.eye > 1:
                raise TrackingLost(f"photo-eye {edge.eye + 1} saw a slab that is not tracked")
            slab = self._new_slab(origin + self._eyes[0] if edge.eye else None)
            self.slabs.append(slab)
        slab.origin, slab.reached = origin, place
        if edge.eye == 1:
            slab.sighting = Sighting.AT_SECOND_EYE
        self.slabs.sort(key=lambda each: each.origin)
        self._passing[edge.eye] = (slab, edge.position)

    def _expected(self, origin: float, eye: int) -> Slab | None:
        """The slab that should be reaching a later eye; None for one put on by hand."""
        before, here = self._eyes[eye - 1 : eye + 1]
        slab = next((each for each in self.slabs if each.reached == before), None)
        if slab is None:
            return None
        early = slab.origin - origin
        if abs(early) <= self.tolerance(here - before):
            return slab
        if early < self._lengths[0]:
            way = "early" if early > 0 else "late"
            raise TrackingLost(
                f"{slab.slab_id} reached photo-eye {eye + 1} {abs(early):.2f} m {way}"
            )
        return None

    def _end(self, edge: Edge) -> None:
        passing = self._passing.pop(edge.eye, None)
        if passing is None:
            return
        slab, began = passing
        length = edge.position - began
        slack = self.tolerance(length)
        if not self._lengths[0] - slack <= length <= self._lengths[1] + slack:
            raise TrackingLost(
                f"photo-eye {edge.eye + 1} saw something {length:.2f} m long, which is no format"
            )
        if slab.length and abs(length - slab.length) > slack:
            raise TrackingLost(
                f"{slab.slab_id} was {slab.length:.2f} m long, "
                f"and is {length:.2f} m at photo-eye {edge.eye + 1}"
            )
        slab.passed = self._eyes[edge.eye]
        if edge.eye < 2:
            slab.length = length
        if edge.eye == 1:
            slab.sighting = Sighting.CONFIRMED
        self._cleared[edge.eye] = edge.position

    def _check_eye(self, eye: int, belt: BeltState) -> None:
        passing = self._passing.get(eye)
        if passing is None:
            if belt.blocked[eye]:
                raise TrackingLost(f"photo-eye {eye + 1} is blocked by something unknown")
            return
        longest = self._lengths[1] + self._settings.tracking.debounce
        if belt.position - passing[1] > longest + self.tolerance(longest):
            raise TrackingLost(
                f"photo-eye {eye + 1} stays blocked: a jam, touching slabs or a stuck sensor"
            )

    def _check_arrivals(self, position: float) -> None:
        for slab in self.slabs:
            eye = self._next_eye.get(slab.reached)
            if eye and (late := position - slab.origin - self._eyes[eye]) > 0:
                slack = self.tolerance(self._eyes[eye] - slab.reached)
                if late > slack + self._settings.tracking.debounce:
                    raise TrackingLost(f"{slab.slab_id} did not reach photo-eye {eye + 1}")
