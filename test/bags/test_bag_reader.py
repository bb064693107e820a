import io
import tracemalloc
from dataclasses import replace

import pytest
import zstandard
from support.bag_files import (
    MODEL,
    foreign_bag,
    frame,
    ids,
    noise,
    picture,
    shift,
    slabs,
    text,
    verdict,
    write_bag,
)

from marble_line.bags.export import export
from marble_line.bags.line_bag import LineBag
from marble_line.bags.reader import Bag
from marble_line.bags.slabs import WINDOW, slabs_in
from marble_line.bags.storage import BagError
from marble_line.common.errors import UsageError
from marble_line.grading.data.dataset import load_dataset
from marble_line.line.messages import ModelFile
from marble_line.sim.rendering.stone import synthetic_slab
from marble_line.wire import cdr

STONE = [synthetic_slab("extra", (64, 96), seed) for seed in range(3)]
STORAGES = [
    *((storage, mode) for storage in ("MCAP", "SQLITE3") for mode in ("NONE", "FILE", "MESSAGE")),
    ("MCAP", "STORAGE"),
]


def frames(form="bgr8"):
    return [frame(rgb, form) for rgb in STONE]


@pytest.mark.parametrize("form", ["bgr8", "png"])
@pytest.mark.parametrize(("storage", "compression"), STORAGES)
def test_other_software_s_bags_are_read(tmp_path, storage, compression, form):
    topics = {"/chat": [text("hello")], "/basler/cam0/pictures": frames(form)}
    bag = foreign_bag(tmp_path / "a bag", topics, storage, compression)
    found = slabs(bag)
    (bag / "metadata.yaml").unlink()
    for read in (found, slabs(bag), slabs(next(bag.iterdir()))):
        assert [slab.image.image.tolist() for slab in read] == [rgb.tolist() for rgb in STONE]


def test_the_plain_topic_is_preferred_and_two_cameras_need_a_choice(tmp_path):
    topics = {"/left": frames(), "/left/compressed": frames("jpg")}
    assert LineBag(Bag(foreign_bag(tmp_path / "one", topics))).topic == "/left"
    bag = foreign_bag(tmp_path / "two", topics | {"/right": frames()[:1]})
    with pytest.raises(UsageError, match="/left, /right"):
        slabs(bag)
    with pytest.raises(UsageError, match="did you mean '/right'"):
        slabs(bag, "/rihgt")
    assert len(slabs(bag, "right")) == 1


def test_a_frame_that_cannot_be_read_is_reported_and_passed_over(tmp_path):
    first, second, third = frames()
    bag = Bag(
        foreign_bag(tmp_path / "b", {"/c": [first, replace(second, encoding="32FC1"), third]})
    )
    assert ids(bag) == ["frame-000001", "frame-000003"]
    assert "32FC1" in bag.problems[0]


@pytest.mark.parametrize(("storage", "compression"), STORAGES)
def test_a_truncated_foreign_bag_says_so(tmp_path, storage, compression):
    topics = {"/camera": [frame(noise(number), "bgr8") for number in range(5)]}
    bag = Bag(foreign_bag(tmp_path / "bag", topics, storage, compression))
    (file,) = bag.path.glob("bag*")
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])
    assert len(list(bag)) < 5
    assert "truncated" in bag.problems[0]


def test_our_truncated_bag_gives_what_is_left_and_says_how_much(tmp_path):
    bag = Bag(write_bag(tmp_path, shift(range(5))))
    (file,) = tmp_path.glob("*.mcap")
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])
    assert ids(bag) == ["S0", "S1"]
    assert "truncated" in bag.problems[0]
    assert "6 of its 12 messages" in bag.problems[0]


def test_a_flipped_bit_costs_one_slab_and_a_missing_file_is_named(tmp_path):
    bag = Bag(write_bag(tmp_path / "bag", shift(range(12)), file_size=1e5))
    content = bytearray((bag.path / "bag_0.mcap").read_bytes())
    content[50_000] ^= 1
    (bag.path / "bag_0.mcap").write_bytes(content)
    (bag.path / "bag_1.mcap").unlink()
    assert ids(bag) == [f"S{number}" for number in (0, 2, 3, 8, 9, 10, 11)]
    assert "checksum" in bag.problems[0]
    assert "bag_1.mcap: listed in metadata.yaml, but missing" in bag.problems[1]


@pytest.mark.parametrize(
    ("name", "content", "complaint"),
    [
        ("a.mcap", b"", "empty"),
        ("a.mcap", b"\x89MCAP0\r\n\x01", "truncated"),
        ("a.bag", b"#ROSBAG V2.0\n", "ROS 1 bag"),
        ("a.jpg", b"\xff\xd8\xff", "neither MCAP nor sqlite3"),
        ("metadata.yaml", b"rosbag2_bagfile_information:\n  vers", "truncated or damaged"),
    ],
)
def test_what_is_no_bag_is_named(tmp_path, name, content, complaint):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(BagError, match=complaint):
        slabs(tmp_path / name)


def test_newer_formats_and_other_definitions_are_refused(tmp_path, monkeypatch):
    metadata = write_bag(tmp_path, shift([0])) / "metadata.yaml"
    monkeypatch.setattr(cdr, "type_hash", lambda _: "RIHS01_other")
    assert ids(tmp_path) == ["S0"]  # by the definitions in the bag
    assert not cdr.can_read(ModelFile, "string digest\nint32 a_later_field")
    monkeypatch.setattr(cdr, "can_read", lambda *_: False)
    with pytest.raises(BagError, match="another definition"):
        slabs(tmp_path)
    metadata.write_text(metadata.read_text().replace('_format": "1"', '_format": "2"'))
    with pytest.raises(BagError, match="newer marble-line"):
        slabs(tmp_path)


def test_grades_are_joined_by_id_whatever_their_order(tmp_path):
    new = ModelFile("new", b"the new model")
    messages = [MODEL, picture(0), picture(1), verdict(1, "B"), verdict(1, "B"), verdict(0, "A")]
    messages += [picture(2), verdict(3, "C", new), picture(3), new]
    joined = {
        slab.image.slab_id: (slab.grade and slab.grade.grade, slab.model)
        for slab in slabs(write_bag(tmp_path, messages))
    }
    assert joined == {"S0": ("A", MODEL), "S1": ("B", MODEL), "S2": (None, new), "S3": ("C", new)}


@pytest.mark.parametrize("graded", [True, False])
def test_a_bag_ten_times_the_size_is_read_in_the_same_memory(tmp_path, graded):
    def peak(count):
        messages = shift(range(count)) if graded else map(picture, range(count))
        source = LineBag(Bag(write_bag(tmp_path / str(count), messages)))
        tracemalloc.start()
        assert sum(1 for _ in slabs_in(source)) == count
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(20 * WINDOW) < 1.3 * peak(2 * WINDOW)


def test_an_export_trains_on_graded_slabs_only_and_stays_in_its_folder(tmp_path):
    grades = ["Gümüş 1", "../up", "", "Gümüş 1"]
    messages = [each for n, grade in enumerate(grades) for each in (picture(n), verdict(n, grade))]
    bag, folder = write_bag(tmp_path / "bag", messages + messages[:2]), tmp_path / "photos"
    export(slabs(bag), folder)
    samples = {sample.name: sample for sample in load_dataset(folder)}
    assert [*samples] == ["%2E.%2Fup/S1.png", *(f"Gümüş 1/{n}.png" for n in ("S0-2", "S0", "S3"))]
    assert (samples["Gümüş 1/S3.png"].read() == noise(3)).all()
    assert (folder / "S2.png").exists()
    with pytest.raises(UsageError, match="not empty"):
        export(slabs(bag), folder)


def test_a_compressed_topic_of_another_camera_needs_a_choice_too(tmp_path):
    bag = foreign_bag(tmp_path / "b", {"/aisle": frames(), "/belt/compressed": frames("jpg")})
    with pytest.raises(UsageError, match="/aisle, /belt/compressed"):
        slabs(bag)


@pytest.mark.parametrize("unpacked", [1.0, 0.4])
def test_a_file_beside_its_packed_copy_is_read_once(tmp_path, unpacked):
    bag = foreign_bag(tmp_path / "bag", {"/cam": frames()}, "SQLITE3", "FILE")
    (packed,) = bag.glob("*.zstd")
    content = zstandard.open(io.BytesIO(packed.read_bytes())).read()
    packed.with_suffix("").write_bytes(content[: int(len(content) * unpacked)])
    assert len(slabs(bag)) == len(STONE)


@pytest.mark.parametrize("kept", [0.6, 0.777])
def test_a_cut_sqlite_bag_gives_the_whole_frames_before_the_cut(tmp_path, kept):
    bag = foreign_bag(tmp_path / "bag", {"/cam": frames() * 4}, "SQLITE3")
    (file,) = bag.glob("*.db3")
    file.write_bytes(file.read_bytes()[: int(file.stat().st_size * kept)])
    opened = Bag(bag)
    read = [slab.image.image.tolist() for slab in slabs(opened)]
    assert 4 <= len(read) < 12
    assert read == [rgb.tolist() for rgb in STONE * 4][: len(read)]
    assert "truncated" in opened.problems[0]
