"""A taught stone: everything needed to grade a photo the way that training did."""

import hashlib
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np

from marble_line.common.errors import ModelError, UsageError
from marble_line.common.files import write_atomically
from marble_line.grading import model_file
from marble_line.grading.classifiers.confidence import scale_temperature
from marble_line.grading.classifiers.novelty import NoveltyDetector
from marble_line.grading.classifiers.pipeline import Pipeline
from marble_line.grading.model_card import ModelCard
from marble_line.grading.preprocessing import BadImage, pixel_digest, prepare
from marble_line.vision.features.extractor import FeatureExtractor
from marble_line.vision.resizing import resize
from marble_line.vision.threads import one_blas_thread

_SAME_RESOLUTION = 0.01  # relative
_MAX_ENLARGEMENT = 2.0  # beyond it, the detail that the model learnt from is not in the photo
_MAX_AREA_RATIO = 3.0  # the formats of one line differ this much: 30x30 to 60x40 cm


@dataclass(frozen=True)
class Grade:
    """The result of grading one photo.

    `grade` is None unless `status` is `graded`; `scores` still holds the best guess.
    """

    status: str  # graded, unsure, unknown_stone or bad_image
    grade: str | None = None
    confidence: float = 0.0
    scores: dict[str, float] = field(default_factory=dict)
    reason: str = ""


@dataclass(frozen=True)
class Example:
    """A taught slab, and how far a photo is from it."""

    name: str
    grade: str
    distance: float
    thumbnail_jpeg: bytes = field(repr=False)


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """A trained grader for one stone. Make one with `train`, or read one with `load`."""

    card: ModelCard
    extractor: FeatureExtractor
    pipeline: Pipeline
    novelty: NoveltyDetector
    taught_features: np.ndarray  # so that more slabs can be taught later
    feature_shifts: list[np.ndarray]
    thumbnails: list[bytes]

    @property
    def grades(self) -> tuple[str, ...]:
        """The names of the grades, from best to worst."""
        return self.card.grades

    @property
    def lineage(self) -> str:
        """The digest of the first photo that it was taught, which retraining keeps in its place."""
        return self.card.taught[0].digest

    @property
    def calibration(self) -> str:
        """The digest of the camera calibration that it was taught under, or "" for none."""
        return self.card.calibration

    @property
    def metres_per_pixel(self) -> float:
        """The resolution of the taught photos, or zero if it is unknown."""
        return self.card.metres_per_pixel

    @cached_property
    def digest(self) -> str:
        """A short hash of the model's file, by which records name it."""
        return hashlib.sha256(self.to_bytes()).hexdigest()[:16]

    def grade(
        self,
        rgb: np.ndarray,
        *,
        metres_per_pixel: float = 0.0,
        calibration: str = "",
        cut: bool = True,
    ) -> Grade:
        """Grade a height x width x 3 uint8 RGB photo. `cut=False` says that it is the bare slab."""
        try:
            self._check_calibration(calibration)
            slab, doubt = self.at_training_resolution(rgb, metres_per_pixel, cut)
        except BadImage as error:
            return Grade("bad_image", reason=str(error))
        with one_blas_thread():
            return self.judge(self.measure(slab), doubt)

    def judge(self, features: np.ndarray, doubt: str = "") -> Grade:
        """Grade a slab that is measured already. Any `doubt` makes it `unsure`."""
        scores = dict(zip(self.grades, self.probabilities(features).tolist(), strict=True))
        best = max(scores, key=scores.__getitem__)
        novelty, aspect = self.novelty.novelty_score(features)
        if novelty > 1:
            reason = f"its {aspect} is unlike that of any taught slab ({novelty:.1f}x the limit)"
            return Grade("unknown_stone", None, scores[best], scores, reason)
        if not doubt and scores[best] < self.card.threshold:
            doubt = f"{best} at {scores[best]:.0%}, and {self.card.threshold:.0%} is needed"
        if doubt:
            return Grade("unsure", None, scores[best], scores, doubt)
        return Grade("graded", best, scores[best], scores)

    def nearest(
        self, rgb: np.ndarray, count: int, *, metres_per_pixel: float = 0.0, cut: bool = True
    ) -> list[Example]:
        """The taught slabs most like this one, nearest first; none for a bad image."""
        try:
            features = self.measure(self.at_training_resolution(rgb, metres_per_pixel, cut)[0])
        except BadImage:
            return []
        distances, taught = self.novelty.distances(features), self.card.taught
        return [
            Example(taught[i].name, taught[i].grade, float(distances[i]), self.thumbnails[i])
            for i in np.argsort(distances)[:count]
        ]

    def was_taught(self, rgb: np.ndarray) -> bool:
        """Whether exactly these pixels were among the training photos."""
        digest = pixel_digest(rgb)
        return any(slab.digest == digest for slab in self.card.taught)

    def warm_up(self) -> None:
        """Load and compile now whatever the first slab would otherwise wait for."""
        side = round(self.card.pixel_range[1] ** 0.5)
        self.grade(
            np.random.default_rng(0).integers(100, 200, (side, side, 3), np.uint8),
            calibration=self.calibration,
        )
        _ = self.digest

    def at_training_resolution(
        self, rgb: np.ndarray, metres_per_pixel: float = 0.0, cut: bool = True
    ) -> tuple[np.ndarray, str]:
        """Prepare a photo and resize it to the taught resolution.

        Also returns why that resolution is in doubt, or "". Raises `BadImage` if it cannot be
        graded.
        """
        slab = prepare(rgb, cut=cut)
        if metres_per_pixel > 0 and self.metres_per_pixel > 0:
            scale = metres_per_pixel / self.metres_per_pixel
            if scale > _MAX_ENLARGEMENT * (1 + _SAME_RESOLUTION):
                raise BadImage(
                    f"too coarse: {metres_per_pixel * 1000:.3g} mm a pixel, "
                    f"and the model was taught at {self.metres_per_pixel * 1000:.3g}"
                )
            return (slab if abs(scale - 1) < _SAME_RESOLUTION else resize(slab, scale)), ""
        pixels = slab.size / 3
        ratio = pixels / float(np.clip(pixels, *self.card.pixel_range))
        if 1 / _MAX_AREA_RATIO <= ratio <= _MAX_AREA_RATIO:
            return slab, ""
        return resize(slab, ratio**-0.5), (
            f"has {ratio:.2g} times the pixels of the taught photos, and may be another size "
            "or another resolution; give --mm-per-pixel to both train and grade"
        )

    def measure(self, slab: np.ndarray) -> np.ndarray:
        """The feature vector of a prepared slab."""
        return np.array(list(self.extractor.features(slab).values()))

    def probabilities(self, features: np.ndarray) -> np.ndarray:
        """The calibrated probability of each grade, for one feature vector."""
        raw = self.pipeline.probabilities(features[None], len(self.grades))[0]
        return scale_temperature(raw, self.card.sharpness)

    def _check_calibration(self, calibration: str) -> None:
        if calibration != self.calibration:
            raise BadImage(
                f"taken under camera calibration {calibration or 'none'}, "
                f"but the model was taught under {self.calibration or 'none'}"
            )

    def save(self, path: Path | str) -> None:
        """Write the model to a file, whole or not at all."""
        write_atomically(Path(path), self.to_bytes())

    def to_bytes(self) -> bytes:
        """The content of the model's file."""
        thumbnails = {str(i): np.frombuffer(t, np.uint8) for i, t in enumerate(self.thumbnails)}
        sections = {
            "grader": self.pipeline.to_arrays(),
            "memory": vars(self.novelty),
            "network": self.extractor.backbone.weights if self.extractor.backbone else {},
            "taught": {"features": self.taught_features},
            "drift": {str(i): shifts for i, shifts in enumerate(self.feature_shifts)},
            "thumbnails": thumbnails,
        }
        return model_file.pack(self.card.model_dump(mode="json"), sections)

    @classmethod
    def load(cls, path: Path | str) -> "Model":
        """Read a model file. Raises `ModelError` if it is damaged or too new."""
        path = Path(path)
        try:
            model_file.check_size(path.stat().st_size)
            return cls.from_bytes(path.read_bytes())
        except OSError as error:
            raise UsageError(f"{path}: {error.strerror}") from error
        except ModelError as error:
            raise ModelError(f"{path}: {error}") from error

    @classmethod
    def from_bytes(cls, content: bytes) -> "Model":
        """Read a model from the content of its file."""
        try:
            return cls._assemble(*model_file.unpack(content))
        except (ModelError, ImportError):
            raise
        except Exception as error:  # zip, JSON, NumPy and pydantic each raise their own kinds
            raise ModelError("damaged, or not a marble-line model") from error

    @classmethod
    def _assemble(cls, header: dict, sections: model_file.Sections) -> "Model":
        card = ModelCard.model_validate(header)
        recipe, names, backbone = card.recipe, card.feature_names, None
        if "deep" in recipe.families:
            from marble_line.vision.features.resnet import Backbone

            backbone = Backbone(sections["network"])
        model = cls(
            card,
            FeatureExtractor(
                recipe.families, recipe.colour_space, card.working_scale, backbone, names
            ),
            Pipeline.from_arrays(recipe.classifier, sections["grader"]),
            NoveltyDetector(**sections["memory"]),
            sections["taught"]["features"],
            [sections["drift"][str(i)] for i in range(len(card.taught))],
            [sections["thumbnails"][str(i)].tobytes() for i in range(len(card.taught))],
        )
        typical = model.pipeline.reduction.mean  # arrays that do not fit together fail here
        if not np.isfinite(
            model.probabilities(typical).sum() + model.novelty.distances(typical).sum()
        ):
            raise ValueError("arrays that are not numbers")
        return model
