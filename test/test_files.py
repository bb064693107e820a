import pytest

from marble_line.files import whole_file, write_whole


def test_a_file_appears_only_once_it_is_whole(tmp_path):
    path = tmp_path / "new" / "report.html"
    with whole_file(path) as scratch:
        scratch.write_text("all of it")
        assert not path.exists()
    assert {each: each.read_text() for each in path.parent.iterdir()} == {path: "all of it"}


@pytest.mark.parametrize("mishap", [OSError("No space left on device"), KeyboardInterrupt()])
def test_a_write_that_fails_leaves_the_old_file_and_nothing_else(tmp_path, mishap):
    write_whole(path := tmp_path / "stone.marble", b"old")
    with pytest.raises(type(mishap)), whole_file(path) as scratch:
        scratch.write_bytes(b"half of the n")
        raise mishap
    assert {each: each.read_bytes() for each in tmp_path.iterdir()} == {path: b"old"}
