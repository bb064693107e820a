"""Feature families. Each module here is one, and recipes name it with `-` in place of `_`.

A family is `measure(rgb, setup) -> {name: value}`, with the same names for every photo. Names of
the form `part/name` divide it into parts, which the `kernel` classifier weighs separately.
"""

import pkgutil
from collections.abc import Iterable
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING

import numpy as np

from marble_line.grading.model_file import ModelError
from marble_line.grading.preparation import resize
from marble_line.vision.threads import spread, thread_count

if TYPE_CHECKING:
    from marble_line.vision.deep import Backbone

FAMILIES = tuple(module.name.replace("_", "-") for module in pkgutil.iter_modules(__path__))

_MAX_WORKING_PIXELS = 2_000_000  # bounds the time on a photo far larger than the rest of its set
_RIM = 0.01  # of the short side


@dataclass(frozen=True)
class Setup:
    """All that decides the features of a photo, besides its pixels."""

    families: tuple[str, ...]
    colour_space: str
    working_scale: float  # how much photos are resized for `structure` and `deep`
    backbone: "Backbone | None"
    taught: tuple[str, ...] = ()  # a stored model's features; its families may have gained others

    def features(self, rgb: np.ndarray) -> dict[str, float]:
        def measure(family: str) -> dict[str, float]:
            module = import_module(f"{__name__}.{family.replace('-', '_')}")
            return {f"{family}/{k}": float(v) for k, v in module.measure(rgb, self).items()}

        features: dict[str, float] = {}
        for measured in spread(measure, self.families, thread_count(rgb.size // 3)):
            features |= measured
        if not features.keys() >= set(self.taught):
            raise ModelError("the model has features that are unknown here; update marble-line")
        return {name: features[name] for name in self.taught} or features

    def working_copy(self, rgb: np.ndarray) -> np.ndarray:
        """The slab at the working resolution, without its rim."""
        scale = min(self.working_scale, (_MAX_WORKING_PIXELS / (rgb.size / 3)) ** 0.5)
        return resize(without_rim(rgb), scale)


def without_rim(rgb: np.ndarray) -> np.ndarray:
    """The outermost pixels show the bevel, or a sliver of belt, rather than the stone."""
    rim = max(1, round(_RIM * min(rgb.shape[:2])))
    return rgb[rim:-rim, rim:-rim]


def parts_of(names: Iterable[str]) -> np.ndarray:
    """The family, or part of a family, that each feature belongs to."""
    return np.array([name.rpartition("/")[0] for name in names])
