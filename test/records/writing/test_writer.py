import json
import sqlite3

import pytest
from support.shifts import offline, played, query

from marble_line.common.errors import RecordError
from marble_line.common.images import read_image
from marble_line.line.controller.journal import Event
from marble_line.line.slab import Slab
from marble_line.records.database import DATABASE, reading
from marble_line.records.writing.writer import ProductionRecord


def test_a_slab_is_on_record_whole(tmp_path):
    played(offline(tmp_path, 2))
    with reading(tmp_path / "record") as database:
        slab = database.execute("SELECT * FROM slabs").fetchone()
    assert (slab["place"], slab["model"], slab["position"]) == ("placed", "plain", 1)
    assert json.loads(slab["scores"])[slab["grade"]] == 1
    assert slab["label"].startswith(f"{slab['id']} {slab['grade']} ")
    assert read_image(tmp_path / "record" / slab["image"]).size
    assert query(tmp_path, "SELECT detail FROM events WHERE subject = ?", slab["id"]) == [
        (slab["label"],)
    ]


def test_only_one_line_writes_a_record(tmp_path):
    first = ProductionRecord(tmp_path, "{}")
    with pytest.raises(RecordError, match="another line"):
        ProductionRecord(tmp_path, "{}")
    first.close()


def test_a_really_full_database_takes_all_or_nothing_and_recovers(tmp_path):
    record = ProductionRecord(tmp_path, "{}")
    record.begin_run(1.0)
    record._database.execute("PRAGMA max_page_count = 1")
    entries = [Slab("A-000001", 1.0), Event(1.0, "note", detail="x" * 100_000)]
    with pytest.raises(RecordError, match="full"):
        record.write(entries)
    assert not record.slab("A-000001")
    record._database.execute("PRAGMA max_page_count = 100000")
    record.write(entries)
    assert record.slab("A-000001")


@pytest.mark.parametrize(
    ("sql", "complaint"),
    [("PRAGMA user_version = 99", "upgrade"), ("PRAGMA user_version = 0", "not a production")],
)
def test_a_newer_or_foreign_database_is_refused_untouched(tmp_path, sql, complaint):
    database = sqlite3.connect(tmp_path / DATABASE)
    database.executescript(f"CREATE TABLE theirs (x); {sql}")
    database.close()
    before = (tmp_path / DATABASE).read_bytes()
    with pytest.raises(RecordError, match=complaint):
        ProductionRecord(tmp_path, "{}")
    assert (tmp_path / DATABASE).read_bytes() == before
