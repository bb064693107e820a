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
from contextlib import ExitStack, contextmanager, suppress
from importlib import import_module
from importlib.metadata import version

import rclpy
from rclpy.exceptions import InvalidNamespaceException
from rclpy.executors import ExternalShutdownException, SingleThreadedExecutor
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.logging import get_logger
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.signals import SignalHandlerOptions

from marble_line.assembly import STATIONS
from marble_line.errors import UsageError
from marble_line.files import CONFIG
from marble_line.leftovers import reclaim_shared_memory
from marble_line.ros import discovery
from marble_line.ros.node import Endings, LineNode

#: Seconds after which a shutdown that is stuck says where, and ends the process.
LONGEST_SHUTDOWN = 45

#: The module and class of each node. A module is imported only if its node runs.
NODES = dict.fromkeys(STATIONS, ("stations", "StationNode")) | {
    "conveyor": ("stations", "ConveyorNode"),
    "camera": ("camera", "CameraNode"),
    "classifier": ("classifier", "ClassifierNode"),
    "world": ("world", "WorldNode"),
    "view": ("view", "ViewNode"),
    "recorder": ("recorder", "RecorderNode"),
    "player": ("player", "PlayerNode"),
    "console": ("console", "ConsoleNode"),
}


@contextmanager
def ros(arguments: Sequence[str] = ()) -> Iterator[None]:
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
    except rclpy_implementation.RCLError as error:
        if not str(error).startswith(("failed to initialize rcl", "error creating node")):
            raise
        cause = str(error).partition(", at /")[0].splitlines()[0]
        given = ", ".join(sorted(name for name in os.environ if name.startswith("ROS_")))
        raise UsageError(f"ROS did not start ({cause}); check {given}") from error
    finally:
        rclpy.try_shutdown()


def _reuse_freed_frames() -> None:
    """glibc hands each freed frame back to the kernel, and faulting it in again takes longer
    than sending it. These are M_MMAP_THRESHOLD and M_TRIM_THRESHOLD."""
    if platform.libc_ver()[0] == "glibc":
        for option, size in ((-3, 32 << 20), (-1, 256 << 20)):
            ctypes.CDLL(None).mallopt(option, size)


@contextmanager
def spinning(node: Node, endings: Endings) -> Iterator[None]:
    """Each node has an executor of its own: one shared by all would wake for every entity."""
    executor = SingleThreadedExecutor()
    executor.add_node(node)
    stopped = threading.Event()

    def spin() -> None:
        try:
            with suppress(ExternalShutdownException):
                while not stopped.is_set():
                    executor.spin_once()
        except BaseException as error:
            endings.put(error)

    thread = threading.Thread(target=spin, name=f"{node.get_name()} executor", daemon=True)
    thread.start()
    try:
        yield
    finally:
        # `shutdown` destroys what would wake the thread, so the thread must have ended by then.
        executor.create_task(stopped.set)
        thread.join()
        executor.shutdown()


def run(
    names: Sequence[str],
    parameters: Mapping[str, str],
    arguments: Sequence[str] = (),
    watch: Callable[[Mapping[str, LineNode]], None] = lambda _: None,
) -> bool:
    """Whether the nodes finished by themselves, and not by a signal. A node's error is raised."""
    if "conveyor" in names and discovery.is_stock_default():
        get_logger("conveyor").info(discovery.NARROWED)
    endings: Endings = queue.SimpleQueue()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: endings.put(KeyboardInterrupt()))
    overrides = [Parameter(name, value=value) for name, value in parameters.items()]
    with ExitStack() as running:
        running.callback(faulthandler.cancel_dump_traceback_later)
        running.enter_context(ros(arguments))
        nodes: dict[str, LineNode] = {}
        for name in names:
            module, kind = NODES[name]
            make = getattr(import_module(f"{__package__}.{module}"), kind)
            nodes[name] = make(name, endings, parameter_overrides=overrides)
            running.callback(nodes[name].destroy_node)
        for node in reversed(nodes.values()):
            running.enter_context(spinning(node, endings))
            node.begin()
            running.callback(node.end)
            running.callback(node.ending.set)
        ending = _wait(endings, lambda: watch(nodes))
        faulthandler.dump_traceback_later(LONGEST_SHUTDOWN, file=2, exit=True)
    while not endings.empty() and isinstance(ending, KeyboardInterrupt | None):
        ending = endings.get() or ending  # something may have failed while closing
    if not isinstance(ending, KeyboardInterrupt | None):
        raise ending
    return ending is None


def _wait(endings: Endings, meanwhile: Callable[[], None]) -> BaseException | None:
    while True:
        meanwhile()
        with suppress(queue.Empty):
            return endings.get(timeout=0.2)
