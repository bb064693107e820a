"""From people's grades to a new model on the line: choose the slabs, train, switch, roll back."""

import json
import threading
from pathlib import Path

from marble_line.common.errors import MarbleLineError
from marble_line.console import training_job
from marble_line.console.model_store import ModelNote, ModelStore
from marble_line.console.protocol import LineClient
from marble_line.console.training_job import ReviewedSlab
from marble_line.console.worker_process import WorkerProcess
from marble_line.line.controller.routing import BROKEN
from marble_line.line.messages import Reply, Request
from marble_line.records import reviews
from marble_line.records.database import reading


def _is_broken(findings: str | None) -> bool:
    """The record's picture of such a slab has a black gap, which must not be learnt as stone."""
    return any(chip["depth"] > BROKEN for chip in json.loads(findings or "{}").get("chips", ()))


class TrainingManager:
    """Chooses the slabs to train on, runs one training at a time, and switches models."""

    def __init__(self, line: LineClient, record: Path) -> None:
        self.store = ModelStore(record)
        self.doing = ""  # how far the training has come; empty when there is none
        self.failure = ""  # of the last training
        self._line = line
        self._record = record
        self._training = threading.Lock()
        self._worker = WorkerProcess()

    def in_use(self) -> ModelNote:
        """The note on the model that the classifier is using, which is stored if it is new."""
        model = self._line.model()
        if model is None:
            raise MarbleLineError("nothing is heard from the classifier")
        return self.store.keep(model)

    def slabs_to_train(self, new_variety: bool, since: float) -> list[ReviewedSlab]:
        """The reviewed slabs to train on, of those that entered since a time.

        For a new variety that is all of them. Otherwise it is those that the present model has yet
        to learn.
        """
        with reading(self._record) as database:
            slabs = reviews.graded_by_people(database, since)
        if not new_variety:
            current, notes = self.in_use(), self.store.notes()
            kin = {note.digest for note in notes if note.variety == current.variety}
            foreign = {slab for note in notes if note.digest not in kin for slab in note.taught}

            def is_new(slab_id: str, verdict: str, model: str, status: str) -> bool:
                if slab_id in current.taught:
                    return verdict != current.taught[slab_id]
                return model in kin and status != "unknown_stone" and slab_id not in foreign

            slabs = [s for s in slabs if is_new(s["id"], s["verdict"], s["model"], s["status"])]
        return [
            ReviewedSlab(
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
        current, slabs_to_train = self.in_use(), self.slabs_to_train(bool(variety), since)
        if not slabs_to_train:
            raise MarbleLineError("there is nothing new to teach; grade some slabs first")
        if not self._training.acquire(blocking=False):
            raise MarbleLineError("a model is being trained already")
        self.doing, self.failure = "Starting", ""
        job = (self.store, current, slabs_to_train, variety, who)
        threading.Thread(target=self._train, args=job, name="training", daemon=True).start()

    def use(self, digest: str, who: str) -> Reply:
        """Have the line grade with a stored model, and keep the present one to go back to."""
        if self._line.model():
            self.in_use()  # so that there is a way back
        if not (path := self.store.path(digest)).exists():
            raise MarbleLineError(f"{path}: no such model")
        return self._line.operate(Request("use_model", "", str(path), who))

    def close(self) -> None:
        """End any training that is under way."""
        self._worker.close()

    def _train(self, *job: object) -> None:
        try:
            self._worker.call(training_job.teach, *job, tell=self._receive)
        except MarbleLineError as error:
            self.failure = str(error)
        finally:
            self._worker.close()  # which gives its memory back
            self.doing = ""
            self._training.release()

    def _receive(self, doing: str) -> None:
        self.doing = doing
