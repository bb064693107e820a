import numpy as np
import pytest
from safetensors.numpy import save_file
from support.tiny_resnet import tiny_resnet

from marble_line import Recipe
from marble_line.common.errors import MarbleLineError, UsageError
from marble_line.grading import pretrained
from marble_line.sim.rendering.stone import synthetic_slab


@pytest.mark.parametrize("name", ["sdh", "sdh-scales", "blobs", "wavelets", "structure", "deep"])
def test_every_recipe_gives_the_same_finite_features_for_any_photo(name, tmp_path):
    save_file(tiny_resnet(), tmp_path / "tiny.safetensors")
    recipe = Recipe.load(name).changed(weights=str(tmp_path / "tiny.safetensors"))
    slab = synthetic_slab("low", (97, 131), 0)
    photos = [slab, slab[:32, :32], slab[:32], slab[..., [0, 0, 0]], np.zeros_like(slab)]
    measured = [recipe.features(photo) for photo in photos]
    assert all(list(features) == list(measured[0]) for features in measured)
    assert all(np.isfinite(list(features.values())).all() for features in measured)


def test_families_can_be_mixed(tmp_path):
    path = tmp_path / "mine.yaml"
    path.write_text("colour_space: K-L\nfamilies: [sdh, colour]\nclassifier: lvq\n")
    recipe = Recipe.load(path)
    assert recipe.title == "mine (kl)"
    assert len(recipe.features(synthetic_slab("low", (64, 64), 0))) == 21 + 21


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("familes: [sdh]", "did you mean 'families'"),
        ("families: [blob]", "did you mean 'blobs'"),
        ("families: []", "families"),
        ("families: sdh\ncolour_space: lab", "unknown colour space 'lab'"),
        ("families: sdh\nclassifier: svm", "classifier: .*'lvq'"),
        ("families: sdh\nmin_variance: 5", "min_variance: .*less than 1"),
        ("families: sdh\nversion: 2", "newer"),
        ("families: sdh\nversion: 2\na_later_key: 1", "upgrade"),
    ],
)
def test_a_wrong_recipe_is_refused_with_file_key_and_fix(tmp_path, text, message):
    (tmp_path / "mine.yaml").write_text(text)
    with pytest.raises(UsageError, match=f"mine.yaml.*{message}"):
        Recipe.load(tmp_path / "mine.yaml")


def test_a_misspelt_name_gets_a_suggestion():
    with pytest.raises(UsageError, match="did you mean 'structure'"):
        Recipe.load("structur")


def test_offline_the_way_out_is_named(monkeypatch):
    def offline(*_):
        raise ConnectionError

    monkeypatch.setattr(pretrained, "hf_hub_download", offline)
    with pytest.raises(MarbleLineError, match=r"--weights FILE.*--recipe structure"):
        pretrained.load_backbone("nobody/nothing")


def test_wrong_weights_are_refused(tmp_path):
    save_file({"other": np.ones(1)}, tmp_path / "other.safetensors")
    (tmp_path / "cut.safetensors").write_bytes(b"\x10")
    for name, message in [("other", "not the weights"), ("cut", "not a whole"), ("no", "no such")]:
        with pytest.raises(MarbleLineError, match=message):
            pretrained.load_backbone(str(tmp_path / f"{name}.safetensors"))
