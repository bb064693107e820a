"""Inspection, the camera's work on a frame, and the search for slabs that look alike."""

import numpy as np
from harness import BINCOUNT, bincount_histograms, race, stone, threads

from marble_line.sim.rendering.optics import GREY_PATCH, Optics, SlabInView, render
from marble_line.sim.rendering.stone import add_crack, synthetic_slab
from marble_line.vision.acquisition.frame_processor import FrameProcessor
from marble_line.vision.inspection.inspector import inspect
from marble_line.vision.inspection.similarity import distances, signature

SCALE = 0.0003


def inspecting(height, width, note=""):
    rgb = add_crack(stone(height, width), seed=0)
    return race(
        f"Cracks, shade and likeness, {width}x{height}, two threads",
        lambda: inspect(rgb, SCALE),
        BINCOUNT,
        lambda: bincount_histograms(rgb),
        note=note,
    )


def rows():
    with threads(2):
        yield inspecting(256, 256)
        yield inspecting(1333, 2000, "target: at most 2x the baseline's time")
        yield inspecting(4001, 5999)

        sound = synthetic_slab("extra", (1333, 2000), seed=0)
        yield race(
            "The same on a sound synthetic slab, 2000x1333",
            lambda: inspect(sound, SCALE),
            BINCOUNT,
            lambda: bincount_histograms(sound),
        )

        slab = stone(1333, 2000)
        lying = SlabInView(slab, 0.6, 0.4, skew=0.02)
        frame = render(Optics(), [lying], SCALE, np.random.default_rng(0))
        camera = FrameProcessor(None, GREY_PATCH)
        yield race(
            "Cut out and measure a slab, 3000x2000 frame, two threads",
            lambda: camera.process(frame, SCALE, lying.thickness),
        )

        wanted = signature(slab)
        stored = np.random.default_rng(0).normal(wanted, 0.1, (100_000, len(wanted)))
        stored = stored.astype(np.float32)
        yield race("Distances to 100,000 signatures", lambda: distances(wanted, stored))
