"""Everything about one simulated shift that is not a setting of the line."""

import json
import zlib
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from marble_line.files import write_whole
from marble_line.schema import Schema
from marble_line.settings import Settings
from marble_line.sim import stock
from marble_line.sim.scenario import Scenario
from marble_line.sim.stock import Photo, Stock

#: The world's time moves in steps of this many seconds.
STEP = 0.1


class Plan(Schema):
    out: Path  # the folder of everything that the shift writes
    start: float  # on the world's clock
    slabs: int
    seed: int = 0
    speed: float = 0.0  # of the world's clock against the wall's; 0 is as fast as the nodes go
    lockstep: bool = True  # False beside real devices, when everything runs on the wall's clock
    attended: bool = True  # by the simulated operator; False leaves the line to a person
    scenario: Scenario = Scenario()
    photos: tuple[Photo, ...] = ()
    earlier_slabs: int = 0  # in the record, from earlier shifts in the same folder

    @property
    def world(self) -> str:
        """A name that this shift's world shares with no other."""
        return f"world_{zlib.crc32(ascii((self.out.parts, self.start)).encode()):08x}"

    @property
    def settings_file(self) -> Path:
        return self.out / "settings.yaml"

    @property
    def file(self) -> Path:
        return self.out / "plan.json"

    @property
    def result_file(self) -> Path:
        return self.out / "result.json"

    @property
    def sheet_file(self) -> Path:
        return self.out / "slabs.jsonl"

    @property
    def evidence_file(self) -> Path:
        """The referee's notes for its audit, which last until the shift is over."""
        return self.out / ".evidence.jsonl"

    @property
    def parameters(self) -> dict[str, str]:
        """What every node of the shift is started with."""
        return {"config": str(self.settings_file), "plan": str(self.file)}

    @classmethod
    def load(cls, path: Path) -> "Plan":
        return cls.model_validate_json(path.read_bytes())

    def save(self, settings: Settings) -> None:
        settings.save(self.settings_file)
        write_whole(self.file, self.model_dump_json().encode())

    def rows(self) -> Iterator[dict[str, Any]]:
        """The referee's line on each slab."""
        with self.sheet_file.open(encoding="utf-8") as sheet:
            yield from map(json.loads, sheet)

    def result(self) -> dict[str, Any]:
        return json.loads(self.result_file.read_bytes())

    def has_step(self, step: int, time: float) -> bool:
        """Whether this shift's clock reads `time` at `step`; another shift's does not."""
        return abs(self.start + step * STEP - time) < 0.5

    def stock(self, settings: Settings) -> Stock:
        if self.photos:
            return partial(stock.photographed, self.photos)
        make = stock.plain if self.scenario.stone == "plain" else stock.synthetic
        return partial(make, settings.slabs.formats, self.seed)
