"""The settings of the outlets, which are the places where a slab can leave the belt."""

from typing import Any, Literal

from marble_line.common.schema import Schema, setting


class RobotOutletSettings(Schema):
    """One of the robots along the belt. Places are in metres from the start of the belt."""

    pick: float = setting(..., "The first place at which it can pick a slab's centre", "m", gt=0)
    reach: float = setting(0.0, "How far beyond `pick` it can still do so", "m", ge=0, le=10)
    eye: float = setting(..., "The photo-eye after it, which sees the slabs that pass", "m", gt=0)
    space: tuple[float, float] = setting(
        ..., "From and to which x it may move. The bays between them are its own", "m"
    )
    follows_belt: bool = setting(False, "Whether it picks while the belt moves")
    lead_time: float = setting(
        3.0, "With `follows_belt`: longest time from a command to the grip", "s", gt=0, le=30
    )
    waiting_lead_time: float = setting(
        0.0, "The same, once it waits above the belt; `lead_time` if 0", "s", ge=0, le=30
    )
    device: dict[str, Any] = setting({}, "Its changes to `devices.robot`, such as its address")

    @property
    def middle(self) -> float:
        """The middle of its reach, above which it waits."""
        return self.pick + self.reach / 2

    @property
    def last_pick(self) -> float:
        """The last place at which it can pick a slab's centre."""
        return self.pick + self.reach


class GateSettings(Schema):
    """One gate, and the lane that it leads into."""

    at: float = setting(..., "Where it stands, from the start of the belt", "m", gt=0)
    bay: int = setting(..., "The bay at the end of its lane, counted in `pallets.bays`", ge=1)
    destination: str = setting(
        "", "The one pallet name that its lane takes, such as `review`; any other if empty"
    )
    kind: Literal["pusher", "diverter"] = setting(
        "pusher", "A pusher strikes a slab's middle. A diverter is open while all of it passes"
    )
    delay: float = setting(0.1, "Time that it takes to open, and to shut", "s", ge=0, le=5)
