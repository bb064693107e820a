"""Opens the production record: a folder with one SQLite file and the slabs' pictures."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from marble_line.common.errors import RecordError, UsageError
from marble_line.common.files import atomic_write

FORMAT = 2
DATABASE = "record.sqlite3"

_SCHEMA = Path(__file__).with_name("schema")


def open_for_writing(folder: Path) -> sqlite3.Connection:
    """Connect to a record's database. It is created if it is new, and migrated if it is old.

    Only the one writer may call this.
    """
    with _explained(folder):
        if not (folder / DATABASE).exists():
            with (
                atomic_write(folder / DATABASE) as scratch,
                closing(sqlite3.connect(scratch)) as new,
            ):
                _migrate(new, 0)
        # Opened by the thread that builds the conveyor, then used only by the one that runs it.
        database = sqlite3.connect(folder / DATABASE, timeout=0.5, check_same_thread=False)
        database.row_factory = sqlite3.Row
        version = _format_of(database, folder)
        database.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON;"
        )
        if version < FORMAT:
            _migrate(database, version)
    return database


def _migrate(database: sqlite3.Connection, version: int) -> None:
    """Run the script of each later format, all in one transaction."""
    scripts = (
        (_SCHEMA / f"{number}.sql").read_text(encoding="utf-8")
        for number in range(version + 1, FORMAT + 1)
    )
    database.executescript(f"BEGIN; {''.join(scripts)} PRAGMA user_version = {FORMAT}; COMMIT;")


@contextmanager
def reading(folder: Path) -> Iterator[sqlite3.Connection]:
    """Open a record for reading only, which is safe while the line runs.

    One of an earlier format is left as it is, and a temporary copy is migrated and read.
    """
    with reading_as_stored(folder) as stored:
        if (version := _format_of(stored, folder)) == FORMAT:
            yield stored
            return
        with closing(sqlite3.connect("")) as copy:
            copy.row_factory = sqlite3.Row
            stored.backup(copy)
            _migrate(copy, version)
            yield copy


@contextmanager
def reading_as_stored(folder: Path) -> Iterator[sqlite3.Connection]:
    """Open a record for reading only, in whichever format it has."""
    require_record(folder)
    address = f"{(folder / DATABASE).resolve().as_uri()}?mode=ro"
    with _explained(folder), closing(sqlite3.connect(address, uri=True)) as database:
        database.row_factory = sqlite3.Row
        _format_of(database, folder)
        yield database


def require_record(folder: Path) -> None:
    """Raise `UsageError` unless this folder holds a production record."""
    if not (folder / DATABASE).is_file():
        raise UsageError(f"{folder}: no production record here ({DATABASE} is missing)")


def _format_of(database: sqlite3.Connection, folder: Path) -> int:
    (version,) = database.execute("PRAGMA user_version").fetchone()
    if version > FORMAT:
        raise RecordError(f"{folder}: the record is in format {version}; upgrade marble-line")
    if version < 1:
        raise RecordError(f"{folder / DATABASE}: not a production record")
    return version


@contextmanager
def _explained(folder: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.DatabaseError as error:
        raise RecordError(f"{folder / DATABASE}: {error}") from error
