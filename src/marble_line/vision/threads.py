"""Share one image's work among cores. `cv2.setNumThreads` sets how many."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import cache
from typing import TypeVar

import cv2
from threadpoolctl import ThreadpoolController

T = TypeVar("T")
R = TypeVar("R")

#: Below this many pixels, starting a thread costs more than it saves.
PIXELS_PER_THREAD = 200_000


def thread_count(pixels: int) -> int:
    """How many threads an image of this size deserves."""
    return max(1, min(cv2.getNumThreads(), pixels // PIXELS_PER_THREAD))


def one_blas_thread() -> AbstractContextManager:
    """Limit BLAS to one thread for a block.

    Small matrices gain nothing from more, and idle threads spin on the cores that others need.
    """
    return _libraries().limit(limits=1, user_api="blas")


_libraries = cache(ThreadpoolController)


def map_in_threads(work: Callable[[T], R], items: Sequence[T], threads: int) -> list[R]:
    """`work` on each item, in order. It must release the GIL to gain anything."""
    if threads == 1:
        return [work(item) for item in items]
    with ThreadPoolExecutor(threads - 1) as pool:
        rest = pool.map(work, items[1:])
        return [work(items[0]), *rest]  # the calling thread takes its share
