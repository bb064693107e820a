"""What the stations say to each other. Each class mirrors the interface of its name in `msg/`."""

from dataclasses import dataclass, field
from enum import IntEnum

from marble_line.devices.protocols import Placement, Progress, Spot
from marble_line.vision.findings import Chip, Crack, Pixels, Size

#: The name under which the bag recorder reports its status, as if it were a station.
RECORDER = "recorder"
DESK_PRINTER = "desk_printer"


@dataclass(frozen=True)
class Edge:
    """The front or the back of a slab passing a photo-eye, at a belt position in metres."""

    eye: int
    leading: bool
    position: float


@dataclass(frozen=True)
class BeltState:
    """One reading of the belt: its travel in metres, its speed in m/s, and the photo-eyes."""

    stamp: float
    epoch: str  # positions compare only within one epoch
    sequence: int
    position: float
    speed: float
    has_encoder: bool
    blocked: tuple[bool, ...]
    emergency_stop: bool
    edges: tuple[Edge, ...] = ()

    def position_at(self, now: float) -> float:
        """The belt's position at a later time, if it keeps its speed."""
        return self.position + self.speed * max(0.0, now - self.stamp)


@dataclass(frozen=True)
class DriveState:
    """The speed that the drive was told to run at, and the speed that it reports, in m/s."""

    stamp: float
    commanded: float
    speed: float


@dataclass(frozen=True)
class StationStatus:
    """A station's heartbeat, which says whether it is ready."""

    stamp: float
    station: str
    boot: str  # changes when the station restarts
    problem: str = ""  # why it is not ready
    warning: str = ""
    model_digest: str = ""
    model_lineage: str = ""  # shared by the models that descend from one another
    job_id: str = ""  # for which that model was loaded; empty for the one in the settings


class Task(IntEnum):
    """What a `Command` asks for."""

    UNKNOWN = 0
    CAPTURE = 1
    LABEL = 2
    SCAN = 3
    PLACE = 4
    CANCEL = 5
    RESET = 6
    LOAD_MODEL = 7
    PRINT = 8  # a label on the desk printer
    RECOGNISE = 9  # whether another model knows the stone of some recent slabs
    DIVERT = 10  # into a gate's lane
    PARK = 11  # a robot that follows the belt comes back from a stack, to wait above it


@dataclass(frozen=True)
class Command:
    """A numbered request from the conveyor to one station."""

    station: str
    task: Task
    number: str = ""
    boot: str = ""  # of the station: one that has restarted ignores its predecessor's commands
    slab_id: str = ""
    earliest: float = 0.0  # belt positions between which to act; a pick's place is at this one
    latest: float = 0.0
    text: tuple[str, ...] = ()  # a barcode and its label's lines, a model's path and IDs, or a gate
    placement: Placement = Placement()  # a capture has only the slab's thickness


@dataclass(frozen=True)
class CommandResult:
    """A station's answer to the command of that number. An empty `problem` means success."""

    number: str
    problem: str = ""
    barcodes: tuple[str, ...] = ()
    progress: Progress = Progress.UNKNOWN


@dataclass(frozen=True)
class GripperState:
    """Where the robot's gripper is, for the viewers."""

    stamp: float
    tool: Spot
    slab_id: str  # of the slab that it carries
    robot: int = 1


@dataclass(frozen=True)
class GateState:
    """Which gates are told to be open, and which of their lanes are full."""

    stamp: float
    open: tuple[bool, ...]
    full: tuple[bool, ...]


@dataclass(frozen=True)
class PlcRequest:
    """The words of a PLC that leads the line, as `devices/fieldbus/maps.py` describes them."""

    stamp: float
    trigger: int = 0
    trigger_slab: int = 0
    result_ack: int = 0
    exit: int = 0
    exit_slab: int = 0
    exit_lane: int = 0
    oldest: int = 0
    job: int = 0
    job_product: int = 0
    job_order: str = ""
    job_block: str = ""
    refused: int = 0  # counts what the server has refused


@dataclass(frozen=True)
class PlcReply:
    """Our words for that PLC, which are described there too."""

    stamp: float
    ready: bool = False
    seen: int = 0
    exposed: int = 0
    result: int = 0
    result_slab: int = 0
    result_lane: int = 0
    result_id: str = ""
    result_grade: str = ""
    exit_ack: int = 0
    job_ack: int = 0
    job_refused: bool = False
    product: int = 0


@dataclass(frozen=True)
class SlabImage:
    """A slab's straightened face, as height x width x 3 `uint8` RGB, and how it lay on the belt.

    `lateral` is in metres to the left of the belt's centre, and `skew` is in radians.
    """

    stamp: float
    slab_id: str
    belt_position: float
    image: Pixels
    metres_per_pixel: float = 0.0
    calibration: str = ""
    size: Size = Size()
    chips: tuple[Chip, ...] = ()
    lateral: float = 0.0
    skew: float = 0.0


class Status(IntEnum):
    """Whether a slab could be graded, and if not, why."""

    UNKNOWN = 0
    GRADED = 1
    UNSURE = 2
    UNKNOWN_STONE = 3
    BAD_IMAGE = 4


@dataclass(frozen=True)
class SlabGrade:
    """What the classifier made of one slab: its grade, the score of each grade, and its defects."""

    stamp: float  # of the image that was graded
    slab_id: str
    status: Status
    grade: str = ""
    confidence: float = 0.0
    grades: tuple[str, ...] = ()
    scores: tuple[float, ...] = ()
    model_digest: str = ""
    reason: str = ""
    lab: tuple[float, ...] = ()
    size: Size = Size()
    chips: tuple[Chip, ...] = ()
    cracks: tuple[Crack, ...] = ()
    signature: tuple[float, ...] = ()
    grading_time: float = 0.0


@dataclass(frozen=True)
class ModelFile:
    """The content of the model file that the classifier grades with."""

    digest: str
    content: bytes


class State(IntEnum):
    """The machine's PackML state, with the standard's numbers."""

    UNKNOWN = 0
    CLEARING = 1
    STOPPED = 2
    STARTING = 3
    IDLE = 4
    SUSPENDED = 5
    EXECUTE = 6
    STOPPING = 7
    ABORTING = 8
    ABORTED = 9
    HOLDING = 10
    HELD = 11
    UNHOLDING = 12
    SUSPENDING = 13
    UNSUSPENDING = 14
    RESETTING = 15
    COMPLETING = 16
    COMPLETE = 17


class Severity(IntEnum):
    """What an alarm does to the line."""

    UNKNOWN = 0
    WARNING = 1
    HOLD = 2
    ABORT = 3


@dataclass(frozen=True)
class Alarm:
    """Something that is wrong, where it is, and what the operator should do about it."""

    code: int
    name: str
    severity: Severity
    place: str
    text: str
    remedy: str
    active: bool = True  # False once the cause has gone; it is listed until the line restarts


@dataclass(frozen=True)
class Question:
    """Something that the line waits to be told, with the `Request` that answers it."""

    action: str
    subject: str
    text: str
    choices: tuple[str, ...] = ()  # none when the answer is a number
    expected: int = 0  # slabs believed on the belt, or in `bay` if the slab in question arrived
    bay: int = 0


@dataclass(frozen=True)
class TrackedSlab:
    """A slab on the belt, as the screens show it. Lengths are metres."""

    slab_id: str
    front: float  # from the start of the belt
    length: float
    width: float
    grade: str
    destination: str
    reason: str
    product: str = ""
    thickness: float = 0.0


@dataclass(frozen=True)
class PalletState:
    """A pallet in its bay, as the screens show it. `in_flight` counts slabs on their way to it."""

    pallet_id: str
    bay: int
    destination: str
    slab_length: float
    slab_width: float
    count: int
    in_flight: int
    capacity: int
    mass: float
    product: str = ""
    order: str = ""
    block: str = ""
    slab_thickness: float = 0.0


@dataclass(frozen=True)
class OutletState:
    """A robot or a gate, as the screens show it."""

    name: str  # such as `robot 2` or `gate 5`
    place: float  # from the start of the belt, in metres
    state: str  # `ready`, `busy`, `lane full`, `finishing`, `paused` or `stopped`
    problem: str  # why it is stopped
    slab_id: str  # of the slab that it has been told to take
    finished: int  # slabs that left by it since the conveyor node started


@dataclass(frozen=True)
class OrderLine:
    """How much of one grade an order asks for and has. With no `grade`, every grade counts."""

    grade: str
    unit: str  # `pieces` or `m2`
    ordered: float
    made: float

    @property
    def met(self) -> bool:
        """Whether enough has been made."""
        return self.made >= self.ordered - 1e-6


@dataclass(frozen=True)
class JobState:
    """The job that the next slab will belong to, as the screens show it."""

    job_id: str = ""
    product: str = ""
    stone: str = ""
    order: str = ""
    block: str = ""
    first_slab: str = ""  # the ID of the slab with which it began
    earlier_slabs: int = 0  # slabs of earlier jobs that are still on the line
    progress: tuple[OrderLine, ...] = ()
    suspected: tuple[str, ...] = ()  # other products that the last slabs look like


@dataclass(frozen=True)
class LineState:
    """The conveyor's report on the whole line."""

    stamp: float
    state: State
    belt_position: float
    speed_setting: float
    model_digest: str
    model_path: str
    alarms: tuple[Alarm, ...]
    questions: tuple[Question, ...]
    slabs: tuple[TrackedSlab, ...]  # on the belt, the foremost first
    in_gripper: str  # of the first robot that carries one
    pallets: tuple[PalletState, ...]
    finished: int  # slabs put on any pallet since the conveyor node started
    throughput: float  # slabs a second, over the last few
    simulated: tuple[str, ...] = ()  # the devices that are not real
    job: JobState = JobState()
    outlets: tuple[OutletState, ...] = ()
    refused: int = 0  # requests and values from a PLC that were refused in this run


@dataclass(frozen=True)
class Request:
    """An operator's command or answer. `msg/srv/Operate.srv` lists the actions."""

    action: str
    subject: str = ""
    value: str = ""
    who: str = ""
    order: str = ""
    block: str = ""
    items: tuple[str, ...] = ()  # an order's quantities, or a delivery's pallets


@dataclass(frozen=True)
class Reply:
    """Whether a `Request` was carried out, and if not, why."""

    success: bool
    message: str = ""
    subject: str = ""  # the job that has begun, or the pallet that a slab belongs on
    spot: Spot = field(default_factory=Spot)  # where on that pallet, from the centre of its deck


Message = (
    BeltState
    | DriveState
    | StationStatus
    | Command
    | CommandResult
    | GripperState
    | GateState
    | PlcRequest
    | PlcReply
    | SlabImage
    | SlabGrade
    | ModelFile
    | LineState
)
