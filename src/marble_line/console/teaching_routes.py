"""Reviewing doubtful slabs, and teaching models from what people decide."""

from collections import Counter
from typing import Annotated

from fastapi import APIRouter, Query
from fastapi.responses import HTMLResponse
from pydantic import BaseModel, NaiveDatetime

from marble_line.console import learning
from marble_line.console.line_routes import Text, granted
from marble_line.console.site import TheSite
from marble_line.errors import MarbleLineError
from marble_line.line.messages import Request
from marble_line.records import reviews, sheet, trace, trace_sheets

router = APIRouter()

_BATCH = 60  # slabs shown for grading together


class Choice(BaseModel):
    """Which slabs to teach: all that people graded, or those that entered since a local time."""

    since: NaiveDatetime | None = None

    @property
    def stamp(self) -> float:
        return self.since.timestamp() if self.since and self.since.year > 1970 else 0.0


class Training(Choice):
    variety: Text = ""
    who: Text


class Verdict(BaseModel):
    slab: Text
    grade: Text = ""
    who: Text = ""


class Switch(BaseModel):
    digest: str
    who: Text


@router.get("/review")
def review_page(site: TheSite, slab: str = "") -> HTMLResponse:
    with site.record() as database:
        waiting = site.waiting(database)
        code = slab.strip() or next(iter(waiting), "")
        shown = trace.slab(database, code) if code else None
        grades = reviews.grades_in_use(database)
    facts = trace_sheets.slab_facts(shown) if shown else {}
    return site.page("review", slab=shown, facts=facts, waiting=waiting, grades=grades)


@router.post("/review")
def decide(site: TheSite, verdict: Verdict) -> str:
    with site.record() as database:
        spellings = {grade.casefold(): grade for grade in reviews.grades_in_use(database)[::-1]}
    grade = spellings.get(verdict.grade.casefold(), verdict.grade)
    reply = site.line.operate(Request("review", verdict.slab, grade, verdict.who))
    return granted(reply) or f"{verdict.slab} is on record as {grade}"


@router.get("/review/examples")
def examples(site: TheSite, slab: str) -> HTMLResponse:
    with site.record() as database:
        shown = trace.slab(database, slab)
    if not shown["image"]:
        raise MarbleLineError("no picture was taken of it")
    model = site.teacher.shelf.path(site.teacher.in_use().digest)
    picture = site.folder / shown["image"]
    nearest = site.child.call(learning.nearest, model, picture, shown["metres_per_pixel"])
    pictured = [(example, sheet.embedded(example.thumbnail_jpeg)) for example in nearest]
    return HTMLResponse(site.parts("teaching").examples(pictured))


@router.get("/teach")
def teach_page(site: TheSite) -> HTMLResponse:
    with site.record() as database:
        slabs = [slab for slab in reviews.latest(database, _BATCH) if slab["image"]]
        return site.page("teach", slabs=slabs, grades=reviews.grades_in_use(database))


@router.get("/teach/lessons")
def lessons(site: TheSite, choice: Annotated[Choice, Query()]) -> HTMLResponse:
    def counts(new_variety: bool) -> list[tuple[str, int]]:
        chosen = site.teacher.lessons(new_variety, choice.stamp)
        return sorted(Counter(lesson.grade for lesson in chosen).items())

    new = counts(True) if choice.since else None
    return HTMLResponse(site.parts("teaching").lessons(counts(False), new))


@router.get("/teach/models")
def models(site: TheSite) -> HTMLResponse:
    teacher = site.teacher
    doing = teacher.doing  # read first, as the shelf fills before the training ends
    current = teacher.in_use()
    parts = site.parts("teaching")
    return HTMLResponse(parts.models(teacher.shelf.notes(), current, doing, teacher.failure))


@router.post("/teach/train")
def train(site: TheSite, training: Training) -> str:
    site.teacher.train(training.variety, training.stamp, _named(training.who))
    return "training has begun; the line runs on meanwhile"


@router.post("/teach/use")
def use(site: TheSite, switch: Switch) -> str:
    reply = site.teacher.use(switch.digest, _named(switch.who))
    return granted(reply) or "the classifier changes over before its next slab"


def _named(who: str) -> str:
    if not who:
        raise MarbleLineError("enter your name first")
    return who
