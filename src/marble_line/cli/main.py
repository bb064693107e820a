"""The `marble-line` command. Each module imports the heavy libraries only inside its commands."""

import atexit
import gc

import typer

from marble_line.cli import (
    calibration,
    grading,
    inspection,
    line,
    matching,
    pictures,
    records,
    replay,
    sim,
    teaching,
)
from marble_line.errors import complaining
from marble_line.wheels import restart_without_another_ros

app = typer.Typer(
    help="Photograph, grade, label and stack marble slabs.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for _module in (
    teaching,
    grading,
    inspection,
    pictures,
    sim,
    calibration,
    line,
    records,
    matching,
    replay,
):
    app.add_typer(_module.commands)


def main() -> None:
    restart_without_another_ros()
    atexit.register(gc.freeze)  # or Python spends half a second sweeping the libraries' objects
    with complaining():
        app(prog_name="marble-line")
