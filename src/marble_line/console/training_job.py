"""The console's work with models, which runs in a `WorkerProcess`: training and
finding examples.
"""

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

from marble_line.common.errors import MarbleLineError
from marble_line.common.images import read_image
from marble_line.common.parallel import Progress
from marble_line.console.model_store import ModelNote, ModelStore, ScoreComparison
from marble_line.grading.classifiers.splitters import k_fold
from marble_line.grading.data import near_duplicates
from marble_line.grading.data.dataset import Sample
from marble_line.grading.data.feature_set import FeatureSet, measure
from marble_line.grading.model import Example, Model
from marble_line.grading.training.cross_validation import cross_validate
from marble_line.grading.training.incremental import extend_feature_set
from marble_line.grading.training.train import fit_model
from marble_line.records.pictures import is_shrunk, size_of

_EXAMPLES = 6
_FOLDS = 10

_load = lru_cache(maxsize=1)(Model.load)  # a file on the store never changes


@dataclass(frozen=True)
class ReviewedSlab:
    """A slab on record, with the grade that a person gave it."""

    slab_id: str
    picture: Path
    grade: str
    metres_per_pixel: float
    calibration: str
    broken: bool = False
    length: float = 0.0


def nearest(model: Path, picture: Path, metres_per_pixel: float) -> list[Example]:
    """The slabs taught to a model that are most like the one in this picture."""
    rgb = read_image(picture)
    return _load(model).nearest(rgb, _EXAMPLES, metres_per_pixel=metres_per_pixel, cut=False)


def teach(
    store: ModelStore,
    note: ModelNote,
    reviewed: list[ReviewedSlab],
    variety: str,
    who: str,
    tell: Callable[[str], None],
) -> None:
    """Train a model on reviewed slabs, compare it with the one of `note`, and store it.

    With a `variety` it learns these slabs alone. Otherwise it adds them to all that the present
    model was taught.
    """
    current, progress = Model.load(store.path(note.digest)), partial(_progress, tell)
    calibration = reviewed[-1].calibration if variety else current.calibration
    reviewed, remarks = _usable(reviewed, calibration, () if variety else current.grades)
    samples = [Sample(slab.picture, slab.slab_id, slab.grade) for slab in reviewed]
    scale = median(slab.metres_per_pixel for slab in reviewed)
    if variety:
        measured = measure(
            samples, current.card.recipe, progress, backbone=current.extractor.backbone
        )
    else:
        measured, scale = (
            extend_feature_set(current, samples, scale, progress),
            current.metres_per_pixel,
        )
    model = fit_model(
        measured,
        progress=progress,
        calibration=calibration,
        metres_per_pixel=scale,
        threshold=None if variety else current.card.threshold,
    )
    scores, verdict = _compare(current, measured, reviewed, progress)
    learnt = {slab.name for slab in model.card.taught}
    taught = {slab.slab_id: slab.grade for slab in reviewed if slab.slab_id in learnt}
    expected = model.card.expected
    made = ModelNote(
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
    store.put(made, model.to_bytes())


def _usable(
    reviewed: list[ReviewedSlab], calibration: str, grades: tuple[str, ...]
) -> tuple[list[ReviewedSlab], list[str]]:
    """Those that can be taught together, and remarks on the rest."""

    def flaw(slab: ReviewedSlab) -> str:
        if slab.calibration != calibration:
            return "taken under another camera calibration"
        if slab.broken:
            return "from which a piece has broken off"
        if grades and slab.grade not in grades:
            return f"graded '{slab.grade}', which is not one of the model's grades"
        if not slab.picture.is_file():
            return "whose picture is gone"
        with suppress(OSError):  # an unreadable one is reported when it is measured
            if is_shrunk(size_of(slab.picture), slab.length, slab.metres_per_pixel):
                return "whose picture was shrunk before it was graded"
        return ""

    flaws = Counter(map(flaw, reviewed))
    remarks = [f"left out {count} slab(s) {why}" for why, count in flaws.items() if why]
    if not flaws[""]:
        raise MarbleLineError(f"no slab can be taught: {'; '.join(remarks)}")
    return [slab for slab in reviewed if not flaw(slab)], remarks


def _compare(
    current: Model, measured: FeatureSet, reviewed: list[ReviewedSlab], progress: Progress
) -> tuple[list[ScoreComparison], str]:
    """No score comes from a model that was taught the slab, or a slab that looks just like it.

    The new model is scored by copies that each had a tenth of the slabs held out.
    """
    slabs, truth = measured.slabs, measured.truth
    groups = near_duplicates.group_slabs(measured, progress).groups
    right = cross_validate(measured, [k_fold(truth, groups, _FOLDS)], groups, progress).right
    names = [slab.sample.name for slab in slabs]
    known = np.isin(names, [slab.name for slab in current.card.taught])
    fresh = np.flatnonzero(~np.isin(groups, groups[known]))
    by_name = {slab.slab_id: slab for slab in reviewed}
    tried = progress([by_name[names[at]] for at in fresh], "Trying the current model", len(fresh))
    before = np.array([_guess(current, slab) == slab.grade for slab in tried], bool)
    after = right[fresh]
    scores = []
    if len(fresh):
        shares = {"before": before.mean(), "after": after.mean()}
        scores.append(ScoreComparison(slabs="Newly graded by people", count=len(fresh), **shares))
    if known.sum() == len(current.card.taught):
        shares = {"before": current.card.expected.accuracy, "after": right[known].mean()}
        scores.append(
            ScoreComparison(slabs="Taught before, held out", count=int(known.sum()), **shares)
        )
    return scores, _verdict(int((after & ~before).sum()), int((before & ~after).sum()))


def _guess(model: Model, slab: ReviewedSlab) -> str:
    scores = model.grade(
        read_image(slab.picture),
        metres_per_pixel=slab.metres_per_pixel,
        calibration=slab.calibration,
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
