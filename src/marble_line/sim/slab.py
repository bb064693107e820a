"""A slab as it really is. No station ever sees one of these."""

from collections.abc import Callable
from dataclasses import dataclass, field

from marble_line.line.messages import SlabGrade
from marble_line.sim.scenario import Fault
from marble_line.vision.findings import Pixels


@dataclass(frozen=True)
class InForce:
    fault: Fault
    since: float


@dataclass(frozen=True)
class RealFrame:
    """A whole frame from a real camera, and how the slab lies in it."""

    pixels: Callable[[], Pixels]
    y: float
    skew: float


@dataclass(eq=False)
class SimSlab:
    number: int
    source: str
    truth: str  # the grade that its photo was given, or that it was made to have
    length: float
    width: float
    face: Callable[[], Pixels]
    metres_per_pixel: float  # at which a camera would see all of its detail
    frame: RealFrame | None = None  # which the camera gives in place of a drawn one
    front: float = 0.0  # from the start of the belt
    y: float = 0.0
    skew: float = 0.0
    in_hand: bool = False  # being carried beside the belt, to be put on further along
    entered: bool = False  # it has reached the first photo-eye
    seen: bool = False  # by either photo-eye
    awaiting: list[Fault] = field(default_factory=list)
    faults: dict[str, InForce] = field(default_factory=dict)
    labels: list[tuple[float, Pixels]] = field(default_factory=list)  # and how far from its front
    verdict: SlabGrade | None = None  # what the classifier made of its own picture
    picked_as: str = ""
    lies: tuple[float, float] = (0.0, 0.0)  # x and y, once on a pallet

    @property
    def back(self) -> float:
        return self.front - self.length

    @property
    def centre(self) -> float:
        return self.front - self.length / 2

    def covers(self, x: float, margin: float = 0.0) -> bool:
        return not self.in_hand and self.front - self.length + margin <= x <= self.front - margin
