"""Time us and a peer in turn, on equal threads.

Each `bench_*.py` beside this file has a `rows()` generator of `Row`s.
"""

import os
import time
import tracemalloc
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import cv2
import numba
import numpy as np
from threadpoolctl import threadpool_limits

from marble_line.common.images import find_images, read_image

BINCOUNT = "NumPy bincount, 24 histograms"


@dataclass
class Row:
    work: str
    ours: float  # seconds
    peer_name: str = ""
    peer: float = 0.0  # seconds
    peak_bytes: int = 0  # of the Python objects and arrays that we allocate
    note: str = ""


def data():
    return Path(os.environ["MARBLE_LINE_DATA"])


def stone(height, width):
    """A picture of any size, tiled from real marble."""
    tiles = [read_image(path) for path in find_images(data() / "ddom")[::11]]
    tile_height, tile_width, _ = tiles[0].shape
    rows, columns = -(-height // tile_height), -(-width // tile_width)
    picks = np.arange(rows * columns).reshape(rows, columns) % len(tiles)
    mosaic = np.vstack([np.hstack([tiles[pick] for pick in row]) for row in picks])
    return np.ascontiguousarray(mosaic[:height, :width])


def bincount_histograms(rgb):
    for channel in np.moveaxis(rgb, 2, 0):
        levels = channel.astype(np.int16)
        for here, there in (
            (levels[:, 1:], levels[:, :-1]),
            (levels[1:], levels[:-1]),
            (levels[1:, 1:], levels[:-1, :-1]),
            (levels[1:, :-1], levels[:-1, 1:]),
        ):
            np.bincount((here + there).ravel(), minlength=511)
            np.bincount((here - there + 255).ravel(), minlength=511)


@contextmanager
def threads(count):
    before = cv2.getNumThreads(), numba.get_num_threads()
    cv2.setNumThreads(count)
    numba.set_num_threads(count)
    with threadpool_limits(count):
        yield
    cv2.setNumThreads(before[0])
    numba.set_num_threads(before[1])


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def race(work, ours, peer_name="", peer=None, repeats=5, note=""):
    """Median times of `repeats` alternating calls, after one warm-up call of ours."""
    ours()
    times = [(seconds(ours), seconds(peer) if peer else 0.0) for _ in range(repeats)]
    tracemalloc.start()
    ours()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    our_time, peer_time = np.median(times, axis=0)
    return Row(work, our_time, peer_name, peer_time, peak, note)
