"""From people's grades to a new model on the line: choose the slabs, train, switch, roll back."""

import json
import threading
from pathlib import Path

from marble_line.console import learning
from marble_line.console.child import Child
from marble_line.console.learning import Lesson
from marble_line.console.protocol import Line
from marble_line.console.shelf import Note, Shelf
from marble_line.errors import MarbleLineError
from marble_line.line.messages import Reply, Request
from marble_line.line.routing import BROKEN
from marble_line.records import reviews
from marble_line.records.database import reading


def _is_broken(findings: str | None) -> bool:
    """The record's picture of such a slab has a black gap, which must not be learnt as stone."""
    return any(chip["depth"] > BROKEN for chip in json.loads(findings or "{}").get("chips", ()))


class Teacher:
    def __init__(self, line: Line, record: Path) -> None:
        self.shelf = Shelf(record)
        self.doing = ""  # how far the training has come; empty when there is none
        self.failure = ""  # of the last training
        self._line = line
        self._record = record
        self._training = threading.Lock()
        self._child = Child()

    def in_use(self) -> Note:
        model = self._line.model()
        if model is None:
            raise MarbleLineError("nothing is heard from the classifier")
        return self.shelf.keep(model)

    def lessons(self, new_variety: bool, since: float) -> list[Lesson]:
        """For a new variety, all that people graded. Otherwise what the model has yet to learn."""
        with reading(self._record) as database:
            slabs = reviews.graded_by_people(database, since)
        if not new_variety:
            current, notes = self.in_use(), self.shelf.notes()
            kin = {note.digest for note in notes if note.variety == current.variety}
            foreign = {slab for note in notes if note.digest not in kin for slab in note.taught}

            def is_new(slab_id: str, verdict: str, model: str, status: str) -> bool:
                if slab_id in current.taught:
                    return verdict != current.taught[slab_id]
                return model in kin and status != "unknown_stone" and slab_id not in foreign

            slabs = [s for s in slabs if is_new(s["id"], s["verdict"], s["model"], s["status"])]
        return [
            Lesson(
                slab["id"],
                self._record / slab["image"],
                slab["verdict"],
                slab["metres_per_pixel"],
                slab["calibration"],
                _is_broken(slab["findings"]),
                slab["length"] or 0.0,
            )
            for slab in slabs
        ]

    def train(self, variety: str, since: float, who: str) -> None:
        """Begin teaching a new `variety`, or with no name a better model of the present one."""
        if variety and not since:
            raise MarbleLineError("say when the variety's first slab ran")
        current, lessons = self.in_use(), self.lessons(bool(variety), since)
        if not lessons:
            raise MarbleLineError("there is nothing new to teach; grade some slabs first")
        if not self._training.acquire(blocking=False):
            raise MarbleLineError("a model is being trained already")
        self.doing, self.failure = "Starting", ""
        job = (self.shelf, current, lessons, variety, who)
        threading.Thread(target=self._train, args=job, name="training", daemon=True).start()

    def use(self, digest: str, who: str) -> Reply:
        if self._line.model():
            self.in_use()  # so that there is a way back
        if not (path := self.shelf.path(digest)).exists():
            raise MarbleLineError(f"{path}: no such model")
        return self._line.operate(Request("use_model", "", str(path), who))

    def close(self) -> None:
        self._child.close()

    def _train(self, *job: object) -> None:
        try:
            self._child.call(learning.teach, *job, tell=self._hear)
        except MarbleLineError as error:
            self.failure = str(error)
        finally:
            self._child.close()  # which gives its memory back
            self.doing = ""
            self._training.release()

    def _hear(self, doing: str) -> None:
        self.doing = doing
