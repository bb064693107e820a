"""The `sim` command, which runs a shift on the simulated line."""

from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn

from marble_line.cli.line_options import ConsoleFlag, Namespace, RecordBag
from marble_line.cli.output import JsonFlag, err, fail_on, out, print_json, print_note, print_table
from marble_line.cli.photo_options import Bits, RawSize, read_options
from marble_line.common.errors import UsageError
from marble_line.common.tables import Table

if TYPE_CHECKING:
    from marble_line.bringup.settings import Settings
    from marble_line.sim.planning.plan import Plan
    from marble_line.sim.shift import Shift

commands = typer.Typer()

INTERRUPTED = 130


@commands.command()
def sim(
    images: Annotated[
        Path | None, typer.Option(metavar="DATA", help="Feed these photos, not synthetic stone.")
    ] = None,
    model: Annotated[
        Path | None, typer.Option(metavar="MODEL", help="Grade with this model, and train none.")
    ] = None,
    slabs: Annotated[
        int | None,
        typer.Option(
            min=1,
            max=10**8,
            metavar="N",
            help="How many slabs to feed.",
            show_default="the scenario's, or 24",
        ),
    ] = None,
    seed: Annotated[
        int, typer.Option(min=0, metavar="N", help="Seed of the stone, the world and the faults.")
    ] = 0,
    speed: Annotated[
        float | None,
        typer.Option(
            min=0,
            metavar="X",
            help="Times real time; 0 is as fast as it goes.",
            show_default="0, or 1 with --console",
        ),
    ] = None,
    scenario: Annotated[
        str, typer.Option(metavar="FILE", help="Faults to play: a file, or a shipped one's name.")
    ] = "",
    record: RecordBag = None,
    folder: Annotated[
        Path | None,
        typer.Option("--out", metavar="DIR", help="Keep the record, the model and a picture here."),
    ] = None,
    no_ros: Annotated[
        bool, typer.Option("--no-ros", help="Run the same stations without ROS, repeatably.")
    ] = False,
    console: ConsoleFlag = False,
    config: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="The line's settings.", show_default="the shipped line.yaml"
        ),
    ] = None,
    namespace: Namespace = "",
    raw_size: RawSize = None,
    bits: Bits = None,
    as_json: JsonFlag = False,
) -> None:
    """Run a shift on the simulated line."""
    from marble_line.bringup import graph
    from marble_line.bringup.settings import SHIPPED
    from marble_line.common.scratch import scratch_folder
    from marble_line.sim.planning.scenario import Scenario
    from marble_line.sim.prepare import SimOptions, prepare

    arguments = graph.in_namespace(namespace)
    if not console:  # the terminal shows the progress; the nodes still log to /rosout
        arguments += ["--ros-args", "--disable-stdout-logs"]
    if not (no_ros or graph.ros_is_installed()):
        print_note("ROS 2 is not installed here, so the line runs without it.")
        no_ros = True
    if no_ros and console:
        raise UsageError("--console needs ROS")
    with ExitStack() as stack:
        options = SimOptions(
            out=folder or stack.enter_context(scratch_folder()),
            config=config or SHIPPED,
            images=images,
            read_options=read_options(raw_size, bits),
            model=model,
            scenario=Scenario.load(scenario) if scenario else Scenario(),
            slabs=slabs,
            seed=seed,
            speed=float(console) if speed is None else speed,
            record=record,
            console=console,
        )
        settings, plan = prepare(options, print_note)
        shift = _run(settings, plan, None if no_ros else arguments)
        result, rows = shift.result, shift.referee.sheet
        if as_json:
            print_json(result | {"slabs": sorted(rows, key=lambda row: row["number"])})
        else:
            _print_pallets(rows, result)
        if folder:
            _draw(settings, plan)
    fail_on(options.unreadable + result["problems"])
    if result["misrouted"]:
        raise typer.Exit(1)
    if not (result["complete"] or console):
        raise typer.Exit(INTERRUPTED)


def _run(settings: "Settings", plan: "Plan", ros_arguments: list[str] | None) -> "Shift":
    from marble_line.bringup import graph

    with ShiftProgress(plan.slabs) as progress:
        if ros_arguments is None:
            from marble_line.sim.offline import OfflineLine

            line = OfflineLine(settings, plan)
            with suppress(KeyboardInterrupt):
                line.run(progress.show)
            return line.shift
        from marble_line.ros.runtime import run

        started: dict[str, Any] = {}

        def watch(nodes: Mapping[str, Any]) -> None:
            started.update(nodes)
            progress.show(nodes["world"].shift)

        run(graph.nodes_of(settings, simulated=True), plan.parameters, ros_arguments, watch)
        return started["world"].shift


class ShiftProgress(Progress):
    """A bar on a terminal; elsewhere, a line for each tenth of the shift."""

    def __init__(self, slabs: int) -> None:
        text = TextColumn("{task.description}", markup=False)
        columns = (BarColumn(), MofNCompleteColumn(), text)
        super().__init__(*columns, console=err, transient=True, disable=not err.is_terminal)
        self._slabs = slabs
        self._task = self.add_task("starting the nodes", total=slabs)
        self._shown = (0, "")

    def show(self, shift: "Shift") -> None:
        """Update the display with how far the shift has come."""
        if (line := shift.line) is None:
            return
        doing = line.alarms[0].text if line.alarms else line.state.name.lower()
        if (done := shift.done, doing) != self._shown:
            self._shown, before = (done, doing), self._shown[0]
            self.update(self._task, completed=done, description=doing)
            if self.disable and 10 * done // self._slabs > 10 * before // self._slabs:
                print_note(f"{done} of {self._slabs} slabs done")


def _print_pallets(rows: Iterable[dict[str, Any]], result: dict[str, Any]) -> None:
    stacked = [
        row | {"pallet": f"{row['product']} {row['pallet']}".removeprefix("default ")}
        for row in rows
        if row["pallet"]
    ]
    sizes = Counter((row["pallet"], row["size"]) for row in stacked)
    lines = []
    for name, count in sorted(Counter(row["pallet"] for row in stacked).items()):
        mix = [f"{size}: {n}" for (pallet, size), n in sorted(sizes.items()) if pallet == name]
        used = {row["pallet_id"] for row in stacked if row["pallet"] == name}
        lines.append([name, count, ", ".join(mix), len(used)])
    print_table(Table("", ["Pallet", "Slabs", "By size (cm)", "Pallets"], lines))
    summary = (
        "{fed} slabs fed in {seconds:.0f} s of line time: {placed} on a grade's pallet, "
        "{review} to review, {removed} removed, {on_line} still on the line, "
        "{misrouted} misrouted. That is {slabs_per_minute:.1f} slabs a minute."
    )
    out.print(summary.format(**result))


def _draw(settings: "Settings", plan: "Plan") -> None:
    from marble_line.sim.pallet_picture import draw_pallets

    picture = plan.out / "pallets.png"
    draw_pallets(Path(settings.line.record), plan.earlier_slabs, picture)
    print_note(f"Picture: {picture}")
