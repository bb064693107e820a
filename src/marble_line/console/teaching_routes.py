"""Reviewing doubtful slabs, and teaching models from what people decide."""

from collections import Counter
from typing import Annotated
from urllib.parse import urlencode

from fastapi import APIRouter, Query
from fastapi.responses import HTMLResponse
from pydantic import BaseModel, NaiveDatetime

from marble_line.common.errors import MarbleLineError
from marble_line.console import training_job
from marble_line.console.context import Context
from marble_line.console.line_routes import Text, message_or_raise
from marble_line.line.messages import Request
from marble_line.records import reviews, trace
from marble_line.records.views import document, trace_view
from marble_line.records.writing.lookup import RecordLookup

router = APIRouter()

_BATCH = 60  # slabs shown for grading together


class SlabSelection(BaseModel):
    """Which slabs to teach: all that people graded, or those that entered since a local time."""

    since: NaiveDatetime | None = None

    @property
    def stamp(self) -> float:
        """That time in seconds since 1970, or zero if none is given."""
        return self.since.timestamp() if self.since and self.since.year > 1970 else 0.0


class TrainingRequest(SlabSelection):
    """A request to train.

    A `variety` names a new stone; without one the present model is improved.
    """

    variety: Text = ""
    who: Text


class ReviewRequest(BaseModel):
    """The grade that a person gives a slab."""

    slab: Text
    grade: Text = ""
    who: Text = ""
    then_move: bool = False


class ModelSwitchRequest(BaseModel):
    """A request to grade with the stored model of this digest."""

    digest: str
    who: Text


@router.get("/review")
def review_page(context: Context, slab: str = "") -> HTMLResponse:
    """Show one slab to grade: the one asked for, or else the top of the review pile."""
    with context.record() as database:
        waiting = context.waiting(database)
        code = slab.strip() or next(iter(waiting), "")
        shown = trace.slab(database, code) if code else None
        grades = RecordLookup(database).known_grades(shown["id"] if shown else "")
        to_move = reviews.to_move(database, _BATCH)
    facts = trace_view.slab_facts(shown) if shown else {}
    return context.page(
        "review", slab=shown, facts=facts, waiting=waiting, grades=grades, to_move=to_move
    )


@router.post("/review")
def decide(context: Context, verdict: ReviewRequest) -> str | dict[str, str]:
    """Put a person's grade on record, in the spelling that is already in use.

    If the slab has to move, the page goes on to say where.
    """
    with context.record() as database:
        known = RecordLookup(database).known_grades(verdict.slab)
    spellings = {grade.casefold(): grade for grade in reversed(known)}
    grade = spellings.get(verdict.grade.casefold(), verdict.grade)
    if grade and verdict.who and grade.casefold() not in spellings:  # typed as "another grade"
        message_or_raise(context.line.operate(Request("add_grade", "", grade, verdict.who)))
    reply = context.line.operate(Request("review", verdict.slab, grade, verdict.who))
    advice, said = message_or_raise(reply), f"{verdict.slab} is on record as {grade}"
    if advice and verdict.then_move:
        return {"said": said, "next": f"/move?{urlencode({'slab': verdict.slab})}"}
    return said


@router.get("/review/examples")
def examples(context: Context, slab: str) -> HTMLResponse:
    """Show the taught slabs that are most like one on record."""
    with context.record() as database:
        shown = trace.slab(database, slab)
    if not shown["image"]:
        raise MarbleLineError("no picture was taken of it")
    model = context.trainer.store.path(context.trainer.in_use().digest)
    picture = context.folder / shown["image"]
    nearest = context.worker.call(training_job.nearest, model, picture, shown["metres_per_pixel"])
    pictured = [(example, document.data_uri(example.thumbnail_jpeg)) for example in nearest]
    return HTMLResponse(context.parts("teaching").examples(pictured))


@router.get("/teach")
def teach_page(context: Context) -> HTMLResponse:
    """Show the latest slabs, so that a person can grade many at once."""
    with context.record() as database:
        slabs = [slab for slab in reviews.latest(database, _BATCH) if slab["image"]]
        return context.page("teach", slabs=slabs, grades=reviews.grades_in_use(database))


@router.get("/teach/slabs")
def slabs_to_train(context: Context, selection: Annotated[SlabSelection, Query()]) -> HTMLResponse:
    """Show how many slabs of each grade a training would use."""

    def counts(new_variety: bool) -> list[tuple[str, int]]:
        chosen = context.trainer.slabs_to_train(new_variety, selection.stamp)
        return sorted(Counter(slab.grade for slab in chosen).items())

    new = counts(True) if selection.since else None
    return HTMLResponse(context.parts("teaching").slab_counts(counts(False), new))


@router.get("/teach/models")
def models(context: Context) -> HTMLResponse:
    """Show the stored models, and how far any training has come."""
    trainer = context.trainer
    doing = trainer.doing  # read first, as the store fills before the training ends
    current = trainer.in_use()
    parts = context.parts("teaching")
    return HTMLResponse(parts.models(trainer.store.notes(), current, doing, trainer.failure))


@router.post("/teach/train")
def train(context: Context, training: TrainingRequest) -> str:
    """Start training a model in the background."""
    context.trainer.train(training.variety, training.stamp, _named(training.who))
    return "training has begun; the line runs on meanwhile"


@router.post("/teach/use")
def use(context: Context, switch: ModelSwitchRequest) -> str:
    """Switch the line to a stored model."""
    reply = context.trainer.use(switch.digest, _named(switch.who))
    return message_or_raise(reply) or "the classifier changes over before its next slab"


def _named(who: str) -> str:
    if not who:
        raise MarbleLineError("enter your name first")
    return who
