"""`export` and `backup`: the record for other systems, and for safe keeping."""

from pathlib import Path
from typing import Annotated

import typer

from marble_line.cli.line_options import PRODUCTION, Config, Record
from marble_line.cli.output import print_json, print_note

commands = typer.Typer()


@commands.command()
def export(
    record: Record = PRODUCTION,
    since: Annotated[
        int, typer.Option(min=0, max=2**63 - 1, metavar="N", help="Only the events after number N.")
    ] = 0,
    _: Annotated[bool, typer.Option("--json", help="The events are JSON in any case.")] = False,
) -> None:
    """Print the numbered events of a record, as a line of JSON for each."""
    from marble_line.records import feed
    from marble_line.records.database import reading

    with reading(record) as database:
        for event in feed.events(database, since):
            print_json(event)


@commands.command()
def backup(
    folder: Annotated[Path, typer.Argument(help="A new folder to make the backup in.")],
    config: Config,
) -> None:
    """Copy a line's record, models, products, calibration and settings, even while it runs."""
    from marble_line.bringup.settings import Settings
    from marble_line.plant.backup import SETTINGS, back_up

    back_up(Settings.load(config), folder)
    print_note(f"Backed up. To restore it, copy the folder and run with its {SETTINGS}.")
