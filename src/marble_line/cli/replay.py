"""`replay`, and the `bag` commands."""

import shlex
from collections import Counter
from collections.abc import Iterable
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from marble_line.cli.output import JsonFlag, err, fail_on, out, print_json, print_note, print_table
from marble_line.cli.photo_options import Bits
from marble_line.common.errors import UsageError
from marble_line.common.tables import Table

if TYPE_CHECKING:
    from marble_line.bags.reader import Bag
    from marble_line.bags.regrade import Regraded

commands = typer.Typer()
bag_commands = typer.Typer(help="Export a bag's slabs, or repair it.", no_args_is_help=True)
commands.add_typer(bag_commands, name="bag")

BagPath = Annotated[Path, typer.Argument(help="A rosbag2 folder, or an .mcap or .db3 file.")]
Topic = Annotated[
    str, typer.Option(metavar="TOPIC", help="The image topic, if the bag has several.")
]


@commands.command()
def replay(
    bag: BagPath,
    model: Annotated[
        Path | None,
        typer.Option(metavar="MODEL", help="Grade with this model, not with the one in the bag."),
    ] = None,
    topic: Topic = "",
    bits: Bits = None,
    as_json: JsonFlag = False,
) -> None:
    """Grade a bag's slabs again, and list those whose grade changed."""
    from marble_line.bags.line_bag import LineBag
    from marble_line.bags.reader import Bag
    from marble_line.bags.regrade import regrade
    from marble_line.bags.slabs import slabs_in
    from marble_line.grading.model import Model

    source = LineBag(Bag(bag), topic, bits=bits or 0)
    moves: Counter[tuple[str, str]] = Counter()
    changes: list[Regraded] = []
    first_grades: list[Regraded] = []
    with err.status("Grading") as status:
        for slab in regrade(slabs_in(source), Model.load(model) if model else None):
            moves[slab.was.name if slab.was else "(none)", slab.now.name] += 1
            status.update(f"{moves.total()} slabs graded")
            if slab.changed or not slab.was:
                (changes if slab.was else first_grades).append(slab)
    if as_json:
        result: dict[str, Any] = {"slabs": moves.total(), "changed": len(changes)}
        result["changes"] = [asdict(slab) for slab in changes]
        result["first_grades"] = [{"id": slab.id, **asdict(slab.now)} for slab in first_grades]
        print_json(result | {"problems": source.bag.problems})
    else:
        _print_replay(moves, changes, first_grades)
    _report_on(source.bag)


def _print_replay(
    moves: Counter[tuple[str, str]], changes: list["Regraded"], first_grades: list["Regraded"]
) -> None:
    for slab in changes + first_grades:
        was = f"{slab.was.name} {slab.was.confidence:.0%} -> " if slab.was else ""
        out.print(f"{slab.id}  {was}{slab.now.name} {slab.now.confidence:.0%}", soft_wrap=True)
    _print_counts(("Recorded", "Now"), sorted(moves.items()))
    ungraded = f", {len(first_grades)} had no grade in the bag" if first_grades else ""
    out.print(f"{moves.total()} slabs, {len(changes)} changed{ungraded}")


def _print_counts(headings: tuple[str, ...], rows: Iterable[tuple[tuple[str, ...], int]]) -> None:
    print_table(Table("", [*headings, "Slabs"], [[*names, count] for names, count in rows]))


def _report_on(bag: "Bag") -> None:
    for note in bag.notes:
        print_note(f"note: {note}")
    fail_on(bag.problems)


@bag_commands.command()
def export(
    bag: BagPath,
    folder: Annotated[Path, typer.Argument(help="A new folder for the photos.")],
    topic: Topic = "",
    bits: Bits = None,
) -> None:
    """Save a bag's slabs as lossless photos, in a subfolder for each recorded grade."""
    from marble_line.bags import export as exporting
    from marble_line.bags.line_bag import LineBag
    from marble_line.bags.reader import Bag
    from marble_line.bags.slabs import slabs_in

    source = LineBag(Bag(bag), topic, keep_frames=True, bits=bits or 0)
    with err.status("Saving the photos"):
        done = exporting.export(slabs_in(source), folder)
    rows = [((grade or "(to sort)",), count) for grade, count in sorted(done.grades.items())]
    _print_counts(("Grade",), rows)
    scale = f" --mm-per-pixel {done.metres_per_pixel * 1000:.4g}" if done.metres_per_pixel else ""
    calibration = " --calibration FILE" if done.calibration else ""
    print_note("Any grades here are the model's own. Check them and sort the rest, then run:")
    print_note(f"  marble-line train {shlex.quote(str(folder))} -o MODEL{scale}{calibration}")
    _report_on(source.bag)


@bag_commands.command()
def repair(bag: Annotated[Path, typer.Argument(help="The folder of a bag of ours.")]) -> None:
    """Close and index the files that a crash left open, for other programs to read."""
    from marble_line.bags.folder import BagFolder
    from marble_line.bags.metadata import METADATA

    if not (bag / METADATA).is_file():
        raise UsageError(f"{bag}: not a bag's folder; it has no {METADATA}")
    with closing(BagFolder(bag)) as folder:
        repaired = folder.scan_and_repair()
    out.print("\n".join(f"Repaired {path}" for path in repaired) or "Nothing needed repair.")
