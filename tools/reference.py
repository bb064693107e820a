"""Writes the manual's pages that follow from the code: `make docs`."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import typer
from pydantic import BaseModel
from pydantic.fields import FieldInfo
from pydantic_core import to_json

from marble_line.bringup.settings import Settings
from marble_line.cli.main import app
from marble_line.common.schema import leaves, unit
from marble_line.devices.fieldbus.maps import PLACING, SORTING, describe
from marble_line.line.controller.machine.alarms import AlarmType
from marble_line.line.outlet_settings import GateSettings, RobotOutletSettings
from marble_line.line.settings import RoutingRule
from marble_line.line.slab import ON_THE_BELT, TRANSITIONS, Stage

DOCS = Path(__file__).parents[1] / "docs"
LONGEST_DEFAULT = 40

SETTINGS = """# Settings

`config/line.yaml` is the starting point; a setting left out has the default below. Paths count from
the file's own folder. Each setting is also a read-only ROS parameter of the nodes that use it,
under the same dotted name (`-p belt.speed:=0.3`); a list of tables is given as JSON text.
`make docs` writes this page from the declarations in the code.
"""

ALARMS = """# Alarms

A warning leaves the line running. So does the alarm of [an outlet](outlets.md) that others can
stand in for. A hold stops the belt once the palletizer has finished its slab,
and `start` resumes. An abort also stops the palletizer, and needs `clear`, `reset` and `start`.
An alarm's text says which station, slab or bay it is about.
`make docs` writes this page from the declarations in the code.
"""

WORDS = """# The handshakes' words

[The PLC](plc.md) writes the words from holding register 0, or the node `FromPlc`, and reads ours
from register 100, or `ToPlc`. Registers count from 0, as on the wire. A 32-bit value has its high
word first. A text is UTF-8 with the high byte first, filled up with zeros, and cut at 16 bytes.
`make docs` writes this page from the declarations in the code, which `check` also prints.
"""

COMMANDS = """# Commands

Results go to standard output, and progress and complaints to standard error. The exit code is 0 on
success; 1 for a failed run or any unreadable file; 2 for a wrong argument or setting. A readable
photo that cannot be graded is a result, not a failure.
`make docs` writes this page from the declarations in the code, which `--help` also shows.

| Command | `--json` prints |
|---|---|
| `grade` | A line a photo: `{file, status, grade, confidence, scores, reason}` |
| `features` | A line a photo: `{file, features}`, the values by name |
| `evaluate` | A line a recipe: `{recipe, colour_space, accuracy, interval, balanced_accuracy, \
grades, confusion, copies_across_folds, predictions}`. \
A prediction is `{file, truth, predicted, confidence}` |
| `export` | A line an [event](plant.md#the-feed-of-events) |
| `status` | The fields of [LineState](../msg/LineState.msg) |
| Others | See [inspect](inspection.md#inspect-photos), [sim](simulation.md#the-referee), \
[check](commissioning.md#check), [trace, match and report](records.md), \
[stock and ship](jobs.md#stock-and-shipping), [replay](bags.md#replay) |
"""


def table(*rows: tuple[object, ...]) -> str:
    cells = ([str(cell).replace("|", r"\|") for cell in row] for row in rows)
    lines = [f"| {' | '.join(row)} |" for row in cells]
    return "\n".join([lines[0], "|---" * len(rows[0]) + "|", *lines[1:]]) + "\n"


def setting_row(name: str, value: object, field: FieldInfo, limits: str) -> tuple[str, ...]:
    default = to_json(value).decode().strip('"')
    shown = f"`{default}`" if len(default) <= LONGEST_DEFAULT else f"{len(value)} items"
    return f"`{name}`", shown if default else "", unit(field), limits, field.description


def section(title: str, rows: list[tuple[str, object, FieldInfo, str]]) -> str:
    heading = ("Setting", "Default", "Unit", "Values", "Meaning")
    return f"\n## {title}\n\n" + table(heading, *(setting_row(*row) for row in rows))


def settings_page(settings: BaseModel) -> str:
    sections: dict[str, list] = {}
    for name, *declaration in leaves(settings):
        title, _, key = name.rpartition(".")
        if title:
            sections.setdefault(title, []).append((key, *declaration))
    sections["routing: each rule"] = list(leaves(RoutingRule()))
    robot = RobotOutletSettings.model_construct(pick="", eye="", space="")
    sections["robots: each robot"] = list(leaves(robot))
    sections["gates: each gate"] = list(leaves(GateSettings.model_construct(at="", bay="")))
    return SETTINGS + "".join(section(*each) for each in sections.items())


def alarms_page() -> str:
    rows = [
        (each.code, f"`{each.name}`", each.severity.name.lower(), each.place, each.remedy)
        for each in AlarmType
    ]
    return ALARMS + "\n" + table(("Code", "Name", "Effect", "Place", "Remedy"), *rows)


def words_page() -> str:
    page = WORDS
    for title, handshake in (("A PLC that leads", SORTING), ("A robot's PLC", PLACING)):
        both = zip(describe(handshake, "modbus"), describe(handshake, "opcua"), strict=True)
        rows = [
            (
                register.removeprefix("register "),
                f"`{node}`",
                field.kind,
                f"`{field.name}`",
                field.meaning,
            )
            for (register, field), (node, _) in both
        ]
        page += f"\n## {title}\n\n" + table(("Register", "Node", "Type", "Name", "Meaning"), *rows)
    return page


def stage_diagram() -> str:
    """The arrows of the diagram of a slab's stages. Clearing the belt is described beside it."""
    arrows = [
        f"  {before.name} --> {after.name}: {cause}"
        for (before, after), cause in TRANSITIONS.items()
        if not (before in ON_THE_BELT and after is Stage.FINISHED)
    ]
    return "\n".join(["stateDiagram-v2", "  [*] --> ENTERING", *arrows, "```"])


def with_stage_diagram(page: Path) -> str:
    return re.sub(
        r"(?s)stateDiagram-v2\n  \[\*\] --> ENTERING.*?```",
        stage_diagram(),
        page.read_text("utf-8"),
    )


def commands_in(group: Any) -> Iterator[tuple[str, Any]]:
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from ((f"{name} {word}", inner) for word, inner in commands_in(command))
        else:
            yield name, command


def spelling(parameter: Any) -> str:
    if parameter.param_type_name == "argument":
        return (parameter.metavar or parameter.name.upper()) + "..." * (parameter.nargs < 0)
    return f"{parameter.opts[0]} {parameter.metavar or ''}".strip()


def parameter_row(parameter: Any) -> tuple[str, ...]:
    if isinstance(parameter.show_default, str):
        default = parameter.show_default
    elif parameter.default is None or parameter.default is False:
        default = "required" if parameter.required else ""
    else:
        default = parameter.default
    names = ", ".join(f"`{name}`" for name in [spelling(parameter), *parameter.opts[1:]])
    return names, default, parameter.help


def command_section(name: str, command: Any) -> str:
    usage = " ".join([name, *(spelling(each) for each in command.params if each.required)])
    rows = table(("Argument", "Default", "Meaning"), *map(parameter_row, command.params))
    return f"\n## {name}\n\n`marble-line {usage}`\n\n{command.help}\n\n{rows}"


def commands_page() -> str:
    commands = commands_in(typer.main.get_command(app))
    return COMMANDS + "".join(command_section(*each) for each in commands)


def pages() -> dict[Path, str]:
    return {
        DOCS / "settings.md": settings_page(Settings()),
        DOCS / "alarms.md": alarms_page(),
        DOCS / "plc-words.md": words_page(),
        DOCS / "commands.md": commands_page(),
        DOCS / "architecture.md": with_stage_diagram(DOCS / "architecture.md"),
    }


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
