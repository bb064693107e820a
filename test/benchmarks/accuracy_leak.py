"""What D-DOM's finest detail gives away, and the accuracy without it.

python test/benchmarks/accuracy_leak.py
"""

import cv2
import numpy as np
from accuracy_ddom import PROTOCOLS, SAMPLES, accuracies
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from marble_line import Recipe
from marble_line.cli.output import progress
from marble_line.grading.data.dataset import Sample
from marble_line.grading.data.feature_set import measure
from marble_line.grading.data.fold_file import given_folds

BLOCK = 16
CYCLES = np.maximum.outer(np.abs(np.fft.fftfreq(BLOCK)), np.fft.rfftfreq(BLOCK))  # a pixel


class Softened(Sample):
    def read(self):
        return cv2.GaussianBlur(super().read(), (0, 0), 0.8)


def spectrum(rgb):
    """The mean log power of small squares, which hardly sees veins and spots."""
    rows, columns = (side // BLOCK for side in rgb.shape[:2])
    grey = rgb[: rows * BLOCK, : columns * BLOCK].mean(axis=2)
    squares = grey.reshape(rows, BLOCK, columns, BLOCK).swapaxes(1, 2)
    window = np.hanning(BLOCK + 2)[1:-1]
    squares = (squares - squares.mean(axis=(2, 3), keepdims=True)) * np.outer(window, window)
    return np.log(np.abs(np.fft.rfft2(squares)) ** 2 + 0.01).mean(axis=(0, 1))


def b_against_c():
    tiles = [tile for tile in SAMPLES if tile.grade != "A"]
    spectra = np.array([spectrum(tile.read()) for tile in tiles])
    truth = np.array([tile.grade for tile in tiles])
    folds = given_folds(PROTOCOLS["by-hour"].given, [tile.name for tile in tiles])
    classifier = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
    for name, band in {"finer": CYCLES > 0.25, "coarser": CYCLES <= 0.25}.items():
        shape = spectra[:, band] - spectra[:, band].mean(axis=1, keepdims=True)
        right = sum(
            (classifier.fit(shape[train], truth[train]).predict(shape[test]) == truth[test]).sum()
            for train, test in folds
        )
        print(f"B against C by hour, from detail {name} than 4 pixels: {right / len(tiles):.1%}")


if __name__ == "__main__":
    b_against_c()
    for recipe in ("deep", "structure"):
        accuracies(measure([Softened(**vars(s)) for s in SAMPLES], Recipe.load(recipe), progress))
