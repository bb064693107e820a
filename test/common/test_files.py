import errno
import os

import pytest

from marble_line.common.errors import exit_on_error
from marble_line.common.files import atomic_write, write_atomically


def test_a_file_appears_only_once_it_is_whole(tmp_path):
    path = tmp_path / "new" / "report.html"
    with atomic_write(path) as scratch:
        scratch.write_text("all of it")
        assert not path.exists()
    assert {each: each.read_text() for each in path.parent.iterdir()} == {path: "all of it"}


@pytest.mark.parametrize("mishap", [OSError("No space left on device"), KeyboardInterrupt()])
def test_a_write_that_fails_leaves_the_old_file_and_nothing_else(tmp_path, mishap):
    write_atomically(path := tmp_path / "stone.marble", b"old")
    with pytest.raises(type(mishap)), atomic_write(path) as scratch:
        scratch.write_bytes(b"half of the n")
        raise mishap
    assert {each: each.read_bytes() for each in tmp_path.iterdir()} == {path: b"old"}


def test_the_folder_is_synced_once_the_file_has_its_name(tmp_path, monkeypatch):
    synced = []
    monkeypatch.setattr(
        os, "fsync", lambda file: synced.append((os.fstat(file).st_ino, (tmp_path / "a").exists()))
    )
    write_atomically(tmp_path / "a", b"content")
    assert synced[-1] == (tmp_path.stat().st_ino, True)


def test_a_full_disk_is_one_line_that_names_the_file(tmp_path):
    with pytest.raises(SystemExit) as end, exit_on_error(), atomic_write(tmp_path / "stone.marble"):
        raise OSError(errno.ENOSPC, "No space left on device")
    assert end.value.code == f"marble-line: {tmp_path / 'stone.marble'}: No space left on device"
