import errno
import json
import os
import shutil
from contextlib import closing
from types import SimpleNamespace

import pytest
from rosbags.interfaces import QosDurability
from rosbags.rosbag2 import Reader
from support.bag_files import (
    MODEL,
    counts_by_others,
    foreign_bag,
    ids,
    noise,
    picture,
    record,
    recorder_of,
    shift,
    slabs,
    text,
    verdict,
    write_bag,
)

from marble_line.bags import writer
from marble_line.bags.folder import BagFolder
from marble_line.bags.line_bag import LineBag
from marble_line.bags.reader import Bag
from marble_line.bags.storage import BagError
from marble_line.common.errors import UsageError
from marble_line.line.messages import ModelFile

SMALL = {"file_size": 1e5, "budget": 3e5}


def names(*numbers):
    return [f"S{number}" for number in numbers]


@pytest.fixture
def killed(tmp_path):
    """What is on the disk while the recorder runs, which is what a kill leaves."""
    with closing(record(recorder_of(tmp_path / "live"), shift(range(3)))):
        return shutil.copytree(tmp_path / "live", tmp_path / "killed")


def test_pictures_come_back_bit_for_bit_with_type_hashes_and_qos(tmp_path):
    bag = write_bag(tmp_path / "Oba: #1 çé", shift([7]), namespace="/east")
    assert (slabs(bag)[0].image.image == noise(7)).all()
    with Reader(bag) as reader:
        topics = {each.topic: each for each in reader.connections}
        assert all(each.digest.startswith("RIHS01_") for each in topics.values())
    (qos,) = topics["/east/line/model"].ext.offered_qos_profiles
    assert qos.durability == QosDurability.TRANSIENT_LOCAL


def test_what_the_budget_leaves_still_holds_the_settings_and_the_newest_model(tmp_path):
    second = ModelFile("second", b"the second model")
    later = [each for n in range(5, 40) for each in (picture(n), verdict(n, model=second))]
    bag = write_bag(tmp_path / "bag", [*shift(range(5)), second, *later], **SMALL)
    files = sorted(bag.glob("*.mcap"))
    assert len(files) > 1
    assert sum(file.stat().st_size for file in files) <= SMALL["budget"]
    left = ids(bag)
    assert left == names(*range(40 - len(left), 40))
    assert counts_by_others(bag)["/slab/image"] == len(left)
    for file in files:
        assert {slab.model for slab in slabs(file)} == {second}
        assert json.loads(LineBag(Bag(file)).settings())["recorder"]["budget"] == SMALL["budget"]


def test_every_reader_opens_a_bag_that_was_never_closed(killed):
    assert counts_by_others(killed)["/slab/grade"] == 3
    bag = Bag(killed)
    assert ids(bag) == names(0, 1, 2)
    assert not bag.problems
    assert "not closed" in bag.notes[0]


@pytest.mark.parametrize("tail", [b"", b"\x06\xff\xff\0\0\0\0\0\0half a chunk", bytes(4096)])
def test_a_write_cut_short_loses_no_slab_and_is_repaired(killed, tail):
    (file,) = killed.glob("*.mcap")
    file.write_bytes(file.read_bytes()[:-50] + tail)
    bag = Bag(killed)
    assert (ids(bag), bag.problems) == (names(0, 1, 2), [])
    with closing(BagFolder(killed)) as folder:
        assert folder.scan_and_repair() == [file]
        assert folder.scan_and_repair() == []
    assert counts_by_others(killed)["/slab/image"] == 3


def test_a_restarted_recorder_carries_on(killed):
    bag = Bag(write_bag(killed, shift([3, 4])))
    assert ids(bag) == names(0, 1, 2, 3, 4)
    assert not bag.notes
    assert counts_by_others(killed)["/slab/grade"] == 5


def test_a_file_that_the_metadata_does_not_list_yet_is_read(killed):
    before = (killed / "metadata.yaml").read_bytes()
    write_bag(killed, shift([3]))
    (killed / "metadata.yaml").write_bytes(before)
    assert ids(killed) == names(0, 1, 2, 3)


def test_a_file_that_is_damaged_beyond_its_end_is_kept(killed):
    (file,) = killed.glob("*.mcap")
    damaged = bytes(512) + file.read_bytes()[512:]
    file.write_bytes(damaged)
    assert ids(write_bag(killed, shift([3]))) == names(3)
    assert file.with_suffix(".damaged").read_bytes() == damaged
    assert counts_by_others(killed)["/slab/image"] == 1


def test_nothing_that_exists_is_destroyed(tmp_path):
    (tmp_path / "photos").mkdir()
    (tmp_path / "photos" / "a_0.mcap").write_text("precious")
    (tmp_path / "file").write_text("precious")
    foreign_bag(tmp_path / "theirs", {"/chat": [text("hello")]})
    write_bag(tmp_path / "large", shift(range(20)))

    def everything():
        return {path: path.read_bytes() for path in tmp_path.rglob("[!.]*") if path.is_file()}

    before = everything()
    for name in ("photos", "file", "theirs"):
        with pytest.raises(UsageError, match="no bag that marble-line recorded"):
            recorder_of(tmp_path / name)
    with pytest.raises(UsageError, match="would cut it down"):
        recorder_of(tmp_path / "large", **SMALL)
    assert everything() == before


def test_a_bag_takes_one_recorder_at_a_time(tmp_path):
    with closing(recorder_of(tmp_path)), pytest.raises(UsageError, match="is writing this bag"):
        recorder_of(tmp_path)


def no_space(_):
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


@pytest.mark.parametrize(
    "failing", [(os, "fsync", no_space), (shutil, "disk_usage", lambda _: SimpleNamespace(free=9))]
)
def test_a_full_disk_is_a_warning_and_recording_goes_on_afterwards(tmp_path, monkeypatch, failing):
    monkeypatch.setattr(writer, "RETRY_AFTER", 0)
    recorder = record(recorder_of(tmp_path), shift([0]))
    with monkeypatch.context() as disk:
        disk.setattr(*failing)
        (status,) = record(recorder, shift([1, 2])).step(1, [])
    assert "cannot write the bag" in status.warning
    assert not status.problem
    (status,) = record(recorder, [picture(3), verdict(3)]).step(2, [])
    assert not status.warning
    with pytest.raises(BagError, match="messages are missing"):
        recorder.close()
    assert [(slab.image.slab_id, slab.model) for slab in slabs(tmp_path)] == [
        ("S0", MODEL),
        ("S3", MODEL),
    ]
    assert counts_by_others(tmp_path)["/slab/grade"] == 2
