"""What the numbers mean that a PLC which leads the line exchanges with us."""

from typing import Annotated

from pydantic import Field, model_validator

from marble_line.common.schema import Schema, setting


class PlcLaneSettings(Schema):
    """The `plc` section: the PLC's lanes and products."""

    lanes: dict[str, Annotated[int, Field(ge=1, le=0xFFFF)]] = setting(
        {}, "The PLC's number for the lane of each grade or pallet name, and of `review`"
    )
    products: tuple[str, ...] = setting((), "The products that the PLC can select, from number 1")

    def lane_of(self, destination: str) -> int:
        """The number of a destination's lane, or 0 if it has none."""
        name = destination.casefold()
        return next((lane for each, lane in self.lanes.items() if each.casefold() == name), 0)

    @model_validator(mode="after")
    def _names_differ(self) -> "PlcLaneSettings":
        if len({name.casefold() for name in self.lanes}) < len(self.lanes):
            raise ValueError("lanes names one grade twice")
        return self
