"""Refuses a record whose database is missing or damaged, before anything is written to it."""

import sqlite3
from contextlib import closing
from pathlib import Path

from marble_line.common.errors import RecordError

#: A larger database would keep the line waiting, so only its length is checked.
CHECKED_THROUGHOUT = 1 << 30

_HEADER = b"SQLite format 3\0"


def require_intact(database: Path) -> None:
    """Raise `RecordError` if the database is damaged, or is missing from a record that has other
    files.
    """
    if flaw := _flaw(database):
        folder = database.parent
        raise RecordError(
            f"{database} {flaw}, so the line does not know what is on its pallets. Nothing was "
            f"changed. Move the database's files away and copy a backup to that name, or move "
            f"{folder} away and empty every bay to start a new record"
        )


def _flaw(database: Path) -> str:
    log = database.with_name(f"{database.name}-wal")
    logged = log.is_file() and log.stat().st_size > 0
    if not database.exists():
        parts = [
            name for name in ("images", "models", log.name) if database.with_name(name).exists()
        ]
        return f"is missing beside {' and '.join(parts)}" if parts else ""
    size = database.stat().st_size
    with database.open("rb") as file:
        header = file.read(100)
    if len(header) < 100 or not header.startswith(_HEADER):
        return "is not a database" if size else "is empty"
    page = int.from_bytes(header[16:18], "big")
    page, pages = 65536 if page == 1 else page, int.from_bytes(header[28:32], "big")
    # After a crash, the log may hold pages that the file still lacks.
    if not page or (not logged and (size % page or size < page * pages)):
        return "is cut short"
    if size > CHECKED_THROUGHOUT:
        return ""
    address = f"{database.resolve().as_uri()}?{'mode=ro' if logged else 'immutable=1'}"
    try:
        with closing(sqlite3.connect(address, uri=True)) as opened:
            (verdict,) = opened.execute("PRAGMA quick_check(1)").fetchone()
    except sqlite3.DatabaseError as error:
        verdict = str(error)
    return "" if verdict == "ok" else f"is damaged ({verdict.splitlines()[-1]})"
