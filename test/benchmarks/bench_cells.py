"""The gates cell under ROS against the wall clock, ever faster until a grade is late."""

import os
import subprocess
import sys
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from harness import Row, data
from support.graphs import Processes
from support.shifts import query

from marble_line.bringup.assembly import stations_of
from marble_line.bringup.settings import Settings
from marble_line.common.files import CONFIG
from marble_line.common.images import find_images, read_image, write_image
from marble_line.sim.planning.plan import Plan
from marble_line.sim.rendering.optics import Optics, SlabInView, render

WORLD = Path(__file__).with_name("wall_clock_world.py")
SPEEDS = (1.0, 1.12, 1.25, 1.45)  # m/s
SLABS = 150
SIDES = (1000, 500)  # pixels of a 30 cm face
OPTICS = Optics(field_length=0.48, field_width=0.4, distortion=0.0, grey_patch=False)


def face(path, side):
    return cv2.resize(read_image(path)[:400, :400], (side, side), interpolation=cv2.INTER_CUBIC)


def prepare(folder, side):
    """Teach the default recipe on some D-DOM photos, and draw frames of others on a belt."""
    photos, noise = find_images(data() / "ddom"), np.random.default_rng(0)
    for path in photos[::7]:
        write_image(folder / "taught" / path.parent.name / f"{path.stem}.bmp", face(path, side))
    train = [sys.executable, "-m", "marble_line", "train", folder / "taught"]
    subprocess.run([*train, "-o", folder / "model.marble"], check=True, capture_output=True)
    slabs = (SlabInView(face(path, side), 0.3, 0.3) for path in photos[3::14])
    frames = [render(OPTICS, [slab], 0.3 / side / 0.98, noise) for slab in slabs]
    np.save(folder / "frames.npy", np.array(frames))


def shift(folder, speed):
    """The world's counts, and why slabs went to review."""
    plan = Plan(out=folder / f"at {speed}", start=0, slabs=SLABS, lockstep=False)
    settings = Settings.load(CONFIG / "cells/gates.yaml").changed(
        {
            "belt": {"speed": speed},
            "line": {"record": str(plan.out / "record")},
            "classifier": {"model": str(folder / "model.marble")},
            "pallets": {"max_count": SLABS, "max_height": 3, "max_mass": 2000},
        }
    )
    plan.save(settings)
    with Processes(plan.parameters) as graph:
        for name in stations_of(settings):
            graph.start(name, "--disable-stdout-logs")
        world = [sys.executable, WORLD, plan.file, folder / "frames.npy"]
        subprocess.run(world, check=True, timeout=900)
    reasons = query(plan.out, "SELECT reason FROM slabs WHERE place = 'review'")
    return plan.result(), Counter(reason for (reason,) in reasons)


def trials(folder, side):
    prepare(folder, side)
    for speed in SPEEDS:
        result, reasons = shift(folder, speed)
        late = sum(n for why, n in reasons.items() if "in time" in why or "passed" in why)
        missed = sum(n for why, n in reasons.items() if "did not take" in why)
        note = (
            f"{result['pace']:.0f} slabs a minute; of {SLABS}, {late} late, {missed} missed by a "
            f"gate, {result.get('removed', 0)} removed, {result['misrouted']} misrouted, "
            f"{len(result['mishaps'])} struck"
        )
        work = f"Gates cell on the wall clock, {side}x{side}, {speed} m/s, each slab"
        yield Row(work, 60 / result["pace"], note=note)
        if late:
            return


def rows():
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    for side in SIDES:
        with TemporaryDirectory() as name:
            yield from trials(Path(name), side)
