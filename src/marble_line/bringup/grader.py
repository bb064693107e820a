"""Grading and inspection together, as the classifier station and a replay use them."""

import time
from typing import Any

import cv2
import numpy as np

from marble_line.grading.model import Model
from marble_line.line.messages import ModelFile, SlabGrade, SlabImage, Status
from marble_line.vision.inspection.inspector import inspect


class ModelGrader:
    """Grades a slab's picture with a model, and inspects it for shade and cracks."""

    def __init__(self, model: Model) -> None:
        """Everything is loaded and compiled now, so that the first slab does not wait."""
        self._model = model
        self.calibration = model.calibration
        self.lineage = model.lineage
        model.warm_up()
        inspect(np.random.default_rng(0).integers(0, 256, (128, 128, 3), np.uint8))

    @property
    def file(self) -> ModelFile:
        """The model's digest and bytes, which are published so that a bag holds them."""
        return ModelFile(self._model.digest, self._model.to_bytes())

    def time_for(self, rows: int, columns: int, metres_per_pixel: float) -> float:
        """The seconds that a picture of this size takes, as the quicker of two trials."""
        marks = np.random.default_rng(0).integers(120, 220, (rows // 8 + 1, columns // 8 + 1, 3))
        picture: Any = cv2.resize(marks.astype(np.uint8), (columns, rows))
        slab = SlabImage(0.0, "", 0.0, picture, metres_per_pixel, self.calibration)
        return min(self.grade(slab).grading_time for _ in range(2))

    def grade(self, slab: SlabImage) -> SlabGrade:
        """Grade and inspect one slab that the camera has cut from the belt."""
        began = time.perf_counter()
        result = self._model.grade(
            slab.image,
            metres_per_pixel=slab.metres_per_pixel,
            calibration=slab.calibration,
            cut=False,
        )
        status = Status[result.status.upper()]
        found = (
            None
            if status == Status.BAD_IMAGE
            else inspect(slab.image, slab.metres_per_pixel, slab.chips)
        )
        return SlabGrade(
            stamp=slab.stamp,
            slab_id=slab.slab_id,
            status=status,
            grade=result.grade or "",
            confidence=result.confidence,
            grades=tuple(result.scores),
            scores=tuple(result.scores.values()),
            model_digest=self._model.digest,
            reason=result.reason,
            lab=found.lab if found else (),
            size=slab.size,
            chips=slab.chips,
            cracks=found.cracks if found else (),
            signature=found.signature if found else (),
            grading_time=time.perf_counter() - began,
        )
