"""A record that has been damaged, and one that is new."""

import shutil

import pytest
from support.shifts import offline, played

from marble_line.common.errors import RecordError
from marble_line.line.controller.journal import Event
from marble_line.records.database import DATABASE
from marble_line.records.writing.writer import ProductionRecord


@pytest.fixture(scope="module")
def shift(tmp_path_factory):
    played(offline(folder := tmp_path_factory.mktemp("shift"), 3))
    return folder


def scribbled(content):
    return content[:8192] + b"\xff" * 4096 + content[12288:]


@pytest.mark.parametrize(
    ("spoil", "flaw"),
    [
        (lambda content: b"", "is empty"),
        (lambda content: content[:-3000], "cut short"),
        (lambda content: content[:-4096], "cut short"),
        (lambda content: b"?" + content[1:], "not a database"),
        (scribbled, "damaged"),
        (None, "missing beside images"),
    ],
)
def test_a_damaged_record_is_refused_untouched(shift, tmp_path, spoil, flaw):
    shutil.copytree(shift, tmp_path, dirs_exist_ok=True)
    database = tmp_path / "record" / DATABASE
    for log in database.parent.glob(f"{DATABASE}-*"):
        log.unlink()
    database.write_bytes(spoil(database.read_bytes())) if spoil else database.unlink()

    def files():
        return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    before = files()
    for start in (lambda: ProductionRecord(database.parent, "{}"), lambda: offline(tmp_path, 1)):
        with pytest.raises(RecordError, match=f"{flaw}.*copy a backup"):
            start()
    assert files() == before


def test_a_record_is_new_until_somebody_has_said_that_the_bays_are_empty(tmp_path):
    def is_new(*entries):
        record = ProductionRecord(tmp_path, "{}")
        _, past = record.begin_run(1.0)
        record.write(list(entries))
        record.close()
        return past.new

    assert [is_new(), is_new(Event(1.0, "bays_empty")), is_new()] == [True, True, False]
