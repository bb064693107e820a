"""A recipe names the colour space, feature families, reduction and classifier of a grader."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from pydantic import field_validator

from marble_line.common import schema
from marble_line.common.errors import UsageError
from marble_line.common.files import CONFIG
from marble_line.common.schema import Schema, setting, suggest
from marble_line.grading.preprocessing import check_frame
from marble_line.vision.features.colour_spaces import SPACES
from marble_line.vision.features.extractor import FAMILIES, FeatureExtractor

if TYPE_CHECKING:
    from marble_line.vision.features.resnet import Backbone

VERSION = 1
_SHIPPED = CONFIG / "recipes"
_MIN_WORKING_PIXELS = 224 * 224  # what the network was trained on; smaller photos are enlarged


class Recipe(Schema):
    """The choices that decide how a model is trained. Read one with `load`."""

    version: int = setting(VERSION, "Version of the recipe format.", ge=1)
    name: str = setting("", "Shown in tables and reports; the file's name if left out.")
    colour_space: str = setting("opponent", "Colour space of the papers' feature families.")
    families: tuple[str, ...] = setting(..., "Feature families to measure.", min_length=1)
    reduction: Literal["none", "pca"] = setting("none", "What follows standardising.")
    min_variance: float = setting(
        0.005, "Share of the variance that a principal component needs to be kept.", gt=0, lt=1
    )
    classifier: Literal["kernel", "network", "lvq"] = setting("kernel", "What learns the grades.")
    weights: str = setting(
        "timm/resnet18.a1_in1k", "ResNet of `deep`: Hugging Face name or .safetensors file."
    )
    working_pixels: int = setting(
        280_000,
        "Pixels that larger slabs are shrunk to for their pattern.",
        ge=10_000,
        le=2_000_000,
    )

    @classmethod
    def load(cls, name_or_path: str | Path) -> "Recipe":
        """A shipped recipe by its name, or your own by the path of its YAML file."""
        shipped = {path.stem: path for path in sorted(_SHIPPED.glob("*.yaml"))}
        path = shipped.get(str(name_or_path), Path(name_or_path))
        if not path.suffix and not path.is_file():
            raise UsageError(f"unknown recipe '{name_or_path}'; {suggest(path.name, shipped)}")
        recipe = schema.load(cls, path)
        beside = path.parent / recipe.weights
        weights = str(beside) if beside.suffix == ".safetensors" else None
        return recipe.changed(name=recipe.name or path.stem, weights=weights)

    @property
    def space_used(self) -> str:
        """The colour space, or nothing if every family has its own."""
        return "" if {"structure", "colour", "deep"} >= set(self.families) else self.colour_space

    @property
    def title(self) -> str:
        """The recipe's name, with its colour space if it uses one."""
        return f"{self.name} ({self.space_used})" if self.space_used else self.name

    def changed(self, **changes: Any) -> "Recipe":
        """A checked copy. Changes that are None are passed over."""
        given = {key: value for key, value in changes.items() if value is not None}
        return schema.validate(Recipe, self.model_dump() | given, f"recipe {self.name}")

    def features(self, rgb: np.ndarray) -> dict[str, float]:
        """Measure a height x width x 3 uint8 RGB picture just as it is given."""
        rgb = check_frame(rgb)
        return self.extractor(rgb.size / 3).features(rgb)

    def extractor(
        self, typical_pixels: float, backbone: "Backbone | None" = None
    ) -> FeatureExtractor:
        """Get ready to measure slabs of this size, fetching the network unless it is given."""
        if "deep" in self.families and backbone is None:
            from marble_line.grading.pretrained import load_backbone

            backbone = load_backbone(self.weights)
        working = min(max(typical_pixels, _MIN_WORKING_PIXELS), self.working_pixels)
        return FeatureExtractor(
            self.families, self.colour_space, (working / typical_pixels) ** 0.5, backbone
        )

    @field_validator("colour_space")
    @classmethod
    def _known_space(cls, space: str) -> str:
        key = space.lower().replace("-", "")  # the paper writes K-L
        if key not in SPACES:
            raise ValueError(f"unknown colour space '{space}'; {suggest(space, SPACES)}")
        return key

    @field_validator("families", mode="before")
    @classmethod
    def _known_families(cls, families: Any) -> Any:
        if not isinstance(families, list | tuple):
            families = [families]
        for family in families:
            if family not in FAMILIES:
                fix = suggest(str(family), FAMILIES.names())
                raise ValueError(f"unknown family '{family}'; {fix}")
        return tuple(dict.fromkeys(families))
