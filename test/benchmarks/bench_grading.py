"""A whole default grade, and training, against the time that NumPy takes to count histograms."""

import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
from harness import BINCOUNT, Row, bincount_histograms, data, race, stone, threads

from marble_line import Model, Recipe
from marble_line.common.images import write_image
from marble_line.grading.data.dataset import load_dataset
from marble_line.grading.training.train import train
from marble_line.vision.inspection.inspector import inspect

SIZE = (2000, 1333)
METRES_PER_PIXEL = 0.0003


def model_for_full_size(samples):
    """Taught at the size that is timed, so that no slab is shrunk before it is measured."""
    with tempfile.TemporaryDirectory() as folder:
        for sample in samples:
            enlarged = cv2.resize(np.rot90(sample.read()), SIZE)
            write_image(Path(folder, sample.name), enlarged)
        taught = train(load_dataset(folder), Recipe.load("deep"), metres_per_pixel=METRES_PER_PIXEL)
    return Model.from_bytes(taught.to_bytes())


def rows():
    samples, slab = load_dataset(data() / "ddom"), stone(*SIZE[::-1])
    model = model_for_full_size(samples[::15])
    model.warm_up()

    def grade():
        return model.grade(slab, metres_per_pixel=METRES_PER_PIXEL)

    def grade_and_inspect():
        return grade(), inspect(slab, METRES_PER_PIXEL)

    def baseline():
        return bincount_histograms(slab)

    with threads(2):
        yield race("Default grade, 2000x1333, two cores", grade, BINCOUNT, baseline, 9)
        yield race("The same with cracks, shade and size", grade_and_inspect, BINCOUNT, baseline, 9)
        start = time.perf_counter()
        train(samples, Recipe.load("deep"))
        yield Row(f"Training on {len(samples)} photos, two cores", time.perf_counter() - start)
