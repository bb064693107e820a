"""The work that needs a model, done in a `Child`: training, comparing, and finding examples."""

import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
from scipy.stats import binomtest

from marble_line.console.shelf import Note, Score, Shelf
from marble_line.errors import MarbleLineError
from marble_line.grading import twins
from marble_line.grading.dataset import Sample
from marble_line.grading.evaluation import cross_validate
from marble_line.grading.folds import k_fold
from marble_line.grading.measuring import Measured, measure
from marble_line.grading.model import Example, Model
from marble_line.grading.parallel import Progress
from marble_line.grading.recall import measure_more
from marble_line.grading.training import learn
from marble_line.images import read_image
from marble_line.records.pictures import is_shrunk, size_of

_EXAMPLES = 6
_FOLDS = 10

_load = lru_cache(maxsize=1)(Model.load)  # a file on the shelf never changes


@dataclass(frozen=True)
class Lesson:
    """A slab on record, with the grade that a person gave it."""

    slab_id: str
    picture: Path
    grade: str
    metres_per_pixel: float
    calibration: str
    broken: bool = False
    length: float = 0.0


def nearest(model: Path, picture: Path, metres_per_pixel: float) -> list[Example]:
    rgb = read_image(picture)
    return _load(model).nearest(rgb, _EXAMPLES, metres_per_pixel=metres_per_pixel, cut=False)


def teach(
    shelf: Shelf,
    note: Note,
    lessons: list[Lesson],
    variety: str,
    who: str,
    tell: Callable[[str], None],
) -> None:
    """Shelve a model of a new `variety`, or one that adds to all that `note`'s was taught."""
    current, progress = Model.load(shelf.path(note.digest)), partial(_progress, tell)
    calibration = lessons[-1].calibration if variety else current.calibration
    lessons, remarks = _usable(lessons, calibration, () if variety else current.grades)
    samples = [Sample(lesson.picture, lesson.slab_id, lesson.grade) for lesson in lessons]
    scale = median(lesson.metres_per_pixel for lesson in lessons)
    if variety:
        measured = measure(samples, current.card.recipe, progress)
    else:
        measured, scale = measure_more(current, samples, scale, progress), current.metres_per_pixel
    model = learn(
        measured,
        progress=progress,
        calibration=calibration,
        metres_per_pixel=scale,
        threshold=None if variety else current.card.threshold,
    )
    scores, verdict = _compare(current, measured, lessons, progress)
    learnt = {slab.name for slab in model.card.taught}
    taught = {lesson.slab_id: lesson.grade for lesson in lessons if lesson.slab_id in learnt}
    expected = model.card.expected
    made = Note(
        digest=model.digest,
        variety=model.digest if variety else note.variety,
        made=time.time(),
        title=variety or f"{note.title.partition(' + ')[0]} + {len(note.taught | taught)} reviewed",
        who=who,
        taught=taught if variety else note.taught | taught,
        compared_with=current.digest,
        scores=scores,
        remarks=[
            verdict,
            _doubt(current, model),
            *remarks,
            *expected.warnings,
            *expected.unreadable[:3],
        ],
    )
    shelf.put(made, model.to_bytes())


def _usable(
    lessons: list[Lesson], calibration: str, grades: tuple[str, ...]
) -> tuple[list[Lesson], list[str]]:
    """Those that can be taught together, and remarks on the rest."""

    def flaw(lesson: Lesson) -> str:
        if lesson.calibration != calibration:
            return "taken under another camera calibration"
        if lesson.broken:
            return "from which a piece has broken off"
        if grades and lesson.grade not in grades:
            return f"graded '{lesson.grade}', which is not one of the model's grades"
        if not lesson.picture.is_file():
            return "whose picture is gone"
        with suppress(OSError):  # an unreadable one is reported when it is measured
            if is_shrunk(size_of(lesson.picture), lesson.length, lesson.metres_per_pixel):
                return "whose picture was shrunk before it was graded"
        return ""

    flaws = Counter(map(flaw, lessons))
    remarks = [f"left out {count} slab(s) {why}" for why, count in flaws.items() if why]
    if not flaws[""]:
        raise MarbleLineError(f"no slab can be taught: {'; '.join(remarks)}")
    return [lesson for lesson in lessons if not flaw(lesson)], remarks


def _compare(
    current: Model, measured: Measured, lessons: list[Lesson], progress: Progress
) -> tuple[list[Score], str]:
    """No score comes from a model that was taught the slab, or a slab that looks just like it.

    The new model is scored by copies that each had a tenth of the slabs held out.
    """
    slabs, truth = measured.slabs, measured.truth
    groups = twins.twin_groups(slabs, twins.likeness(slabs), truth)
    right = cross_validate(measured, [k_fold(truth, groups, _FOLDS)], groups, progress).right
    names = [slab.sample.name for slab in slabs]
    known = np.isin(names, [slab.name for slab in current.card.taught])
    fresh = np.flatnonzero(~np.isin(groups, groups[known]))
    by_name = {lesson.slab_id: lesson for lesson in lessons}
    tried = progress([by_name[names[at]] for at in fresh], "Trying the current model", len(fresh))
    before = np.array([_guess(current, lesson) == lesson.grade for lesson in tried], bool)
    after = right[fresh]
    scores = []
    if len(fresh):
        shares = {"before": before.mean(), "after": after.mean()}
        scores.append(Score(slabs="Newly graded by people", count=len(fresh), **shares))
    if known.sum() == len(current.card.taught):
        shares = {"before": current.card.expected.accuracy, "after": right[known].mean()}
        scores.append(Score(slabs="Taught before, held out", count=int(known.sum()), **shares))
    return scores, _verdict(int((after & ~before).sum()), int((before & ~after).sum()))


def _guess(model: Model, lesson: Lesson) -> str:
    scores = model.grade(
        read_image(lesson.picture),
        metres_per_pixel=lesson.metres_per_pixel,
        calibration=lesson.calibration,
        cut=False,
    ).scores
    return max(scores, key=scores.__getitem__, default="")


def _verdict(gained: int, lost: int) -> str:
    """McNemar's exact test, on the slabs that only one of the two got right."""
    clear = gained + lost and binomtest(gained, gained + lost).pvalue < 0.05
    outcome = ("better" if gained > lost else "worse") if clear else "not clearly better or worse"
    return f"on the new slabs it is {outcome}: {gained} mistakes mended, {lost} new ones"


def _doubt(current: Model, model: Model) -> str:
    before, after = (each.card.expected.chosen.review_share for each in (current, model))
    return f"slabs like those taught go to review {after:.0%} of the time, against {before:.0%}"


def _progress(
    tell: Callable[[str], None], items: Iterable[Any], description: str, total: int
) -> Iterator[Any]:
    for done, item in enumerate(items, 1):
        tell(f"{description}: {done} of {total}")
        yield item
