"""Options that the commands which run a line, or ask about one, share."""

from pathlib import Path
from typing import Annotated

import typer

Config = Annotated[Path, typer.Option(metavar="FILE", help="The line's settings.")]
Namespace = Annotated[
    str, typer.Option(metavar="NS", help="The line's ROS namespace, if it has one.")
]
RecordBag = Annotated[
    Path | None, typer.Option("--record", metavar="BAG", help="Record a bag in this folder.")
]
ConsoleFlag = Annotated[bool, typer.Option("--console", help="Serve the operator's page.")]
Record = Annotated[
    Path, typer.Option(metavar="DIR", help="The production record: `line.record` in the settings.")
]
Html = Annotated[
    Path | None, typer.Option(metavar="FILE", dir_okay=False, help="Also write a page to print.")
]
Csv = Annotated[
    Path | None, typer.Option(metavar="FILE", dir_okay=False, help="Also write a spreadsheet.")
]

PRODUCTION = Path("production")
