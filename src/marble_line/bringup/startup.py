"""Gets a real line ready to start, for `marble-line run` and `line.launch.py`."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from marble_line.bringup import graph
from marble_line.bringup.assembly import load_line_model, require_named_devices, simulated_devices
from marble_line.bringup.settings import Settings
from marble_line.common.errors import UsageError
from marble_line.records.database import DATABASE
from marble_line.records.integrity import require_intact
from marble_line.records.writing.writer import require_same_kind


def prepare_line(
    config: Path,
    bag: Path | None,
    console: bool,
    scratch: Path,
    tell: Callable[[str], None],
    overrides: Mapping[str, Any] = {},
) -> tuple[list[str], dict[str, str]]:
    """Check the settings, the model and the record. Return the nodes to run and their parameters.

    A line with any simulated device gets a record of its own, beside the real one.
    `overrides` are changes to the settings, nested as in the file. The settings that result are
    saved in `scratch`, which must last as long as the line runs.
    """
    settings = Settings.load(config).changed(dict(overrides), "params_file")
    require_named_devices(settings, config)
    settings.require_workable(config)
    try:
        load_line_model(settings)
    except UsageError as error:
        raise UsageError(f"{config}: {error}") from error
    if simulated := simulated_devices(settings):
        record = f"{Path(settings.line.record).resolve()}-simulated"
        settings = settings.changed({"line": {"record": record}})
        tell(f"These devices are simulated: {', '.join(simulated)}. So the record is {record}")
    require_intact(Path(settings.line.record, DATABASE))
    require_same_kind(Path(settings.line.record), bool(simulated))
    if bag:
        settings = settings.changed({"recorder": {"bag": str(bag.absolute())}})
    if console:
        settings = settings.changed({"console": {"enabled": True}})
    settings.save(saved := scratch / "settings.yaml")
    parameters = {"config": str(saved)}
    if simulated:
        parameters["world_folder"] = str(scratch)
    return graph.nodes_of(settings, bool(simulated)), parameters
