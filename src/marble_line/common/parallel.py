"""Runs long work on every core, and reports its progress."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits

T = TypeVar("T")
R = TypeVar("R")

#: Wraps items, given a description and their number, to show how far the work has come.
Progress = Callable[[Iterable[Any], str, int], Iterable[Any]]


def no_progress(items: Iterable[T], description: str, total: int) -> Iterable[T]:
    """A `Progress` that shows nothing."""
    return items


def parallel_map(
    work: Callable[[T], R], items: Sequence[T], description: str, progress: Progress
) -> list[R]:
    """Apply `work` to each item, and return the results in order.

    It uses threads, which are enough because the heavy loops release the GIL.
    """
    with threadpool_limits(1):
        parallel = Parallel(n_jobs=-1, prefer="threads", return_as="generator")
        return list(progress(parallel(map(delayed(work), items)), description, len(items)))
