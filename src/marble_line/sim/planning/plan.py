"""Everything about one simulated shift that is not a setting of the line."""

import json
import sys
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from marble_line.bringup.settings import Settings
from marble_line.common.files import write_atomically
from marble_line.common.schema import Schema
from marble_line.sim.planning.photos import FedPhoto
from marble_line.sim.planning.scenario import Scenario

#: The world's time moves in steps of at most so many seconds, and so many metres of the belt.
LONGEST_STEP = 0.1
STEP_TRAVEL = 0.06


def step_for(speed: float) -> float:
    """The seconds of a step, in whole hundredths, for a belt of this speed."""
    return min(LONGEST_STEP, max(int(100 * STEP_TRAVEL / speed + 1e-6), 1) / 100)


class Plan(Schema):
    """A shift's folder, stone, seed, pace and scenario.

    Every node of the shift reads the same plan.
    """

    out: Path  # the folder of everything that the shift writes
    start: float  # on the world's clock
    slabs: int
    step: float = LONGEST_STEP  # s
    seed: int = 0
    speed: float = 0.0  # of the world's clock against the wall's; 0 is as fast as the nodes go
    lockstep: bool = True  # False beside real devices, when everything runs on the wall's clock
    attended: bool = True  # by the simulated operator; False leaves the line to a person
    scenario: Scenario = Scenario()
    photos: tuple[FedPhoto, ...] = ()
    earlier_slabs: int = 0  # in the record, from earlier shifts in the same folder

    @property
    def world(self) -> str:
        """A name that this shift's world shares with no other."""
        return f"world_{zlib.crc32(ascii((self.out.parts, self.start)).encode()):08x}"

    @property
    def settings_file(self) -> Path:
        """The line's settings, as the shift uses them."""
        return self.out / "settings.yaml"

    @property
    def file(self) -> Path:
        """Where the plan itself is saved."""
        return self.out / "plan.json"

    @property
    def result_file(self) -> Path:
        """The shift's counts and problems, written when it ends."""
        return self.out / "result.json"

    @property
    def sheet_file(self) -> Path:
        """The referee's row on each slab."""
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
    def beside_real_devices(cls, folder: Path) -> "Plan":
        """The plan of a world that simulates some of a real line's devices, until it is stopped."""
        return cls(out=folder, start=0.0, slabs=sys.maxsize, lockstep=False, attended=False)

    @classmethod
    def load(cls, path: Path) -> "Plan":
        """Read a saved plan."""
        return cls.model_validate_json(path.read_bytes())

    def save(self, settings: Settings) -> None:
        """Write the plan and these settings into the shift's folder."""
        settings.save(self.settings_file)
        write_atomically(self.file, self.model_dump_json().encode())

    def rows(self) -> Iterator[dict[str, Any]]:
        """The referee's line on each slab."""
        with self.sheet_file.open(encoding="utf-8") as sheet:
            yield from map(json.loads, sheet)

    def result(self) -> dict[str, Any]:
        """Read the result of the shift, once it has ended."""
        return json.loads(self.result_file.read_bytes())

    def has_step(self, step: int, time: float) -> bool:
        """Whether this shift's clock reads `time` at `step`; another shift's does not."""
        return abs(self.start + step * self.step - time) < 0.5
