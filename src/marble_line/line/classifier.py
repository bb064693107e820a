"""The classifier: a slab's picture in, its grade and findings out."""

from collections.abc import Callable
from typing import Protocol

from marble_line.errors import MarbleLineError, UsageError
from marble_line.line.messages import (
    Command,
    CommandResult,
    Message,
    ModelFile,
    SlabGrade,
    SlabImage,
)
from marble_line.line.station import Station


class Grader(Protocol):
    @property
    def file(self) -> ModelFile: ...

    @property
    def calibration(self) -> str: ...

    def grade(self, slab: SlabImage) -> SlabGrade: ...


def require_calibration(taught: str, in_use: str) -> None:
    """Under any other calibration than its own, a model calls every picture a bad image."""
    if taught != in_use:
        raise UsageError(
            f"the model was taught under camera calibration {taught or 'none'}, and "
            f"camera.calibration is {in_use or 'none'}; restore that one, or teach again"
        )


class ClassifierStation(Station):
    name = "classifier"
    hears = (Command, SlabImage)
    says = (*Station.says, SlabGrade, ModelFile)

    def __init__(self, load: Callable[[str], Grader], model: str, boot: str) -> None:
        super().__init__(boot)
        self._load = load
        self._use(load(model))
        self._calibration = self._grader.calibration  # the camera's, as far as is known

    def _use(self, grader: Grader) -> None:
        self._grader = grader
        file = grader.file
        self.model_digest = file.digest
        self.outbox.append(file)

    def hear(self, message: Message, now: float) -> None:
        if isinstance(message, SlabImage):
            self._calibration = message.calibration
            self.outbox.append(self._grader.grade(message))
        else:
            super().hear(message, now)

    def carry_out(self, command: Command, now: float) -> CommandResult:
        # Commands are carried out between pictures, so a slab never sees two models.
        try:
            grader = self._load(command.text[0])
            require_calibration(grader.calibration, self._calibration)
            self._use(grader)
        except MarbleLineError as error:
            return CommandResult(command.number, str(error))
        return CommandResult(command.number)
