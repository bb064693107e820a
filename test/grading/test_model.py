import io
import json
import subprocess
import sys
import zipfile

import cv2
import numpy as np
import pytest
from safetensors.numpy import save_file
from support.stone_jobs import pattern_job, scaled, write_job
from support.tiny_resnet import tiny_resnet

from marble_line import Model, Recipe
from marble_line.common.errors import ModelError
from marble_line.grading.training.incremental import extend_feature_set
from marble_line.grading.training.train import fit_model, train
from marble_line.sim.rendering.optics import Optics, SlabInView, render
from marble_line.sim.rendering.stone import synthetic_slab

SLAB = scaled(synthetic_slab("low", (200, 300), 5), 0.95)


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    return write_job(tmp_path_factory.mktemp("stone"), pattern_job(10))


@pytest.fixture(scope="module")
def model(samples):
    return train(samples, Recipe.load("structure"), metres_per_pixel=0.002)


def test_most_new_slabs_are_graded_and_rightly(model):
    results = [(grade, model.grade(rgb)) for grade, rgb in pattern_job(10, seed=1)]
    right = [result.grade == grade for grade, result in results if result.status == "graded"]
    assert len(right) >= 21
    assert np.mean(right) >= 0.8
    assert all(sum(result.scores.values()) == pytest.approx(1) for _, result in results)


def test_pose_lamp_and_belt_do_not_change_the_grade(model):
    result = model.grade(SLAB)
    assert result.grade == "low"
    assert model.grade(np.rot90(SLAB)) == model.grade(SLAB[::-1, ::-1]) == result
    assert model.grade(scaled(SLAB, 0.8)).grade == "low"
    frame = render(
        Optics(), [SlabInView(SLAB, 0.6, 0.4, skew=0.05)], 0.002, np.random.default_rng(0)
    )
    assert model.grade(frame).grade == "low"


@pytest.mark.parametrize(
    ("stone", "aspect"),
    [
        (SLAB[..., ::-1], "colour"),
        (scaled(SLAB, 0.4), "lightness"),
        (scaled(SLAB, np.random.default_rng(0).normal(0.95, 0.06, (200, 300, 1))), "pattern"),
    ],
)
def test_other_stone_is_refused(model, stone, aspect):
    result = model.grade(stone)
    assert (result.status, result.grade) == ("unknown_stone", None)
    assert aspect in result.reason


@pytest.mark.parametrize("frame", [np.full_like(SLAB, 200), SLAB * 0, SLAB[:8, :8], SLAB[:0]])
def test_a_blank_or_tiny_frame_is_a_bad_image(model, frame):
    result = model.grade(frame)
    assert (result.status, result.grade, result.confidence) == ("bad_image", None, 0)
    assert model.nearest(frame, 3) == []


@pytest.mark.parametrize("array", [SLAB / 255, SLAB[..., 0]])
def test_other_arrays_are_not_guessed_at(model, array):
    with pytest.raises(ValueError, match="uint8 RGB"):
        model.grade(array)


def test_another_calibration_is_refused(model):
    result = model.grade(SLAB, calibration="abc123")
    assert result.status == "bad_image"
    assert "abc123" in result.reason


def test_another_resolution_is_corrected_if_known_and_doubted_if_not(model):
    finer = cv2.resize(SLAB, None, fx=3, fy=3, interpolation=cv2.INTER_CUBIC)
    assert model.grade(finer, metres_per_pixel=0.002 / 3).grade == "low"
    unknown = model.grade(finer)
    assert (unknown.status, max(unknown.scores, key=unknown.scores.get)) == ("unsure", "low")
    assert "too coarse" in model.grade(SLAB[::3, ::3], metres_per_pixel=0.006).reason


def test_a_taught_slab_is_known_and_nearest_to_itself(model, samples):
    rgb = samples[3].read()
    assert model.was_taught(rgb)
    assert not model.was_taught(SLAB)
    first, second = model.nearest(rgb, 2)
    assert (first.name, first.grade) == (samples[3].name, samples[3].grade)
    assert first.distance < 0.01 < second.distance


@pytest.mark.parametrize("name", ["sdh", "sdh-scales", "deep"])
def test_a_saved_model_needs_nothing_else_and_grades_the_same(name, samples, tmp_path):
    save_file(tiny_resnet(), weights := tmp_path / "tiny.safetensors")
    model = train(samples[::4], Recipe.load(name).changed(weights=str(weights)))
    model.save(tmp_path / "model")
    weights.unlink()
    loaded = Model.load(tmp_path / "model")
    loaded.warm_up()
    assert loaded.digest == model.digest
    assert loaded.grade(SLAB).scores == pytest.approx(model.grade(SLAB).scores, abs=1e-5)


def test_a_damaged_file_is_refused_or_unchanged(model):
    content, rng = model.to_bytes(), np.random.default_rng(0)
    for damaged in (b"", b"not a model", content[: len(content) // 2], content[:-10]):
        with pytest.raises(ModelError, match="damaged"):
            Model.from_bytes(damaged)
    for at in rng.integers(len(content), size=20):
        try:
            loaded = Model.from_bytes(content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :])
        except ModelError:
            continue
        assert loaded.digest == model.digest


def rewritten(model, name, change):
    content = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(model.to_bytes())) as old, zipfile.ZipFile(content, "w") as new:
        for member in old.namelist():
            new.writestr(member, change(old.read(member)) if member == name else old.read(member))
    return content.getvalue()


def test_a_newer_file_is_refused(model):
    newer = rewritten(
        model, "model.json", lambda text: json.dumps(json.loads(text) | {"version": 99})
    )
    with pytest.raises(ModelError, match="99 is newer"):
        Model.from_bytes(newer)


def test_a_pickle_is_never_loaded(model):
    np.save(pickled := io.BytesIO(), model.pipeline.reduction.mean.astype(object))
    with pytest.raises(ModelError, match="damaged"):
        Model.from_bytes(rewritten(model, "grader/mean.npy", lambda _: pickled.getvalue()))


def test_more_can_be_taught_without_the_first_photos(model, samples, tmp_path):
    more = write_job(tmp_path, pattern_job(1, seed=2))
    taught = fit_model(extend_feature_set(Model.from_bytes(model.to_bytes()), more))
    assert len(taught.card.taught) == len({sample.name for sample in samples + more})
    assert taught.was_taught(samples[5].read())
    assert taught.was_taught(more[0].read())
    assert taught.grade(SLAB).grade == "low"


def test_nothing_is_compiled_or_imported_after_warm_up(model, tmp_path):
    model.save(tmp_path / "model")
    script = """
import sys
from numba.core import event
from marble_line import Model
from marble_line.sim.rendering.stone import synthetic_slab
model, slab = Model.load(sys.argv[1]), synthetic_slab("low", (301, 203), 0)
slab.flags.writeable = False
model.warm_up()
modules = set(sys.modules)
with event.install_recorder("numba:compiler_lock") as compiling:
    assert model.grade(slab, metres_per_pixel=0.0015).scores
assert not compiling.buffer and set(sys.modules) == modules
assert "sklearn" not in modules  # it would double the start-up
"""
    subprocess.run([sys.executable, "-c", script, tmp_path / "model"], check=True)
