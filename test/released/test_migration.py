"""A record of format 1 becomes one of format 2 whole, or stays as it was."""

import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest
from support.shifts import query

from marble_line.line.controller.pallets import mismatch
from marble_line.records import stock
from marble_line.records.database import FORMAT, open_for_writing, reading
from marble_line.records.writing.lookup import RecordLookup

pytestmark = pytest.mark.filterwarnings("ignore:Python 3.14 will:DeprecationWarning")

#: Migrates a record, and is killed outright when it begins the statement of the number given.
KILLED_MIDWAY = """
import itertools, os, pathlib, signal, sqlite3, sys
from marble_line.records.database import open_for_writing

def connect(*arguments, connect=sqlite3.connect, counted=itertools.count(1), **options):
    database = connect(*arguments, **options)
    database.execute("PRAGMA cache_size = 1")  # so that changed pages reach the disk
    database.set_trace_callback(
        lambda _: next(counted) == int(sys.argv[2]) and os.kill(os.getpid(), signal.SIGKILL)
    )
    return database

sqlite3.connect = connect
open_for_writing(pathlib.Path(sys.argv[1]))
"""


@pytest.fixture(params=["0.1.0", "7a12f4f"])
def folder(request, tmp_path):
    shutil.unpack_archive(Path(__file__).with_name(f"{request.param}.tar.xz"), tmp_path)
    return tmp_path


def stored(folder):
    tables = ("runs", "pallets", "slabs", "signatures", "events")
    return {table: query(folder, f"SELECT * FROM {table} ORDER BY rowid") for table in tables}


def assert_whole(folder, before):
    for table, rows in stored(folder).items():
        pairs = zip(rows, before[table], strict=True)
        assert [row[: len(old)] for row, old in pairs] == before[table]
    assert query(folder, "PRAGMA integrity_check") == [("ok",)]


def test_reading_changes_nothing_and_writing_keeps_every_value(folder):
    before = stored(folder)
    with reading(folder / "record") as database:
        read = stock.stock(database)
    assert query(folder, "PRAGMA user_version") == [(1,)]
    with closing(open_for_writing(folder / "record")) as database:
        assert stock.stock(database) == read
        ((pallet_id, count),) = query(folder, "SELECT id, max(count) FROM pallets")
        slabs = RecordLookup(database).slabs_on(pallet_id)
    assert query(folder, "PRAGMA user_version") == [(FORMAT,)]
    assert_whole(folder, before)
    settings = json.loads(before["runs"][0][-1])
    assert len(slabs) == count and slabs[0].thickness == settings["slabs"]["thickness"]
    ((on_pallets,),) = query(folder, "SELECT total(area) FROM slabs WHERE place = 'placed'")
    assert sum(line.square_metres for line in read) == 0  # nobody knows whether they were sold
    counted = sum(line.closed_square_metres + line.open_square_metres for line in read)
    assert counted == pytest.approx(on_pallets)


def test_a_kill_at_any_point_leaves_the_old_record_or_the_new_one(folder):
    before, kills = stored(folder), 0
    for statement in range(6, 200, 5):
        command = [sys.executable, "-c", KILLED_MIDWAY, folder / "record", str(statement)]
        if subprocess.run(command, check=False).returncode == 0:
            break
        kills += 1
        assert (query(folder, "PRAGMA user_version"), stored(folder)) == ([(1,)], before)
        with pytest.raises(sqlite3.OperationalError, match="no such table"):
            query(folder, "SELECT * FROM jobs")
    assert kills >= 5
    assert query(folder, "PRAGMA user_version") == [(FORMAT,)]
    assert_whole(folder, before)


def test_a_pallet_in_its_bay_goes_on_only_under_the_model_that_began_it(folder):
    ((pallet_id,), *_) = query(folder, "SELECT id FROM pallets WHERE destination != 'review'")
    with reading(folder / "record") as database:
        lookup = RecordLookup(database)
        pallet, first = lookup.pallet(pallet_id), lookup.slabs_on(pallet_id)[0]
    today = replace(first.job, job_id="J", model_digest=first.model, lineage="its first photo")
    assert mismatch(pallet, replace(first, job=today)) == ""
    other = replace(first, job=today, grade=replace(first.grade, model_digest="another"))
    assert "unrelated model" in mismatch(pallet, other)
