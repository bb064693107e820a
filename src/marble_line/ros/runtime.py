"""Runs one node, or the whole graph, in this process until it is told to stop."""

import ctypes
import faulthandler
import os
import platform
import queue
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from importlib import import_module
from importlib.metadata import version
from typing import TypeVar

import rclpy
from rclpy.exceptions import InvalidNamespaceException
from rclpy.executors import ExternalShutdownException, SingleThreadedExecutor
from rclpy.logging import get_logger
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.signals import SignalHandlerOptions

from marble_line.bringup.assembly import STATIONS, station_kind
from marble_line.common.errors import UsageError
from marble_line.common.files import CONFIG
from marble_line.common.scratch import reclaim_shared_memory
from marble_line.devices.protocols import Device
from marble_line.ros import discovery
from marble_line.ros.node import ExitQueue, LineNode

D = TypeVar("D", bound=Device)

#: Seconds after which a shutdown that is stuck says where, and ends the process.
LONGEST_SHUTDOWN = 45

#: The module and class of each node. A module is imported only if its node runs.
NODES = dict.fromkeys(STATIONS, ("station", "StationNode")) | {
    "conveyor": ("station", "ConveyorNode"),
    "camera": ("camera", "CameraNode"),
    "classifier": ("classifier", "ClassifierNode"),
    "world": ("world", "WorldNode"),
    "view": ("view", "ViewNode"),
    "recorder": ("recorder", "RecorderNode"),
    "player": ("player", "PlayerNode"),
    "console": ("console", "ConsoleNode"),
    "plant": ("plant", "PlantNode"),
}


@contextmanager
def ros_context(arguments: Sequence[str] = ()) -> Iterator[None]:
    """Start rclpy, by default on this machine alone, and with room for large images."""
    discovery.stay_on_this_machine_by_default()
    os.environ.setdefault("AMENT_PREFIX_PATH", sys.prefix)
    # Jazzy (rclpy 7) has Fast DDS 2, which knows the variable only by its older name.
    product = "FASTRTPS" if version("rclpy").startswith("7.") else "FASTDDS"
    if not any(name.endswith("_DEFAULT_PROFILES_FILE") for name in os.environ):
        os.environ[f"{product}_DEFAULT_PROFILES_FILE"] = str(CONFIG / "fastdds.xml")
    _reuse_freed_frames()
    reclaim_shared_memory()
    try:
        rclpy.init(args=list(arguments), signal_handler_options=SignalHandlerOptions.NO)
        yield
    except InvalidNamespaceException as error:
        raise UsageError(" ".join(str(error).split())) from error
    except RuntimeError as error:
        if not str(error).startswith(("failed to initialize rcl", "error creating node")):
            raise
        cause = str(error).partition(", at /")[0].splitlines()[0]
        given = ", ".join(sorted(name for name in os.environ if name.startswith("ROS_")))
        raise UsageError(f"ROS did not start ({cause}); check {given}") from error
    finally:
        rclpy.try_shutdown()


def _reuse_freed_frames() -> None:
    """glibc hands each freed frame back to the kernel, and faulting it in again takes longer
    than filling it. These are M_MMAP_THRESHOLD and M_TRIM_THRESHOLD."""
    if platform.libc_ver()[0] == "glibc":
        for option, size in ((-3, 32 << 20), (-1, 256 << 20)):
            ctypes.CDLL(None).mallopt(option, size)


@contextmanager
def spinning(node: Node, exits: ExitQueue) -> Iterator[None]:
    """Spin a node on a thread until the block ends. A callback's exception is put in `exits`.

    Each node has an executor of its own, since one shared by all would wake for every entity.
    """
    executor = SingleThreadedExecutor()
    executor.add_node(node)
    stopped = threading.Event()

    def spin() -> None:
        try:
            with suppress(ExternalShutdownException):
                while not stopped.is_set():
                    executor.spin_once()
        except BaseException as error:
            exits.put(error)

    thread = threading.Thread(target=spin, name=f"{node.get_name()} executor", daemon=True)
    thread.start()
    try:
        yield
    finally:
        # `shutdown` destroys what would wake the thread, so the thread must have ended by then.
        executor.create_task(stopped.set)
        thread.join()
        executor.shutdown()


@contextmanager
def on_standalone_node(name: str, equip: Callable[[Node], D]) -> Iterator[D]:
    """Give the device that `equip` builds on a new node, which spins until the block ends."""
    exits: ExitQueue = queue.SimpleQueue()
    with ExitStack() as opened:
        node = Node(name)
        opened.callback(node.destroy_node)
        device = opened.enter_context(closing(equip(node)))
        opened.enter_context(spinning(node, exits))
        yield device
    if not exits.empty() and (error := exits.get()):
        raise error


def run(
    names: Sequence[str],
    parameters: Mapping[str, str],
    arguments: Sequence[str] = (),
    watch: Callable[[Mapping[str, LineNode]], None] = lambda _: None,
) -> bool:
    """Run these nodes until one finishes or a signal comes, and return True in the first case.

    A node's error is raised. `watch` is called with the nodes five times a second.
    """
    if "conveyor" in names and discovery.is_stock_default():
        get_logger("conveyor").info(discovery.NARROWED)
    exits: ExitQueue = queue.SimpleQueue()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: exits.put(KeyboardInterrupt()))
    overrides = [Parameter(name, value=value) for name, value in parameters.items()]
    with ExitStack() as running:
        running.callback(faulthandler.cancel_dump_traceback_later)
        running.enter_context(ros_context(arguments))
        nodes: dict[str, LineNode] = {}
        for name in names:
            module, kind = NODES[station_kind(name)]
            make = getattr(import_module(f"{__package__}.nodes.{module}"), kind)
            nodes[name] = make(name, exits, parameter_overrides=overrides)
            running.callback(nodes[name].destroy_node)
        for node in reversed(nodes.values()):
            running.enter_context(spinning(node, exits))
            node.on_start()
            running.callback(node.on_shutdown)
            running.callback(node.shutting_down.set)
        outcome = _wait(exits, lambda: watch(nodes))
        faulthandler.dump_traceback_later(LONGEST_SHUTDOWN, file=2, exit=True)
    while not exits.empty() and isinstance(outcome, KeyboardInterrupt | None):
        outcome = exits.get() or outcome  # something may have failed while closing
    if not isinstance(outcome, KeyboardInterrupt | None):
        raise outcome
    return outcome is None


def _wait(exits: ExitQueue, meanwhile: Callable[[], None]) -> BaseException | None:
    while True:
        meanwhile()
        with suppress(queue.Empty):
            return exits.get(timeout=0.2)
