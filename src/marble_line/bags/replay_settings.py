"""Makes the settings with which a bag is played through the live classifier."""

import json
from pathlib import Path

from marble_line.bags.line_bag import LineBag
from marble_line.bags.reader import Bag
from marble_line.bags.regrade import recorded_model
from marble_line.bringup.settings import Settings
from marble_line.grading.model import Model
from marble_line.line.messages import ModelFile

#: The player speaks only under this name, away from the topics of the line that it may be beside.
NAMESPACE = "replay"

#: All that is taken from the recorded settings: no device, no path and no production record.
_SCENERY = ("belt", "layout", "slabs", "pallets")


def prepare_replay(bag: Path, topic: str, model: Path | None, scratch: Path) -> Path:
    """Saves the settings of a replay's nodes in `scratch`, and gives their file."""
    source = LineBag(Bag(bag), topic)
    if model is None:
        first = next((file for _, file in source.read(ModelFile)), None)
        recorded_model(first).save(model := scratch / "model.marble")
    else:
        Model.load(model)  # to refuse a wrong file before any node starts
    recorded = json.loads(source.settings() or "{}")
    changes = {section: recorded[section] for section in _SCENERY if section in recorded}
    changes["classifier"] = {"model": str(model.absolute())}
    Settings().changed(changes, bag).save(path := scratch / "settings.yaml")
    return path
