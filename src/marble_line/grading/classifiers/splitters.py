"""Cross-validation splitters that never divide a group of slabs."""

import warnings

import numpy as np
from sklearn.model_selection import LeaveOneGroupOut, StratifiedGroupKFold

from marble_line.common.errors import UsageError

#: The indices to learn from, and the indices to test on.
Fold = tuple[np.ndarray, np.ndarray]


def k_fold(truth: np.ndarray, groups: np.ndarray, count: int, seed: int = 0) -> list[Fold]:
    """Up to `count` folds, with the grades spread evenly and no group split."""
    count = min(count, _group_count(groups), np.bincount(truth).max())
    splitter = StratifiedGroupKFold(count, shuffle=True, random_state=seed)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class")
        return [fold for fold in splitter.split(truth, truth, groups) if len(fold[1])]


def leave_one_out(groups: np.ndarray) -> list[Fold]:
    """A fold per group, which is per slab where there are no groups."""
    _group_count(groups)
    return list(LeaveOneGroupOut().split(groups, groups=groups))


def _group_count(groups: np.ndarray) -> int:
    count = len(np.unique(groups))
    if count < 2:
        raise UsageError("all slabs are in one group, so none can be held out")
    return count
