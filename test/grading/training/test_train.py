import json
from dataclasses import replace

import numpy as np
import pytest
from support.stone_jobs import (
    defect_job,
    scaled,
    tone_job,
    variety_job,
    with_defect,
    write_job,
)

from marble_line import Recipe
from marble_line.cli.photo_options import DEFAULT_RECIPE
from marble_line.common.errors import MarbleLineError, UsageError
from marble_line.common.images import write_image
from marble_line.grading.classifiers import metrics
from marble_line.grading.data import near_duplicates
from marble_line.grading.data.dataset import load_dataset
from marble_line.grading.data.feature_set import measure
from marble_line.grading.evaluation.explanation import heat_map
from marble_line.grading.evaluation.protocol import EvaluationProtocol
from marble_line.grading.preprocessing import prepare
from marble_line.grading.training.train import fit_model, train
from marble_line.sim.rendering.stone import synthetic_slab

STRUCTURE = Recipe.load("structure")
COLOUR = STRUCTURE.changed(families=["colour"])


@pytest.fixture(scope="module")
def tones(tmp_path_factory):
    return write_job(tmp_path_factory.mktemp("tones"), tone_job(8))


def test_colour_decides_among_varieties(tmp_path):
    expected = train(write_job(tmp_path, variety_job(8, 4)), STRUCTURE).card.expected
    assert expected.accuracy > 0.85
    assert "fewer than 5 slabs" in expected.warnings[0]


def test_lightness_counts_where_it_decides(tones):
    assert train(tones, STRUCTURE).card.expected.accuracy > 0.9


def test_one_spot_decides_a_rare_grade_and_the_heat_map_finds_it(tmp_path):
    model = train(write_job(tmp_path, defect_job({"sound": 30, "pit": 5})), STRUCTURE)
    assert metrics.balanced_accuracy(np.array(model.card.expected.confusion)) > 0.85
    stone = synthetic_slab("commercial", (256, 256), 0)
    slab = prepare(with_defect(stone, "pit", np.random.default_rng(3)))
    heat = heat_map(model, slab, "pit")
    pit = np.unravel_index(slab[..., 0].argmin(), (256, 256))
    hottest = np.unravel_index(heat.argmax(), heat.shape)
    assert hottest == tuple(np.multiply(pit, heat.shape) // 256)


def test_a_wrong_label_and_a_duplicate_are_named(tones, tmp_path):
    write_image(tmp_path / "copy.jpg", tones[-1].read()[::-1])
    copy = replace(tones[-1], path=tmp_path / "copy.jpg", name="copy.jpg")
    expected = train([replace(tones[0], grade="light"), *tones[1:], copy], COLOUR).card.expected
    assert expected.suspects[0].name == tones[0].name
    assert expected.warnings == [f"duplicates: {tones[-1].name} and copy.jpg show the same face"]


def test_copies_do_not_flatter_the_expected_accuracy(tmp_path):
    slabs = [synthetic_slab("low", (100, 150), seed) for seed in range(16)]
    job = [("ab"[index % 2], slab) for index, slab in enumerate(slabs)] * 2
    expected = train(write_job(tmp_path, job), STRUCTURE).card.expected
    assert expected.accuracy < 0.75


def test_a_mark_on_every_photo_does_not_make_twins(tmp_path):
    job = [(grade, np.where(np.eye(128)[..., None], 0, rgb)) for grade, rgb in tone_job(6)]
    measured = measure(write_job(tmp_path, [*job, *tone_job(1, seed=1)]), COLOUR)
    alike = near_duplicates.pairwise_similarity(measured.slabs)
    assert (alike > near_duplicates.LOOK_ALIKE).mean() > 0.5
    assert (
        np.bincount(near_duplicates.duplicate_groups(measured.slabs, alike, measured.truth)).max()
        <= 4
    )


def test_two_slabs_a_grade_are_the_minimum(tones):
    assert train(tones[6:10], STRUCTURE).grades == ("dark", "light")
    with pytest.raises(UsageError, match="'dark' has 1 usable"):
        train(tones[7:], STRUCTURE)
    with pytest.raises(UsageError, match="two or more grades"):
        train(tones[8:], STRUCTURE)


def test_order_names_the_best_and_worst_grade(tmp_path):
    tones = [("dark", 0.5), ("middle", 0.7), ("light", 0.95)] * 6 + [("dark", 0.95)]
    job = [
        (grade, scaled(synthetic_slab("low", (64, 64), seed), gain))
        for seed, (grade, gain) in enumerate(tones)
    ]
    samples = write_job(tmp_path, job)
    measured = measure(samples, COLOUR, order=["light", "middle", "dark"])
    expected = fit_model(measured, review_share=0.5).card.expected
    assert expected.best_to_worst == expected.confusion[0][2] + expected.confusion[2][0] > 0
    assert 0.4 < expected.chosen.review_share <= 0.5
    with pytest.raises(UsageError, match="did you mean 'light'"):
        measure(samples, COLOUR, order=["ligt"])


@pytest.mark.parametrize(("folds", "leave_one_out"), [("3", False), (None, True)])
def test_every_slab_is_tested_once_a_repeat_and_no_group_is_split(tones, folds, leave_one_out):
    samples = [replace(sample, group=f"block{i // 2}") for i, sample in enumerate(tones)]
    protocol = EvaluationProtocol.choose(samples, folds, leave_one_out, repeats=2)
    evaluation = protocol.evaluate(samples, Recipe.load("sdh"))
    assert np.bincount(evaluation.tested).tolist() == [2] * len(samples)
    for train_rows, test_rows in protocol.folds(
        evaluation.measured, near_duplicates.group_slabs(evaluation.measured).groups
    ):
        assert not set(train_rows // 2) & set(test_rows // 2)


@pytest.mark.parametrize("name", ["sdh", "structure"])
def test_nothing_is_learnt_from_the_held_out_slabs(tones, tmp_path, name):
    names = [sample.name for sample in tones]
    (path := tmp_path / "folds.json").write_text(json.dumps([{"test": [names[0], names[1]]}]))
    protocol, measured = (
        EvaluationProtocol.choose(tones, str(path), False, 1),
        measure(tones, Recipe.load(name)),
    )
    wild = measured.features.copy()
    wild[1] *= 50
    before, after = protocol.run(measured), protocol.run(replace(measured, features=wild))
    assert after.probabilities[0] == pytest.approx(before.probabilities[0])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{", "not valid JSON"),
        ("3", "expected"),
        ('{"a": {"tests": []}}', "fold a: .*did you mean 'test'"),
        ('[{"test": ["nope.png"]}]', "'nope.png' is not in the data"),
        ('[{"test": ["dark/0001.png"], "train": ["dark\\\\0001.png"]}]', "in both"),
    ],
)
def test_a_wrong_folds_file_is_refused(tones, tmp_path, text, message):
    (tmp_path / "folds.json").write_text(text)
    with pytest.raises(UsageError, match=message):
        EvaluationProtocol.choose(tones, str(tmp_path / "folds.json"), False, 1)


def test_the_default_recipe_keeps_its_accuracy_on_real_marble(real_data):
    """A third of D-DOM, held out in folds that keep look-alikes together."""
    try:
        model = train(load_dataset(real_data / "ddom")[::3], Recipe.load(DEFAULT_RECIPE))
    except MarbleLineError as error:
        if "cannot download" not in str(error):
            raise
        pytest.skip("the pretrained network cannot be downloaded here")
    assert model.card.expected.accuracy > 0.81  # 83.7% when this was written; one slab is 0.7
    assert model.grade(synthetic_slab("extra", (400, 700), 0)).status == "unknown_stone"
