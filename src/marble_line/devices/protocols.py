"""What the stations need from each device. A driver is one class that follows one Protocol.

Every call returns within the driver's timeout or raises `DeviceError`. Constructors never touch
the device: a driver connects when first used, and again after a failure. Units are SI.
"""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from typing import Protocol

from marble_line.common.errors import MarbleLineError
from marble_line.vision.camera.lens import LensModel
from marble_line.vision.findings import Pixels


class DeviceError(MarbleLineError):
    """A device cannot do its job. The message names the cause and the fix."""


class Device(Protocol):
    """What every driver can do."""

    def check(self) -> None:
        """Raise `DeviceError` unless ready for work. Moves nothing; called about once a second."""

    def close(self) -> None:
        """Release the connection. A device that moves is stopped first."""


@dataclass(frozen=True)
class EyeChange:
    """A change of one photo-eye that the device caught between two readings."""

    eye: int  # 0 before the camera, 1 before the labeler, then the outlets' eyes
    blocked: bool
    position: float | None  # the encoder's, if the device latched it


@dataclass(frozen=True)
class Reading:
    """The state of all of the belt's sensors at one moment. Positions are in metres."""

    position: float | None  # belt travel from any zero, never wrapping; None without an encoder
    blocked: tuple[bool, ...]
    emergency_stop: bool
    changes: tuple[EyeChange, ...] = ()  # caught since the last reading, oldest first


class Sensors(Device, Protocol):
    """The photo-eyes, the encoder and the state of the emergency stop."""

    def read(self) -> Reading:
        """Read the sensors now."""


@dataclass(frozen=True)
class DriveStatus:
    """The belt's speed as the drive reports it, in m/s, and any trip."""

    speed: float
    trip: str = ""  # why the drive has stopped itself


class Drive(Device, Protocol):
    """The motor drive that runs the belt."""

    def run(self, speed: float) -> DriveStatus:
        """Set the belt's speed; zero stops it. The drive stops by itself if these calls cease."""

    def reset(self) -> None:
        """Clear a trip. Moves nothing."""


@dataclass(frozen=True)
class Frame:
    """One picture from the camera, of height x width x 3 `uint8`. `delay` is in seconds."""

    pixels: Pixels  # RGB; the belt runs along +x
    delay: float = 0.0  # from the trigger to the exposure; negative for an old frame
    metres_per_pixel: float = 0.0  # only from a camera that zooms
    lens: LensModel | None = None  # only from a camera that knows its own


class Camera(Device, Protocol):
    """The camera above the belt."""

    def capture(self) -> Frame:
        """Expose one frame now, or take the one that a hardware trigger has just exposed."""


def look(camera: Camera) -> Frame:
    """Expose a frame for which no slab gives a trigger.

    A driver that waits for a hardware trigger has a method `capture_now` for this.
    """
    return getattr(camera, "capture_now" if hasattr(type(camera), "capture_now") else "capture")()


@dataclass(frozen=True)
class Label:
    """What is printed on one label."""

    barcode: str  # printable ASCII, for Code 128
    lines: tuple[str, ...]  # for people, in any script


class Printer(Device, Protocol):
    """A print-and-apply labeler."""

    def apply(self, label: Label) -> None:
        """Print a label and stick it on whatever is under the printer now."""

    def reset(self) -> None:
        """Cancel every label still queued, which would land on the wrong slab."""


class Scanner(Device, Protocol):
    """The barcode reader after the labeler."""

    def read(self) -> tuple[str, ...]:
        """Every different barcode in view now, and none from before this call."""


@dataclass(frozen=True)
class Spot:
    """The centre of a slab's face: x along the belt from its start, y left, z above the floor."""

    x: float = 0.0
    y: float = 0.0
    z: float = 0.0
    yaw: float = 0.0  # of the slab's length, from x


@dataclass(frozen=True)
class Obstacle:
    """Something that stands on the floor, square to the line: its centre, its size and its top."""

    x: float
    y: float
    length: float  # along x
    width: float
    top: float


@dataclass(frozen=True)
class Placement:
    """One job for a robot: the slab's size in metres and mass in kilograms, and its two poses."""

    slab_id: str = ""
    length: float = 0.0
    width: float = 0.0
    thickness: float = 0.0
    mass: float = 0.0
    pick: Spot = Spot()
    place: Spot = Spot()
    obstacles: tuple[Obstacle, ...] = ()  # the belt with its slabs, and the stack in each bay
    belt_speed: float = 0.0  # at which the slab moves on from `pick`, from the call of `start`
    pick_from: float = 0.0  # the x between which a moving slab may be gripped
    pick_to: float = 0.0


class Progress(IntEnum):
    """How far a placement has come. The last four end it."""

    UNKNOWN = 0
    PICKING = 1
    CARRYING = 2  # the slab and the gripper are clear of the belt
    PLACED = 3
    REFUSED = 4  # the slab was not touched
    NO_GRIP = 5  # nothing was lifted
    FAILED = 6  # dropped, aborted or cancelled: only a person can tell where the slab is

    @property
    def final(self) -> bool:
        """Whether the placement has ended."""
        return self >= Progress.PLACED


@dataclass(frozen=True)
class RobotStatus:
    """How far a placement has come, and why it failed if it did."""

    progress: Progress
    reason: str = ""
    tool: Spot | None = None  # where the gripper is, if the robot says


class Robot(Device, Protocol):
    """A palletizer. `check` is called only between placements, and fails while a slab is held."""

    def start(self, placement: Placement) -> None:
        """Begin a placement and return at once."""

    def poll(self) -> RobotStatus:
        """Carry on with the placement; called about ten times a second until it ends."""

    def cancel(self) -> None:
        """Stop moving, and keep hold of the slab."""

    def reset(self) -> None:
        """Get ready again after a failure. Only ever follows an operator's command."""


class BeltFollowingRobot(Robot, Protocol):
    """A robot that can be given a placement with a `belt_speed`."""

    def park(self, placement: Placement) -> None:
        """Begin to go and wait above the placement's pick. `poll` then ends with `PLACED`."""


class Gates(Device, Protocol):
    """The gates along the belt, and the sensors that say when their lanes are full."""

    def switch(self, opened: tuple[bool, ...]) -> None:
        """Tell each gate to be open or shut, and return without waiting for it."""

    def full(self) -> tuple[bool, ...]:
        """Whether each lane has room for no more than the slabs that are entering it."""


class Plc(Device, Protocol):
    """A link to a PLC, over which each side keeps a block of 16-bit words up to date."""

    refused: int  # counts the requests that were malformed, out of range or not allowed
    on_change: Callable[[], None]  # is called, on any thread, when the PLC's words change

    def read(self) -> tuple[int, ...]:
        """The words that the PLC wrote last."""

    def write(self, words: tuple[int, ...]) -> None:
        """Set the words that the PLC reads."""
