import json
import os
from dataclasses import replace

import numpy as np
import pytest
from safetensors.numpy import save_file
from support.consoles import StillLine
from support.records import GRADES, RecordBuilder
from support.stone_jobs import write_job
from support.tiny_resnet import tiny_resnet

from marble_line.common.errors import MarbleLineError
from marble_line.common.images import write_image
from marble_line.console import training_job
from marble_line.console.training_manager import TrainingManager
from marble_line.console.worker_process import WorkerProcess
from marble_line.grading.data.dataset import Sample
from marble_line.grading.model import Model
from marble_line.grading.recipe import Recipe
from marble_line.grading.training.train import train
from marble_line.line.messages import ModelFile, Status
from marble_line.sim.rendering.stone import synthetic_slab


def face(number):
    return synthetic_slab(GRADES[number % 3], (120, 180), number)


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    """A model whose photos no longer exist."""
    folder = tmp_path_factory.mktemp("photos")
    samples = [Sample(folder / f"{n}.png", f"{n}.png", GRADES[n % 3]) for n in range(12)]
    for number, sample in enumerate(samples):
        write_image(sample.path, face(number))
    model = train(samples, Recipe.load("structure"), metres_per_pixel=0.001, review_share=0.6)
    for sample in samples:
        sample.path.unlink()
    return model


@pytest.fixture
def line(first):
    return StillLine(first.to_bytes(), first.digest)


@pytest.fixture
def trainer(line, tmp_path):
    return TrainingManager(line, tmp_path)


@pytest.fixture
def review(first, tmp_path):
    def stack_and_review(grades, now=100.0, **slab):
        """`grades` are what a person says of each numbered face."""
        with RecordBuilder(tmp_path, now) as builder:
            slabs = [
                builder.stack(now, "", picture=face(number), **{"model": first.digest} | slab)
                for number in grades
            ]
            for each, grade in zip(slabs, grades.values(), strict=True):
                builder.note(now, "review", each.slab_id, grade, "Q")
        return [each.slab_id for each in slabs]

    return stack_and_review


def teach(trainer, variety="", since=0.0):
    slabs_to_train = trainer.slabs_to_train(bool(variety), since)
    training_job.teach(
        trainer.store, trainer.in_use(), slabs_to_train, variety, "Q", tell=lambda _: None
    )
    note = trainer.store.notes()[0]
    return note, Model.load(trainer.store.path(note.digest))


def test_retraining_forgets_nothing_and_scores_only_slabs_unseen(trainer, line, first, review):
    fresh = review({number: GRADES[number % 3] for number in range(20, 26)})
    seen_before, _ = review({0: GRADES[0], 30: "scrap"})
    note, model = teach(trainer)
    names = [slab.name for slab in model.card.taught]
    assert names == [*(slab.name for slab in first.card.taught), *fresh, seen_before]
    assert np.allclose(model.taught_features[:12], first.taught_features, rtol=1e-4, atol=1e-6)
    assert (model.card.threshold, model.lineage) == (first.card.threshold, first.lineage)
    assert [score.count for score in note.scores] == [6, 12]
    assert "left out 1 slab(s) graded 'scrap'" in " ".join(note.remarks)

    line.file = ModelFile(model.digest, model.to_bytes())
    assert [slab.grade for slab in trainer.slabs_to_train(False, 0)] == ["scrap"]
    assert trainer.use(first.digest, "Q").success
    assert Model.load(line.requests[-1].value).digest == first.digest


def test_grades_that_mean_nothing_do_not_score_well(trainer, review):
    """A model scored on the slabs that it was taught would."""
    chance = np.random.default_rng(0)
    review(dict(enumerate(chance.permutation(["a", "b", "c", "d"] * 6).tolist(), 40)))
    note, _ = teach(trainer, "Noise")
    assert note.scores[0].after < 0.55
    assert "not clearly better than guessing" in " ".join(note.remarks)


def test_a_new_variety_and_the_old_one_are_kept_apart(trainer, review, first):
    old = review({20: GRADES[2]})
    new = review({n: GRADES[n % 2] for n in range(30, 36)}, now=500.0)
    review({40: GRADES[1]}, status=Status.UNKNOWN_STONE)
    review({41: GRADES[2]}, model="another")
    note, model = teach(trainer, "Thassos", since=400.0)
    assert (note.title, list(note.taught), len(model.grades)) == ("Thassos", new, 2)
    assert model.lineage != first.lineage
    assert [slab.slab_id for slab in trainer.slabs_to_train(False, 0)] == old


def test_slabs_under_another_calibration_are_not_taught(trainer, review):
    review({20: GRADES[2]})
    slabs_to_train = [
        replace(each, calibration="other") for each in trainer.slabs_to_train(False, 0)
    ]
    with pytest.raises(MarbleLineError, match="another camera calibration"):
        training_job.teach(trainer.store, trainer.in_use(), slabs_to_train, "", "Q", tell=print)


def test_a_newer_note_is_refused(trainer):
    path = trainer.store.path(trainer.in_use().digest).with_suffix(".json")
    path.write_text(json.dumps({"version": 2}))
    with pytest.raises(MarbleLineError, match="in format 2; upgrade"):
        trainer.store.notes()


def test_the_child_yields_to_the_line_and_its_death_is_survived():
    worker = WorkerProcess()
    try:
        with pytest.raises(MarbleLineError, match="broke off"):
            worker.call(os._exit, 1)
        assert worker.call(os.nice, 0) == 19
    finally:
        worker.close()


def test_a_new_variety_is_taught_with_the_weights_that_the_current_model_carries(
    tmp_path, first, review
):
    save_file(tiny_resnet(), weights := tmp_path / "tiny.safetensors")
    samples = write_job(tmp_path / "photos", [(GRADES[n % 3], face(n)) for n in range(9)])
    recipe = Recipe.load("deep").model_copy(update={"weights": str(weights)})
    model = train(samples, recipe, metres_per_pixel=0.001)
    weights.unlink()
    trainer = TrainingManager(StillLine(model.to_bytes(), model.digest), tmp_path)
    review({n: "XY"[n % 2] for n in range(20, 32)}, model=model.digest)
    note, taught = teach(trainer, "Beige")
    assert (note.title, list(taught.grades)) == ("Beige", ["X", "Y"])
