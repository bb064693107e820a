"""A median for short rows, on which most of `np.median`'s time is overhead."""

import numpy as np
from numpy.typing import NDArray


def median(values: NDArray) -> NDArray:
    """The upper median along the first axis."""
    return np.sort(values, axis=0)[len(values) // 2]
