"""Gets a real line ready, with a simulated world beside it for any device that is not real."""

import sys
import time
from collections.abc import Callable
from pathlib import Path

from marble_line import graph
from marble_line.assembly import devices_of, model_of
from marble_line.errors import UsageError
from marble_line.records.database import DATABASE
from marble_line.records.integrity import require_sound
from marble_line.settings import Settings
from marble_line.sim.plan import Plan


def prepare_line(
    config: Path, bag: Path | None, console: bool, scratch: Path, say: Callable[[str], None]
) -> tuple[list[str], dict[str, str]]:
    """The nodes to run and their parameters, which name files saved in `scratch`."""
    settings = Settings.load(config)
    settings.require_workable(config)
    try:
        model_of(settings)
    except UsageError as error:
        raise UsageError(f"{config}: {error}") from error
    require_sound(Path(settings.line.record, DATABASE))
    if bag:
        settings = settings.changed({"recorder": {"bag": str(bag.absolute())}})
    if console:
        settings = settings.changed({"console": {"enabled": True}})
    plan = Plan(out=scratch, start=time.time(), slabs=sys.maxsize, lockstep=False, attended=False)
    plan.save(settings)
    parameters = {"config": str(plan.settings_file)}
    devices = settings.devices
    if simulated := [
        kind for kind in devices_of(settings) if getattr(devices, kind).backend == "sim"
    ]:
        say(f"These devices are simulated: {', '.join(simulated)}")
        parameters["plan"] = str(plan.file)
    return graph.nodes_of(settings, bool(simulated)), parameters
