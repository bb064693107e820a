"""A scenario: what goes wrong during a simulated shift, and what the operator does about it."""

from pathlib import Path
from typing import Any, Literal, get_args

from pydantic import field_validator, model_validator

from marble_line.common import schema
from marble_line.common.errors import UsageError
from marble_line.common.files import CONFIG
from marble_line.common.schema import Schema, setting, suggest
from marble_line.line.controller.machine.alarms import AlarmType
from marble_line.line.outlets import belt_eyes
from marble_line.line.settings import LineSettings
from marble_line.sim.rendering.grounds import Ground

#: Faults that befall one slab.
SLAB_FAULTS = (
    *("sensor_bounce", "missed_edge", "touching", "overlapping"),
    *("added_by_hand", "removed_by_hand", "jam", "slipping_slab", "turned_slab"),
    *("lost_frame", "stale_frame", "black_frame", "partial_frame", "chipped", "cracked"),
    *("flaked", "broken"),
    *("label_not_stuck", "no_read", "wrong_read", "dropped_slab", "robot_death"),
)

#: Faults of the gate that `outlet` numbers, or of its lane.
GATE_FAULTS = ("gate_stuck_open", "gate_stuck_shut", "late_gate", "full_lane")

#: Faults of a PLC that leads the line, and of the link to it.
PLC_FAULTS = ("lost_link", "slow_link", "plc_restart")

#: Faults that last for a time, or until the operator repairs them.
LASTING_FAULTS = (
    *("stuck_sensor", "belt_slip", "drive_trip", "emergency_stop", "out_of_labels", "full_disk"),
    *("late_grade", "lost_grade", "duplicate_grade", "reordered_grade"),
    *("ageing_lamp", "dirty_lens", "node_death", "power_cut"),
    *GATE_FAULTS,
    *PLC_FAULTS,
)

#: What the operator does unprompted.
OPERATOR_ACTIONS = ("speed_change", "stop", "wrong_answer", "clock_step")

KINDS = (*SLAB_FAULTS, *LASTING_FAULTS, *OPERATOR_ACTIONS)

Node = Literal[
    "presence_sensor",
    "conveyor",
    "camera",
    "classifier",
    "labeler",
    "scanner",
    "palletizer",
    "gates",
    "plc",
]
NODES: tuple[Node, ...] = get_args(Node)
Answer = Literal[
    "repair",
    "belt_cleared",
    "slab_found",
    "pallet_swapped",
    "bays_empty",
    "job",
    "outlet_resume",
    "restart",
]
Stone = Literal["cream", "grey"]


def _known_kind(kind: str) -> str:
    if kind not in KINDS:
        raise ValueError(f"no fault is called '{kind}'; {suggest(kind, KINDS)}")
    return kind


class Fault(Schema):
    """One thing that goes wrong, and when."""

    kind: str = setting(..., "What goes wrong")
    slab: int = setting(..., "It strikes when this slab, counted from 1...", ge=1)
    at: float = setting(0.0, "...has its front this far along the belt", "m", ge=0)
    duration: float = setting(0.0, "How long it lasts; 0 is until it is repaired", "s", ge=0)
    amount: float = setting(
        1.0,
        "Share of the travel that slips, of the slab that is missed or lies on the one ahead, "
        "or of the light that is lost; the new speed in m/s; or a gate's lateness in seconds",
        gt=0,
        le=2,
    )
    eye: int = setting(1, "Which photo-eye on the belt", ge=1)
    outlet: int = setting(1, "Which gate, or which robot's node", ge=1)
    seconds: float = setting(-3600.0, "By how much the wall clock is set", "s", ge=-1e9, le=1e9)
    node: Node = setting("conveyor", "Which node dies")

    _kind = field_validator("kind")(_known_kind)

    @model_validator(mode="after")
    def _comes_back(self) -> "Fault":
        if (
            self.kind in ("node_death", "power_cut", "robot_death", *PLC_FAULTS)
            and not self.duration
        ):
            raise ValueError(f"{self.kind} needs a duration")
        if self.amount > 1 and self.kind not in ("speed_change", "late_gate"):
            raise ValueError(f"the amount of {self.kind} is a share, so it must be 1 or less")
        return self


class OperatorScript(Schema):
    """How quickly the simulated operator comes, and what they do about each alarm."""

    reaction: float = setting(3.0, "Time taken to come to a line that has stopped", "s", ge=0)
    answers: dict[str, tuple[Answer, ...]] = setting(
        {name: get_args(Answer) for name in AlarmType.__members__},
        "What the operator does for each alarm. An alarm left out ends the run as a failure",
    )

    sets_aside: bool = setting(False, "Whether a part-filled pallet that must go is kept open")
    reviews: bool = setting(
        False, "Whether an inspector reviews and moves slabs, and puts pallets back"
    )

    @field_validator("answers")
    @classmethod
    def _of_real_alarms(cls, answers: dict[str, Any]) -> dict[str, Any]:
        for name in answers:
            if name not in AlarmType.__members__:
                fix = suggest(name, AlarmType.__members__)
                raise ValueError(f"no alarm is called '{name}'; {fix}")
        return answers


class ScenarioProduct(Schema):
    """A product, as in a product's file. The simulation teaches a model for its stone."""

    stone: Stone = setting("cream", "Which of the two synthetic stones it is")
    mix_blocks: bool = setting(False, "Whether one pallet may hold slabs of several blocks")
    slabs: dict[str, Any] = setting({}, "Changes to the line's `slabs`")
    inspection: dict[str, Any] = setting({}, "Changes to the line's `inspection`")
    routing: tuple[dict[str, Any], ...] = setting((), "Its routing rules")


class ScenarioJob(Schema):
    """What the factory feeds from one slab on."""

    slab: int = setting(..., "The number of its first slab, counted from 1", ge=1)
    product: str = setting(..., "One of the scenario's `products`")
    order: str = setting("", "The order's name")
    block: str = setting("", "The block's name")
    quantities: tuple[str, ...] = setting((), "What the order asks for, such as `extra=12m2`")
    forgotten: bool = setting(False, "Whether the operator feeds it without telling the line")


class Rig(Schema):
    """What the camera has to cope with."""

    ground: Ground = setting("black_belt", "What the slabs lie on")
    barrel: float = setting(
        0.001, "Share by which the lens draws in the frame's corners", ge=0, le=0.25
    )
    vignetting: float = setting(0.03, "Share of the light that the corners lose", ge=0, le=0.6)
    shadow: float = setting(0.0, "Share of the light lost in a slab's shadow", ge=0, le=1)
    side_faces: bool = setting(False, "Whether the slabs' sides show")
    glare: float = setting(0.0, "Light that the lamp's reflection adds; 1 is white", ge=0, le=1)


class Scenario(Schema):
    """The content of a scenario file."""

    about: str = setting("", "What it shows")
    slabs: int = setting(24, "Slabs to feed, unless `--slabs` says otherwise", ge=1)
    cell: str = setting("", "A shipped cell, such as `gates`, that it runs on without `--config`")
    stone: Literal["synthetic", "plain"] = setting(
        "synthetic", "`plain` is flat colours on tiny frames, graded by colour, for long runs"
    )
    settings: dict[str, Any] = setting({}, "Changes to the line's settings")
    rig: Rig = Rig()
    faults: tuple[Fault, ...] = setting((), "The faults")
    random_faults: float = setting(0.0, "Share of slabs that bring a random fault", ge=0, le=1)
    operator: OperatorScript = OperatorScript()
    products: dict[str, ScenarioProduct] = setting({}, "The products, by name")
    jobs: tuple[ScenarioJob, ...] = setting((), "The jobs, in order")

    @model_validator(mode="after")
    def _jobs_can_run(self) -> "Scenario":
        for number, job in enumerate(self.jobs):
            if job.product not in self.products:
                fix = suggest(job.product, self.products) if self.products else "add it to products"
                raise ValueError(f"jobs.{number}: no product is called '{job.product}'; {fix}")
            if number and job.slab <= self.jobs[number - 1].slab:
                raise ValueError(f"jobs.{number}: it must begin after the job before it")
        return self

    def require_outlets(self, settings: LineSettings) -> None:
        """Raise `UsageError` if a fault names a gate or a photo-eye that the line lacks."""
        for number, fault in enumerate(self.faults):
            if fault.kind in GATE_FAULTS and fault.outlet > len(settings.gates):
                raise UsageError(f"faults.{number}: the line has no gate {fault.outlet}")
            if fault.eye > len(belt_eyes(settings)):
                raise UsageError(f"faults.{number}: the belt has no photo-eye {fault.eye}")

    @classmethod
    def load(cls, name: str) -> "Scenario":
        """A file, or the name of a shipped scenario."""
        shipped = {path.stem: path for path in sorted((CONFIG / "scenarios").glob("*.yaml"))}
        if not Path(name).is_file() and name not in shipped:
            raise UsageError(f"{name}: no such scenario; {suggest(Path(name).stem, shipped)}")
        return schema.load(cls, Path(name) if Path(name).is_file() else shipped[name])
