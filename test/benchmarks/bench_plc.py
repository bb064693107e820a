"""From a PLC's trigger to our answer, with a process for each node, over each transport."""

import os
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from bench_cells import prepare
from harness import Row, seconds
from support.graphs import Processes, wait_until
from support.plants import free_port, is_listening

from marble_line.bringup.grader import ModelGrader
from marble_line.bringup.settings import Settings
from marble_line.common.files import CONFIG
from marble_line.grading.model import Model
from marble_line.line.messages import SlabImage
from marble_line.sim.world.plc_clients import CLIENTS
from marble_line.vision.acquisition.frame_processor import FrameProcessor

SIDE, SLABS = 1000, 25
SCALE = 0.3 / SIDE / 0.98
POLL = 0.005  # s, as a PLC's scan

#: The camera's node, with a camera that gives a dark frame and then those that were prepared.
CAMERA = """
import itertools, sys, types, numpy
from marble_line.devices.protocols import Frame
from marble_line.ros import runtime
from marble_line.ros.nodes import station
frames = numpy.load(sys.argv[1])
frames = itertools.chain([frames[0] * 0], frames)
camera = types.SimpleNamespace(check=int, close=int, capture=lambda: Frame(next(frames)))
station.open_device = lambda *_: camera
runtime.run(["camera"], {"config": sys.argv[2]}, ["--ros-args", "--disable-stdout-logs"])
"""


class Plc:
    def __init__(self, client):
        self.client, self.words, self._sent = client, [0] * 28, []

    def scan(self):
        self.words[0] = int(time.monotonic() * 4) % 1000 + 1
        if self.words != self._sent:
            self.client.write(self.words)
            self._sent = self.words[:]
        return self.client.read()

    def until(self, word, value):
        wait_until(lambda: self.scan()[word] == value, meanwhile=lambda: time.sleep(POLL))

    def ask(self, number):
        self.words[1:4], self.words[9] = (number, 0, number), number
        self.until(4, number)

    def report(self, number):
        self.words[1], self.words[4:9] = 0, (number, number, 0, number, 0)
        self.until(24, number)


def measure(folder, protocol, grader):
    lanes = dict(zip(("A", "B", "C", "review"), (1, 2, 3, 4), strict=True))
    changes = {
        "line": {"record": str(folder / protocol)},
        "classifier": {"model": str(folder / "model.marble")},
        "camera": {"metres_per_pixel": SCALE},
        "plc": {"lanes": lanes},
        "devices": {"camera": {"backend": "opencv"}, "plc": {"server": {"port": free_port()}}},
    }
    settings = Settings.load(CONFIG / f"cells/plc-{protocol}.yaml").changed(changes)
    settings.save(config := folder / f"{protocol}.yaml")
    port, processor = settings.devices.plc.server.port, FrameProcessor(None, None)

    def grade(frame):
        seen = processor.process(frame, SCALE, 0.02, None)
        grader.grade(SlabImage(0.0, "", 0.0, seen.pixels, seen.metres_per_pixel, "", seen.size))

    times = []
    with Processes({"config": str(config)}) as graph:
        for name in ("plc", "conveyor", "classifier"):
            graph.start(name, "--disable-stdout-logs")
        command = [sys.executable, "-c", CAMERA, folder / "frames.npy", config]
        graph.running["camera"] = subprocess.Popen(command)
        wait_until(lambda: is_listening(port))
        with closing(CLIENTS[protocol](port)) as client:
            (plc := Plc(client)).until(1, 1)
            for number, frame in enumerate(np.load(folder / "frames.npy")[:SLABS], 1):
                asked = seconds(lambda number=number: plc.ask(number))
                plc.report(number)
                time.sleep(0.2)  # for the record's index of keypoints
                times.append((asked, seconds(lambda frame=frame: grade(frame))))
                plc.until(1, 1)
    (ours, direct), more = np.median(times, axis=0), np.median(-np.diff(times))
    work = f"Trigger to answer over {protocol}, {SIDE}x{SIDE}"
    return Row(work, ours, "the same frame from Python", direct, note=f"{1000 * more:.0f} ms more")


def rows():
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    with TemporaryDirectory() as name:
        prepare(folder := Path(name), SIDE)
        grader = ModelGrader(Model.load(folder / "model.marble"))
        for protocol in CLIENTS:
            yield measure(folder, protocol, grader)
