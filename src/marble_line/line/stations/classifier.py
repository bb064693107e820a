"""The classifier: a slab's picture in, its grade and findings out."""

from collections import deque
from collections.abc import Callable
from typing import Protocol

from marble_line.common.errors import MarbleLineError, UsageError
from marble_line.line.messages import (
    Command,
    CommandResult,
    Message,
    ModelFile,
    SlabGrade,
    SlabImage,
    Status,
    Task,
)
from marble_line.line.stations.base import Station

#: The latest pictures are kept, so that other products' models can be tried on them.
PICTURES_KEPT = 8


class Grader(Protocol):
    """What the classifier station needs of a model."""

    @property
    def file(self) -> ModelFile:
        """The model's digest and content."""

    @property
    def calibration(self) -> str:
        """The digest of the camera calibration that the model was taught under."""

    @property
    def lineage(self) -> str:
        """What the model shares with those that it was retrained from, or "" if nothing."""

    def grade(self, slab: SlabImage) -> SlabGrade:
        """Grade and inspect one slab."""


def require_calibration(taught: str, in_use: str) -> None:
    """Raise `UsageError` unless a model was taught under the calibration in use.

    Under any other, it would call every picture a bad image.
    """
    if taught != in_use:
        raise UsageError(
            f"the model was taught under camera calibration {taught or 'none'}, and "
            f"camera.calibration is {in_use or 'none'}; restore that one, or teach again"
        )


class ClassifierStation(Station):
    """Grades each picture that arrives, and loads another model when it is told to."""

    name = "classifier"
    subscribes = (Command, SlabImage)
    publishes = (*Station.publishes, SlabGrade, ModelFile)

    def __init__(self, load: Callable[[str], Grader], model: str, boot: str) -> None:
        super().__init__(boot)
        self._load = load
        self._own_model = model
        self._recent: deque[SlabImage] = deque(maxlen=PICTURES_KEPT)
        self._use(load(model))
        self._calibration = self._grader.calibration  # the camera's, as far as is known

    def _use(self, grader: Grader) -> None:
        self._grader = grader
        file = grader.file
        if file.digest != self.model_digest:  # or a bag would hold a copy for every job
            self.outbox.append(file)
        self.model_digest, self.model_lineage = file.digest, grader.lineage

    def receive(self, message: Message, now: float) -> None:
        if isinstance(message, SlabImage):
            self._calibration = message.calibration
            self._recent.append(message)
            self.outbox.append(self._grader.grade(message))
        else:
            super().receive(message, now)

    def execute(self, command: Command, now: float) -> CommandResult:
        # Commands are carried out between pictures, so a slab never sees two models.
        path, *ids = command.text
        try:
            grader = self._load(path or self._own_model)
            require_calibration(grader.calibration, self._calibration)
        except MarbleLineError as error:
            return CommandResult(command.number, str(error))
        if command.task == Task.RECOGNISE:
            return CommandResult(
                command.number, "" if self._knows(grader, ids) else "another stone"
            )
        self._use(grader)
        self.job_id = "".join(ids)
        return CommandResult(command.number)

    def _knows(self, grader: Grader, slab_ids: list[str]) -> bool:
        """Whether a model takes each of these recent slabs for the stone that it was taught."""
        statuses = [grader.grade(each).status for each in self._recent if each.slab_id in slab_ids]
        return bool(statuses) and {*statuses} <= {Status.GRADED, Status.UNSURE}
