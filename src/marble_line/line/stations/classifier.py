"""The classifier: a slab's picture in, its grade and findings out."""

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
)
from marble_line.line.stations.base import Station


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
        self._use(load(model))
        self._calibration = self._grader.calibration  # the camera's, as far as is known

    def _use(self, grader: Grader) -> None:
        self._grader = grader
        file = grader.file
        self.model_digest, self.model_lineage = file.digest, grader.lineage
        self.outbox.append(file)

    def receive(self, message: Message, now: float) -> None:
        if isinstance(message, SlabImage):
            self._calibration = message.calibration
            self.outbox.append(self._grader.grade(message))
        else:
            super().receive(message, now)

    def execute(self, command: Command, now: float) -> CommandResult:
        # Commands are carried out between pictures, so a slab never sees two models.
        try:
            grader = self._load(command.text[0])
            require_calibration(grader.calibration, self._calibration)
            self._use(grader)
        except MarbleLineError as error:
            return CommandResult(command.number, str(error))
        return CommandResult(command.number)
