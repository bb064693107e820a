"""The settings that the stations work from. Units are SI."""

from itertools import combinations, pairwise
from typing import Literal

from pydantic import model_validator

from marble_line.common.schema import Schema, setting, suggest
from marble_line.line.outlet_settings import GateSettings, RobotOutletSettings
from marble_line.line.plc_settings import PlcLaneSettings

REVIEW = "review"

#: The belt is braked as if every command took this long to act.
REACTION = 0.15


class GeneralSettings(Schema):
    """The `line` section: the mode, the production record and when to raise alarms."""

    mode: Literal["automatic", "shadow", "plc"] = setting(
        "automatic",
        "`shadow` only watches and grades. With `plc`, a PLC owns the belt and asks for lanes",
    )
    record: str = setting("production", "Folder of the production record", min_length=1)
    products: str = setting("products", "Folder of the products' files", min_length=1)
    silence: float = setting(
        3.0, "A station unheard for this long holds the line", "s", ge=1, le=60
    )
    failures_in_a_row: int = setting(
        4, "Slabs in a row that one station may fail before the line holds", ge=1, le=1000
    )
    idle_warning: float = setting(
        60.0, "The line warns when the belt has run this long without a slab", "s", ge=10
    )
    picture_budget: float = setting(
        0.0, "Beyond this the record's oldest pictures are shrunk; 0 keeps all whole", "GB", ge=0
    )


class BeltSettings(Schema):
    """The belt's size and speed."""

    length: float = setting(2.2, "Length of the belt", "m", gt=0, le=100)
    width: float = setting(0.83, "Width of the belt", "m", gt=0, le=5)
    height: float = setting(0.8, "Height of the belt above the floor", "m", gt=0, le=3)
    speed: float = setting(0.25, "Speed while producing", "m/s", ge=0.02, le=2)
    braking: float = setting(
        0.8, "Deceleration that the drive is sure to reach", "m/s²", gt=0, le=20
    )


class LayoutSettings(Schema):
    """Where each station stands, in metres from the start of the belt."""

    first_eye: float = setting(
        0.05, "Photo-eye before the camera, from the belt's start", "m", ge=0
    )
    camera: float = setting(0.55, "Centre of the camera's view", "m", gt=0)
    second_eye: float = setting(0.9, "Photo-eye that confirms a slab before its label", "m", gt=0)
    labeler: float = setting(1.4, "Where the label is stuck on", "m", gt=0)
    scanner: float = setting(
        0.0, "Where labels are read as they pass; 0 reads them at rest, at `pick`", "m", ge=0
    )
    pick: float = setting(
        1.85, "Where a slab's centre stops to be picked, if no outlets are listed", "m", gt=0
    )
    end_eye: float = setting(
        0.0, "Photo-eye after the last outlet, for slabs that none took; 0 if none", "m", ge=0
    )

    def require_in_order(self, *left_out: str) -> None:
        """Raise `ValueError` unless each station that is in use comes after the one before."""
        used = [(name, place) for name, place in self if name not in left_out]
        used = used[:1] + [(name, place) for name, place in used[1:] if place]
        for (before, here), (after, there) in pairwise(used):
            if there <= here:
                raise ValueError(f"layout: {after} ({there} m) must come after {before} ({here} m)")


class TrackingSettings(Schema):
    """How slabs are followed along the belt."""

    poll: float = setting(0.02, "Time between readings of the sensors", "s", ge=0.002, le=0.1)
    debounce: float = setting(0.01, "Travel for which an eye must stay changed", "m", gt=0, le=0.05)
    tolerance: float = setting(
        0.03, "How far a slab may be from its tracked place or length", "m", gt=0, le=0.1
    )
    drift: float = setting(
        0.03, "Tolerance added per metre of travel when there is no encoder", ge=0, le=0.1
    )
    min_gap: float = setting(0.08, "Smallest gap between slabs", "m", gt=0, le=2)


class Format(Schema):
    """One size of slab that the line produces."""

    length: float = setting(..., "Along the belt", "m", ge=0.1, le=4)
    width: float = setting(..., "Across the belt", "m", gt=0, le=3)

    @property
    def name(self) -> str:
        """In centimetres, as the trade says it: `60x40`."""
        return f"{round(self.length * 100, 1):g}x{round(self.width * 100, 1):g}"


PAPER_FORMATS = tuple(
    Format(length=length, width=width)
    for length, width in [(0.3, 0.3), (0.4, 0.3), (0.6, 0.3), (0.6, 0.4)]
)


class SlabSettings(Schema):
    """The stone that the line handles."""

    formats: tuple[Format, ...] = setting(
        PAPER_FORMATS, "The sizes produced, each a `length` and a `width`", "m", min_length=1
    )
    thickness: float = setting(0.02, "Thickness of a slab", "m", gt=0, le=0.2)
    density: float = setting(2700.0, "Density of the stone", "kg/m³", ge=500, le=6000)

    @property
    def shortest(self) -> float:
        """The length of the shortest format, in metres."""
        return min(size.length for size in self.formats)

    @property
    def longest(self) -> float:
        """The length of the longest format, in metres."""
        return max(size.length for size in self.formats)

    def mass(self, length: float, width: float) -> float:
        """The mass in kilograms of a slab whose sides are given in metres."""
        return length * width * self.thickness * self.density


class ImagingSettings(Schema):
    """The `camera` section: the camera's scale, height and calibration."""

    metres_per_pixel: float = setting(
        0.0003, "Scale at the belt's surface, unless calibrated", "m", gt=0, le=0.05
    )
    height: float = setting(1.0, "Height of the lens above the belt", "m", gt=0.2, le=10)
    calibration: str = setting("", "File from `marble-line calibrate`, or ROS's `camera_info.yaml`")
    grey_patch: tuple[float, ...] = setting(
        (), "Left, top, right and bottom of the grey patch, as fractions of the frame"
    )

    @model_validator(mode="after")
    def _patch_is_a_box(self) -> "ImagingSettings":
        box = self.grey_patch
        if box and not (len(box) == 4 and 0 <= box[0] < box[2] <= 1 and 0 <= box[1] < box[3] <= 1):
            raise ValueError("grey_patch must be [left, top, right, bottom], each from 0 to 1")
        return self


class ClassifierSettings(Schema):
    """The model that grades, and how long it may take."""

    model: str = setting("", "File from `marble-line train`")
    timeout: float = setting(10.0, "A slab with no grade by then goes to review", "s", gt=0, le=600)
    latency: float = setting(
        1.0, "Time to allow for a grade, where the belt does not wait for one", "s", gt=0, le=600
    )


class Shade(Schema):
    """A named ground colour that routing rules can sort by."""

    name: str = setting(..., "What routing rules call it", min_length=1)
    lab: tuple[float, float, float] = setting(..., "Its CIELAB ground colour")


class InspectionSettings(Schema):
    """The limits beyond which a slab has a defect, and the named shades."""

    size: float = setting(0.002, "Allowed error of length and width", "m", gt=0, le=0.015)
    squareness: float = setting(0.002, "Allowed error of a corner", "m", gt=0, le=0.05)
    chip: float = setting(0.002, "A chip at least this deep is a defect", "m", ge=0, le=0.1)
    crack: float = setting(0.02, "A crack at least this long is a defect", "m", ge=0, le=4)
    shades: tuple[Shade, ...] = setting((), "Named shades, each a `name` and a `lab` colour")
    shade_tolerance: float = setting(
        3.0, "How far a slab may be from a named shade", "CIEDE2000", gt=0, le=100
    )


class RoutingRule(Schema):
    """Sends the slabs that meet its conditions to a pallet.

    A condition left out fits every slab.
    """

    grade: str = setting("", "Condition: the grade")
    shade: str = setting("", "Condition: a named shade")
    size: str = setting("", "Condition: a format, such as `60x40`")
    defect: Literal["", "any", "crack", "chip", "size"] = setting("", "Condition: a defect")
    pallet: str = setting("", "The pallet's name; the grade if left out")
    uniform: float = setting(
        0.0, "If set, how far a slab's shade may be from its pallet's first", "CIEDE2000", ge=0
    )

    @model_validator(mode="after")
    def _defects_have_a_pallet(self) -> "RoutingRule":
        if self.defect and not self.pallet:
            raise ValueError("a rule for a defect must name its pallet")
        return self


def require_rules_can_match(
    rules: tuple[RoutingRule, ...], slabs: SlabSettings, inspection: InspectionSettings
) -> None:
    """Raise `ValueError` if a rule names a format or a shade that does not exist."""
    known = {
        "size": [size.name for size in slabs.formats],
        "shade": [shade.name for shade in inspection.shades],
    }
    for number, rule in enumerate(rules):
        for key, names in known.items():
            if (value := getattr(rule, key)) and value not in names:
                fix = suggest(value, names) if names else "name it in inspection.shades"
                raise ValueError(f"routing.{number}.{key}: no {key} is called '{value}'; {fix}")


_BAYS = tuple((x, y) for y in (1.0, -1.0, 1.8, -1.8) for x in (1.85, 2.85, 0.85, 3.85))


class PalletSettings(Schema):
    """Where the pallets stand, and how much each takes."""

    bays: tuple[tuple[float, float], ...] = setting(
        _BAYS,
        "x and y of each pallet's centre. Without a review lane, a robot's first is for review",
        "m",
        min_length=2,
        max_length=500,
    )
    length: float = setting(0.85, "Usable length of a pallet, along x", "m", gt=0, le=5)
    width: float = setting(0.65, "Usable width of a pallet", "m", gt=0, le=5)
    deck: float = setting(0.15, "Height of an empty pallet", "m", ge=0, le=2)
    gap: float = setting(0.01, "Space between slabs in a layer", "m", ge=0, le=0.2)
    turn: bool = setting(True, "Whether slabs may be turned a quarter to fit more in a layer")
    max_count: int = setting(60, "Most slabs on a pallet", ge=1, le=10_000)
    max_height: float = setting(0.6, "Tallest stack above the deck", "m", gt=0, le=3)
    max_mass: float = setting(600.0, "Most stone on a pallet", "kg", gt=0, le=10_000)
    warn_at: float = setting(0.85, "Share of a pallet at which to warn", gt=0, le=1)
    timeout: float = setting(60.0, "A placement is cancelled after this long", "s", gt=0, le=900)

    @model_validator(mode="after")
    def _bays_are_apart(self) -> "PalletSettings":
        for (first, here), (second, there) in combinations(enumerate(self.bays, 1), 2):
            if abs(here[0] - there[0]) < self.length and abs(here[1] - there[1]) < self.width:
                raise ValueError(
                    f"bays {first} and {second} overlap; move one, or use smaller pallets"
                )
        return self


class LineSettings(Schema):
    """The sections of the settings file that the controller and the stations use."""

    line: GeneralSettings = GeneralSettings()
    belt: BeltSettings = BeltSettings()
    layout: LayoutSettings = LayoutSettings()
    tracking: TrackingSettings = TrackingSettings()
    slabs: SlabSettings = SlabSettings()
    camera: ImagingSettings = ImagingSettings()
    classifier: ClassifierSettings = ClassifierSettings()
    inspection: InspectionSettings = InspectionSettings()
    pallets: PalletSettings = PalletSettings()
    routing: tuple[RoutingRule, ...] = setting(
        (), "Rules of `grade`, `shade`, `size`, `defect`, `pallet`, `uniform`; the first fit wins"
    )

    robots: tuple[RobotOutletSettings, ...] = setting(
        (),
        "The robots, in order. With none and no gates, there is one at `layout.pick`",
        max_length=16,
    )
    gates: tuple[GateSettings, ...] = setting((), "The gates, in order", max_length=64)

    plc: PlcLaneSettings = PlcLaneSettings()

    @property
    def handles_slabs(self) -> bool:
        """Whether this software labels the slabs and takes them off the belt."""
        return self.line.mode == "automatic"

    @property
    def plc_leads(self) -> bool:
        """Whether a PLC tracks the slabs, in place of our photo-eyes."""
        return self.line.mode == "plc"

    @property
    def lists_outlets(self) -> bool:
        """Whether the line has the `robots` and `gates` listed, and not one at `layout.pick`."""
        return bool(self.robots or self.gates)

    @model_validator(mode="after")
    def _stations_are_in_order(self) -> "LineSettings":
        self.layout.require_in_order(*["pick"] * self.lists_outlets)
        return self

    @model_validator(mode="after")
    def _rules_can_match(self) -> "LineSettings":
        require_rules_can_match(self.routing, self.slabs, self.inspection)
        return self
