"""The `marble-line` command. Each module imports the heavy libraries only inside its commands."""

import atexit
import gc
from typing import Annotated

import typer

from marble_line import __version__
from marble_line.cli import (
    calibration,
    feature_pictures,
    grading,
    inspection,
    line,
    matching,
    plant,
    records,
    replay,
    sim,
    stock,
    training,
)
from marble_line.common.errors import exit_on_error
from marble_line.common.ros_wheels import restart_without_another_ros

app = typer.Typer(
    help="Photograph, grade, label and stack marble slabs.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for _module in (
    training,
    grading,
    inspection,
    feature_pictures,
    sim,
    calibration,
    line,
    records,
    stock,
    plant,
    matching,
    replay,
):
    app.add_typer(_module.commands)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"marble-line {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    """Run the command line, and turn a failure that the user can fix into one line."""
    restart_without_another_ros()
    atexit.register(gc.freeze)  # or Python spends half a second sweeping the libraries' objects
    with exit_on_error():
        app(prog_name="marble-line")
