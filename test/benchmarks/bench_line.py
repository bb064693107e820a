"""The line itself: its simulation, its ROS links and its commands."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from harness import Row, data, race, seconds
from support.graphs import Processes, wait_until
from support.shifts import offline, played

from marble_line.bringup.settings import Settings
from marble_line.bringup.startup import prepare_line
from marble_line.common.images import find_images

TRANSPORT = [sys.executable, Path(__file__).with_name("transport.py")]
IDLE = 10
STOCK_PROFILE = """<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
<participant profile_name="stock" is_default_profile="true"><rtps/></participant></profiles>"""


def command(*arguments):
    words = [sys.executable, "-m", "marble_line", *map(str, arguments)]
    return lambda: subprocess.run(words, check=True, capture_output=True)


def simulation(folder):
    line = offline(folder / "shift", 500)
    took = seconds(lambda: played(line))
    real = line.shift.plan.result()["seconds"]
    note = f"the gantry and belt set {60 * 500 / real:.1f} slabs a minute"
    return Row("`--no-ros` line, 500 plain slabs", took, "real time", real, note=note)


def latencies(environment):
    with subprocess.Popen([*TRANSPORT, "send"], env=os.environ | environment):
        return json.loads(
            subprocess.check_output([*TRANSPORT, "receive"], env=os.environ | environment)
        )


def image_link(folder):
    (folder / "stock.xml").write_text(STOCK_PROFILE)
    ours, stock = latencies({}), latencies({"FASTDDS_DEFAULT_PROFILES_FILE": folder / "stock.xml"})
    note = f"{len(ours)} and {len(stock)} of 30 arrived"
    work = "8 MB image between two processes"
    return Row(work, np.median(ours), "default Fast DDS", np.median(stock), note=note)


def grade_link(model):
    with Processes({"classifier.model": str(model)}) as graph:
        graph.start("classifier")
        times = json.loads(subprocess.check_output([*TRANSPORT, "grade", model]))
    over_ros, direct = np.median(times, axis=0)
    note = f"{1000 * (over_ros - direct):.0f} ms more; {60 / over_ros:.0f} slabs a minute"
    work = "2000x1333 image in to grade out, classifier node"
    return Row(work, over_ros, "the same call from Python", direct, note=note)


def idle(folder, model):
    """With simulated devices, whose world is left out of the count."""
    Settings().changed({"classifier": {"model": str(model)}}).save(folder / "line.yaml")
    nodes, parameters = prepare_line(folder / "line.yaml", None, False, folder, lambda _: None)

    def used():
        pids = [process.pid for name, process in graph.running.items() if name != "world"]
        fields = [Path(f"/proc/{pid}/stat").read_text().split() for pid in pids]
        return sum(int(each[13]) + int(each[14]) for each in fields) / os.sysconf("SC_CLK_TCK")

    def ready():
        status = subprocess.run(
            [sys.executable, "-m", "marble_line", "status"], capture_output=True
        )
        return status.returncode == 0 and b"Alarm" not in status.stdout

    with Processes(parameters) as graph:
        for name in nodes:
            graph.start(name)
        wait_until(ready)
        before = used()
        time.sleep(IDLE)
        cpu = (used() - before) / IDLE
    return Row("CPU that an idle line uses each second", cpu, note="a process a node")


def rows():
    with TemporaryDirectory() as name:
        folder, photo = Path(name), find_images(data() / "ddom")[0]
        model = folder / "model.marble"
        yield simulation(folder)
        yield race("`--help`", command("--help"))
        few = folder / "few"
        for path in find_images(data() / "ddom")[::15]:
            (few / path.parent.name).mkdir(parents=True, exist_ok=True)
            (few / path.parent.name / path.name).symlink_to(path.absolute())
        yield Row("`train`, 30 photos", seconds(command("train", few, "-o", model)))
        yield race("`grade`, one photo", command("grade", model, photo), repeats=3)
        yield race("`inspect`, one photo", command("inspect", photo), repeats=3)
        yield race(
            "`features`, one photo", command("features", photo, "--recipe", "sdh"), repeats=3
        )
        yield image_link(folder)
        yield grade_link(model)
        yield idle(folder, model)
