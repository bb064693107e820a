"""The models that the page has taught or seen in use, kept in the record's `models` folder."""

import json
import re
import time
from pathlib import Path

from pydantic import BaseModel

from marble_line.common.errors import MarbleLineError
from marble_line.common.files import write_atomically
from marble_line.line.messages import ModelFile

VERSION = 1


class ScoreComparison(BaseModel):
    """The share of some slabs that each of two models graded as people did."""

    slabs: str
    count: int
    before: float
    after: float


class ModelNote(BaseModel):
    """Where a model came from. Models of one `variety` descend from the model of that digest."""

    version: int = VERSION
    digest: str
    variety: str
    made: float
    title: str
    who: str = ""
    taught: dict[str, str] = {}  # slabs of this record, with their grades
    compared_with: str = ""
    scores: list[ScoreComparison] = []
    remarks: list[str] = []


class ModelStore:
    """Keeps model files by their digests, each with a note on where it came from."""

    def __init__(self, record: Path) -> None:
        self._folder = record.absolute() / "models"

    def path(self, digest: str) -> Path:
        """The file of the model with this digest."""
        if not re.fullmatch(r"\w{1,64}", digest):
            raise MarbleLineError(f"'{digest[:80]}' is not a model's digest")
        return self._folder / f"{digest}.marble"

    def put(self, note: ModelNote, content: bytes) -> None:
        """Store a model's bytes and its note."""
        path = self.path(note.digest)
        write_atomically(path, content)
        write_atomically(path.with_suffix(".json"), note.model_dump_json().encode())

    def keep(self, model: ModelFile) -> ModelNote:
        """Store a copy of the model in use, so that the line can go back to it. Return its note."""
        note = self.note_on(model.digest)
        if not self.path(model.digest).exists():
            self.put(note, model.content)
        return note

    def note_on(self, digest: str) -> ModelNote:
        """The note on a model. One that the page did not teach gets a new note as an original."""
        path = self.path(digest).with_suffix(".json")
        if path.exists():
            return _read(path)
        return ModelNote(digest=digest, variety=digest, made=time.time(), title="Original model")

    def notes(self) -> list[ModelNote]:
        """The notes on all stored models, the newest first."""
        notes = map(_read, self._folder.glob("[!.]*.json"))
        return sorted(notes, key=lambda note: -note.made)


def _read(path: Path) -> ModelNote:
    try:
        content = json.loads(path.read_bytes())
        if content["version"] > VERSION:
            raise MarbleLineError(f"{path}: in format {content['version']}; upgrade marble-line")
        return ModelNote.model_validate(content)
    except (ValueError, KeyError, TypeError) as error:
        raise MarbleLineError(f"{path}: damaged; delete it") from error
