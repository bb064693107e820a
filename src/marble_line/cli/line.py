"""`check` and `run`, and the commands that talk to a running line."""

import getpass
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from marble_line.cli.line_options import Config, ConsoleFlag, Namespace, RecordBag
from marble_line.cli.output import JsonFlag, out, print_json, print_note
from marble_line.common.errors import MarbleLineError

if TYPE_CHECKING:
    from marble_line.devices.protocols import Device
    from marble_line.devices.settings import DriverSettings
    from marble_line.line.messages import LineState, Question, Request

commands = typer.Typer()


@commands.command()
def check(
    config: Config,
    namespace: Namespace = "",
    as_json: JsonFlag = False,
) -> None:
    """Test the layout, the model and each device, without moving anything."""
    from marble_line.bringup.assembly import require_named_devices
    from marble_line.bringup.check import PROBLEM, check_line
    from marble_line.bringup.settings import Settings

    settings, failed = Settings.load(config), set()
    require_named_devices(settings, config)
    for part, status, detail in check_line(settings, partial(_open_over_ros, namespace)):
        if as_json:
            print_json({"part": part, "status": status, "detail": detail})
        else:
            out.print(f"{part:<12} {status:<10} {detail}".rstrip(), soft_wrap=True)
        if status == PROBLEM:
            failed.add(part)
    if failed:
        raise typer.Exit(2 if "layout" in failed else 1)


@contextmanager
def _open_over_ros(namespace: str, settings: "DriverSettings") -> Iterator["Device"]:
    from marble_line.bringup import graph
    from marble_line.devices.drivers import open_device

    graph.require_ros()
    from marble_line.ros.runtime import on_standalone_node, ros_context

    with (
        ros_context(graph.in_namespace(namespace)),
        on_standalone_node("check", partial(open_device, settings)) as device,
    ):
        yield device


@commands.command()
def run(
    config: Config,
    record: RecordBag = None,
    console: ConsoleFlag = False,
    namespace: Namespace = "",
) -> None:
    """Run a real line until Ctrl-C. It starts stopped, and waits for an operator."""
    from marble_line.bringup import graph
    from marble_line.bringup.startup import prepare_line
    from marble_line.common.scratch import scratch_folder

    graph.require_ros()
    arguments = graph.in_namespace(namespace)
    from marble_line.ros import runtime

    with scratch_folder() as folder:
        nodes, parameters = prepare_line(config, record, console, folder, print_note)
        runtime.run(nodes, parameters, arguments)


@commands.command()
def operate(
    action: Annotated[
        str,
        typer.Argument(
            help="start, stop, hold, reset, clear, bays_empty, belt_cleared, slab_found, speed, "
            "outlet_pause, outlet_resume, job, use_model, add_grade, review, where, move, scrap, "
            "correct_format, correct_job, print_label, pallet_swapped, pallet_put_back, "
            "pallet_closed, pallet_stocked or pallet_returned."
        ),
    ],
    subject: Annotated[
        str,
        typer.Option(
            "--subject",
            "--product",
            metavar="ID",
            help="The slab's or the pallet's ID, an outlet's name, or a job's product.",
        ),
    ] = "",
    value: Annotated[
        str,
        typer.Option(metavar="VALUE", help="The count, answer, grade, pallet, bay, path or speed."),
    ] = "",
    order: Annotated[str, typer.Option(metavar="NAME", help="A job's order.")] = "",
    block: Annotated[str, typer.Option(metavar="NAME", help="A job's block.")] = "",
    quantity: Annotated[
        list[str] | None,
        typer.Option(
            metavar="AMOUNT",
            help="What the order asks for, as extra=120m2 or low=40. Repeat it for each grade.",
        ),
    ] = None,
    namespace: Namespace = "",
) -> None:
    """Give a running line a command, or answer its question."""
    from marble_line.line.messages import Request

    items = tuple(quantity or ())
    request = Request(action, subject, value, getpass.getuser(), order, block, items)
    print_note(send(request, namespace) or "Done.")


def send(request: "Request", namespace: str) -> str:
    """Send a request to the running line. Return its reply, or raise the cause of its refusal."""
    from marble_line.bringup import graph

    graph.require_ros()
    from marble_line.ros import client

    reply = client.operate(request, graph.in_namespace(namespace))
    if not reply.success:
        raise MarbleLineError(reply.message)
    return reply.message


@commands.command()
def status(
    check: Annotated[
        bool, typer.Option("--check", help="Exit with 1 if the line cannot produce.")
    ] = False,
    namespace: Namespace = "",
    as_json: JsonFlag = False,
) -> None:
    """Show a running line's state, job, alarms, questions, outlets and pallets."""
    from marble_line.bringup import graph

    graph.require_ros()
    from marble_line.plant.health import problem_of
    from marble_line.ros import client

    line = client.line_state(graph.in_namespace(namespace))
    if as_json:
        print_json(asdict(line))
    else:
        out.print("\n".join(_in_words(line, namespace)), soft_wrap=True)
    if check and (problem := problem_of(line)):
        raise MarbleLineError(problem)


def _in_words(line: "LineState", namespace: str) -> Iterator[str]:
    from marble_line.line.jobs import job_title

    yield f"{line.state.name.title()}: {len(line.slabs)} on the belt, {line.finished} stacked"
    if line.simulated:
        yield f"Simulated, so this is not real production: {', '.join(line.simulated)}"
    job = line.job
    finishing = f"; {job.earlier_slabs} of the last job still on the line" * bool(job.earlier_slabs)
    yield f"Job {job.job_id}: {job_title(job.product, job.order, job.block)}{finishing}"
    for each in job.progress:
        made = f"{round(each.made, 2):g} of {each.ordered:g} {each.unit}"
        yield f"  {each.grade or 'any grade'}: {made}{', met' * each.met}"
    for alarm in line.alarms:
        yield f"Alarm {alarm.code} at {alarm.place}: {alarm.text}. {alarm.remedy}"
    for question in line.questions:
        yield question.text
        yield from (f"  {command}" for command in answers_to(question, namespace))
    for outlet in line.outlets:
        problem = f" ({outlet.problem})" * bool(outlet.problem)
        yield f"{outlet.name.capitalize()}: {outlet.state}{problem}, {outlet.finished} taken"
    for pallet in line.pallets:
        filled = f"{pallet.count} of {pallet.capacity}"
        lot = job_title(pallet.product, pallet.order, pallet.block)
        yield f"Bay {pallet.bay}: {pallet.pallet_id}, {pallet.destination}, {filled} ({lot})"


def answers_to(question: "Question", namespace: str) -> Iterator[str]:
    """Commands to paste: one for each choice, and none that answers in the operator's place."""
    words = ["marble-line", "operate", question.action]
    words += ["--namespace", namespace] if namespace else []
    words += ["--subject", question.subject] if question.subject else []
    for choice in question.choices:
        yield shlex.join([*words, "--value", choice])
    if not question.choices:
        yield f"{shlex.join(words)} --value COUNT    # the line tracked {question.expected}"
