"""Measures a slab with the feature families that a recipe names."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from marble_line.common.errors import ModelError
from marble_line.common.plugins import Plugins
from marble_line.vision.resizing import resize
from marble_line.vision.threads import map_in_threads, thread_count

if TYPE_CHECKING:
    from marble_line.vision.features.resnet import Backbone

FAMILIES = Plugins("marble_line.feature_families", "vision/features/families", "measure")

_MAX_WORKING_PIXELS = 2_000_000  # bounds the time on a photo far larger than the rest of its set
_RIM = 0.01  # of the short side


@dataclass(frozen=True)
class FeatureExtractor:
    """All that decides the features of a photo, besides its pixels."""

    families: tuple[str, ...]
    colour_space: str
    working_scale: float  # how much photos are resized for `structure` and `deep`
    backbone: "Backbone | None"
    taught: tuple[str, ...] = ()  # a stored model's features; its families may have gained others

    def features(self, rgb: np.ndarray) -> dict[str, float]:
        """Measure a slab of height x width x 3 `uint8` RGB. Each name starts with its family's."""

        def measure(family: str) -> dict[str, float]:
            measured = FAMILIES.load(family)(rgb, self)
            return {f"{family}/{name}": float(value) for name, value in measured.items()}

        features: dict[str, float] = {}
        for measured in map_in_threads(measure, self.families, thread_count(rgb.size // 3)):
            features |= measured
        if not features.keys() >= set(self.taught):
            raise ModelError("the model has features that are unknown here; upgrade marble-line")
        return {name: features[name] for name in self.taught} or features

    def working_copy(self, rgb: np.ndarray) -> np.ndarray:
        """The slab at the working resolution, without its rim."""
        scale = min(self.working_scale, (_MAX_WORKING_PIXELS / (rgb.size / 3)) ** 0.5)
        return resize(without_rim(rgb), scale)


def without_rim(rgb: np.ndarray) -> np.ndarray:
    """Crop the outermost pixels, which show the bevel or a sliver of belt rather than the stone."""
    rim = max(1, round(_RIM * min(rgb.shape[:2])))
    return rgb[rim:-rim, rim:-rim]


def parts_of(names: Iterable[str]) -> np.ndarray:
    """The family, or part of a family, that each feature belongs to."""
    return np.array([name.rpartition("/")[0] for name in names])
