"""Opens the production record: a folder with one SQLite file and the slabs' pictures."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from marble_line.common.errors import RecordError, UsageError
from marble_line.common.files import atomic_write

FORMAT = 1
DATABASE = "record.sqlite3"


def open_for_writing(folder: Path) -> sqlite3.Connection:
    """Connect to a record's database, and create it if it is new.

    Only the one writer may call this.
    """
    with _explained(folder):
        if not (folder / DATABASE).exists():
            schema = Path(__file__).with_name("schema.sql").read_text(encoding="utf-8")
            with (
                atomic_write(folder / DATABASE) as scratch,
                closing(sqlite3.connect(scratch)) as new,
            ):
                new.executescript(f"BEGIN; {schema} PRAGMA user_version = {FORMAT}; COMMIT;")
        # Opened by the thread that builds the conveyor, then used only by the one that runs it.
        database = sqlite3.connect(folder / DATABASE, timeout=0.5, check_same_thread=False)
        database.row_factory = sqlite3.Row
        _check_format(database, folder)
        database.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON;"
        )
    return database


@contextmanager
def reading(folder: Path) -> Iterator[sqlite3.Connection]:
    """Open a record for reading only, which is safe while the line runs."""
    if not (folder / DATABASE).is_file():
        raise UsageError(f"{folder}: no production record here ({DATABASE} is missing)")
    address = f"{(folder / DATABASE).resolve().as_uri()}?mode=ro"
    with _explained(folder), closing(sqlite3.connect(address, uri=True)) as database:
        database.row_factory = sqlite3.Row
        _check_format(database, folder)
        yield database


def _check_format(database: sqlite3.Connection, folder: Path) -> None:
    (version,) = database.execute("PRAGMA user_version").fetchone()
    if version > FORMAT:
        raise RecordError(f"{folder}: the record is in format {version}; upgrade marble-line")
    if version < 1:
        raise RecordError(f"{folder / DATABASE}: not a production record")


@contextmanager
def _explained(folder: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.DatabaseError as error:
        raise RecordError(f"{folder / DATABASE}: {error}") from error
