"""The figures of docs/accuracy.md on D-DOM: python test/benchmarks/accuracy_ddom.py"""

import os
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

from marble_line import Recipe
from marble_line.cli.output import progress
from marble_line.common.images import find_images, read_image
from marble_line.common.parallel import parallel_map
from marble_line.grading.data import near_duplicates
from marble_line.grading.data.dataset import load_dataset
from marble_line.grading.data.feature_set import measure
from marble_line.grading.evaluation.protocol import EvaluationProtocol
from marble_line.grading.evaluation.tables import accuracy_text
from marble_line.grading.preprocessing import prepare
from marble_line.grading.training.cross_validation import cross_validate
from marble_line.grading.training.train import fit_model
from marble_line.sim.rendering.stone import GRADES, synthetic_slab

DATA = Path(os.environ["MARBLE_LINE_DATA"])
SAMPLES = load_dataset(DATA / "ddom")
PROTOCOLS = {
    name: EvaluationProtocol.choose(SAMPLES, str(DATA / "ddom-splits" / f"{name}.json"), False, 1)
    for name in ("official", "by-hour")
}


def accuracies(measured):
    for name, protocol in PROTOCOLS.items():
        result = protocol.run(measured, progress)
        ranked = np.argsort(-result.confidence)
        bins = np.array_split(ranked, 5)
        print(
            f"{measured.recipe.name}, {name}: {accuracy_text(result.accuracy, result.interval)};",
            f"most confident 80%: {result.right[ranked[: round(0.8 * len(ranked))]].mean():.1%};",
            f"confusion {result.confusion.tolist()}; confidence/accuracy by fifths:",
            *(
                f"{result.confidence[rows].mean():.0%}/{result.right[rows].mean():.0%}"
                for rows in bins
            ),
        )


def learning_curve(measured):
    """Each official fold learns from its own random few slabs of each grade."""
    truth, rng = measured.truth, np.random.default_rng(0)
    groups = near_duplicates.duplicate_groups(
        measured.slabs, near_duplicates.pairwise_similarity(measured.slabs), truth
    )
    for each in (5, 10, 20, 40, 80):
        folds = [
            (np.ravel([rng.choice(train[truth[train] == g], each, False) for g in range(3)]), test)
            for train, test in PROTOCOLS["official"].folds(measured, np.arange(len(measured.slabs)))
        ]
        accuracy = cross_validate(measured, [folds], groups).accuracy
        print(f"{measured.recipe.name}, {each} slabs a grade: {accuracy:.1%}")


def whole_models(measured):
    """A model per official fold, trained as `train` does, grades that fold's held-out tiles."""
    models = {}
    for train, test in progress(
        PROTOCOLS["official"].folds(measured, np.arange(len(measured.slabs))), "Training", 10
    ):
        slabs = [measured.slabs[row] for row in train]
        model = fit_model(replace(measured, slabs=slabs, features=measured.features[train]))
        models |= dict.fromkeys(test, model)
    rows = range(len(SAMPLES))
    plain = [models[row].judge(measured.features[row]) for row in rows]
    right = [r.grade == s.grade for r, s in zip(plain, SAMPLES, strict=True) if r.grade]
    print("default thresholds:", shares(plain), f"right when graded: {np.mean(right):.1%}")
    expected = models[0].card.expected
    print("one of them expects", accuracy_text(expected.accuracy, expected.interval))
    other_stone(models[0])

    def dimmed(row):
        return models[row].grade(np.rint(SAMPLES[row].read() * 0.8).astype(np.uint8))

    def turned(row):
        rgb = SAMPLES[row].read()
        same = np.array_equal(prepare(rgb), prepare(rgb[::-1, ::-1]))
        return plain[row] if same else models[row].grade(rgb[::-1, ::-1])

    for change in (turned, dimmed):
        after = parallel_map(change, rows, change.__name__, progress)
        pairs = list(zip(plain, after, strict=True))
        print(
            f"{change.__name__}: {shares(after)} from one grade to another:",
            sum(bool(a.grade and b.grade and a.grade != b.grade) for a, b in pairs),
            "best guess changed:",
            sum(
                max(a.scores, key=a.scores.get) != max(b.scores, key=b.scores.get) for a, b in pairs
            ),
        )


def other_stone(model):
    for name in ("cracks-mcs", "cracks-mcs2"):
        paths = find_images(DATA / name / "images")
        print(
            name, shares(parallel_map(lambda p: model.grade(read_image(p)), paths, name, progress))
        )
    slabs = (synthetic_slab(grade, (400, 700), seed) for grade in GRADES for seed in range(10))
    print("synthetic", shares(map(model.grade, slabs)))


def shares(results):
    return dict(Counter(result.status for result in results))


if __name__ == "__main__":
    default, structure = (measure(SAMPLES, Recipe.load(r), progress) for r in ("deep", "structure"))
    for each_recipe in (default, structure):
        accuracies(each_recipe)
        learning_curve(each_recipe)
    whole_models(default)
