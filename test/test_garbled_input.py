"""However a file or an option is garbled, it is read, or refused in words that name it."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from marble_line import Recipe
from marble_line.bags.line_bag import LineBag
from marble_line.bags.reader import Bag
from marble_line.bags.slabs import slabs_in
from marble_line.bringup.settings import Settings
from marble_line.common.errors import ImageError, MarbleLineError, UsageError
from marble_line.common.files import CONFIG
from marble_line.common.images import decode_image, encode_image
from marble_line.console.model_store import ModelStore
from marble_line.grading.data.dataset import load_dataset
from marble_line.grading.data.fold_file import read_folds
from marble_line.records.period import periods
from marble_line.sim.planning.scenario import Scenario
from marble_line.vision.camera.calibration import Calibration

TEST = Path(__file__).parent
SHIPPED = {
    "devices.yaml": TEST.parent / "docs/examples/line.yaml",
    "recipe.yaml": CONFIG / "recipes/sdh.yaml",
    "scenario.yaml": CONFIG / "scenarios/node-death.yaml",
}
NOTE = "record/models/b94f797b5adf75b6.json"

READERS = {
    "devices.yaml": Settings.load,
    "recipe.yaml": Recipe.load,
    "scenario.yaml": lambda path: Scenario.load(str(path)),
    "camera.json": Calibration.load,
    "folds.json": lambda path: read_folds(path, load_dataset(path.parent / "photos")),
    "bag/metadata.yaml": lambda path: Bag(path.parent).topics,
    NOTE: lambda path: ModelStore(path.parents[1]).notes(),
}

pytestmark = pytest.mark.filterwarnings("ignore:Python 3.14 will:DeprecationWarning")

seeded = settings(derandomize=True, max_examples=80, deadline=None, database=None)
typing = st.text(":-{}[],&*!#\"'\n\t 019.e%?|a<@\0é", max_size=6).map(str.encode)


def garbled(data, content, typed=typing):
    start = data.draw(st.randoms(use_true_random=True)).randrange(len(content))
    return content[:start] + data.draw(typed) + content[start + data.draw(st.integers(0, 12)) :]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """A folder with a sound file of each kind."""
    folder = tmp_path_factory.mktemp("files")
    shutil.unpack_archive(TEST / "released/0.1.0.tar.xz", folder)
    for name, source in SHIPPED.items():
        shutil.copy(source, folder / name)
    folds = {"first": {"train": ["low/low-1.png"], "test": ["extra/extra-1.png"]}}
    (folder / "folds.json").write_text(json.dumps(folds))
    for name, read in READERS.items():
        read(folder / name)
    return folder


@pytest.mark.parametrize("name", READERS)
@seeded
@given(st.data())
def test_a_text_file(files, name, data):
    path = files / name
    sound = path.read_bytes()
    path.write_bytes(garbled(data, sound))
    try:
        READERS[name](path)
    except MarbleLineError as error:
        assert str(files) in str(error)
    finally:
        path.write_bytes(sound)


@settings(seeded, max_examples=30)
@given(st.data())
def test_a_bag_gives_no_picture_that_was_not_recorded(files, data):
    def pictures(path):
        return {slab.image.image.tobytes() for slab in slabs_in(LineBag(Bag(path)))}

    sound, path = files / "bag/bag_0.mcap", files / "garbled.mcap"
    path.write_bytes(garbled(data, sound.read_bytes(), st.binary(max_size=12)))
    try:
        assert pictures(path) <= pictures(sound.parent)
    except MarbleLineError as error:
        assert path.name in str(error)


@pytest.mark.filterwarnings("ignore:::PIL.TiffImagePlugin")
@pytest.mark.parametrize("suffix", [".jpg", ".png", ".bmp", ".tif", ".webp"])
@seeded
@given(st.data())
def test_a_photo(suffix, data):
    sound = encode_image(np.random.default_rng(0).integers(0, 256, (8, 8, 3), np.uint8), suffix)
    try:
        pixels = decode_image(garbled(data, sound, st.binary(max_size=4)))
    except ImageError as error:
        assert str(error)
    else:
        assert (pixels.dtype, pixels.shape[2:]) == (np.uint8, (3,))


@seeded
@given(st.data(), st.integers(0, 2))
def test_the_days_and_hours_of_a_report(data, which):
    words = ["2027-01-01", "2027-01-31", "22:00-06:00"]
    words[which] = garbled(data, words[which].encode()).decode()
    try:
        spans = periods(*words, now=1.8e9)
    except UsageError as error:
        assert str(error)
    else:
        assert spans and all(0 < span.end - span.start <= 25 * 3600 for span in spans)
