"""Real ROS 2 processes, for tests."""

import itertools
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from marble_line.bringup.assembly import stations_of
from marble_line.bringup.graph import ros_is_installed
from marble_line.bringup.settings import Settings

#: Those of the shipped line.
STATIONS = stations_of(Settings.load())

needs_ros = pytest.mark.skipif(not ros_is_installed(), reason="ROS 2 is not installed")

_domains = itertools.count(os.getpid() * 7)


def new_domain():
    """A domain from 1 to 100. Each of pytest-xdist's workers has a share of its own."""
    workers = int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", 1))
    worker = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
    return 1 + worker % workers + workers * (next(_domains) % (100 // workers))


def wait_until(condition, seconds=180, meanwhile=lambda: time.sleep(0.05)):
    deadline = time.monotonic() + seconds
    while not (outcome := condition()):
        assert time.monotonic() < deadline, "it never happened"
        meanwhile()
    return outcome


class Processes:
    """One process a node, in the ROS domain of the environment."""

    def __init__(self, parameters):
        self.parameters = parameters
        self.running = {}
        self._segments = set()

    def start(self, name, *arguments, prefix=()):
        given = [word for pair in self.parameters.items() for word in ("-p", ":=".join(pair))]
        command = [sys.executable, "-m", "marble_line.ros", name, "--ros-args", *given, *arguments]
        self.running[name] = subprocess.Popen([*prefix, *command])

    def start_together(self, label, names, *arguments, prefix=()):
        """In one process, which starts sooner than many."""
        call = f"run({list(names)}, {self.parameters}, {['--ros-args', *arguments]})"
        program = f"from marble_line.ros.runtime import run; {call}"
        self.running[label] = subprocess.Popen([*prefix, sys.executable, "-c", program])

    def kill(self, *names):
        """As a crash would, but without leaving its shared memory behind."""
        segments = set()
        for name in names:
            maps = Path(f"/proc/{self.running[name].pid}/maps").read_text().split()
            segments |= {word for word in maps if word.startswith("/dev/shm/fast")}
            self.running[name].kill()
        for name in names:
            self.running.pop(name).wait()
        self._segments |= segments

    def stop(self):
        """Ctrl-C for all. Gives each one's exit code."""
        for process in self.running.values():
            process.send_signal(signal.SIGINT)
        return {name: process.wait(60) for name, process in self.running.items()}

    def __enter__(self):
        return self

    def __exit__(self, *_):
        try:
            self.stop()
        finally:
            for process in self.running.values():
                process.kill()
            for segment in self._segments:
                if "_port" not in segment:
                    Path(segment).unlink(missing_ok=True)


#: The line of a settings file that asks for every device to be simulated.
ALL_SIMULATED = (
    "devices: {sensors: {backend: sim}, drive: {backend: sim}, camera: {backend: sim}, "
    "printer: {backend: sim}, scanner: {backend: sim}, robot: {backend: sim}}\n"
)
