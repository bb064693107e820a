"""Rows that are kept on disk, so that a long shift takes no more memory than a short one."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any


class JsonLinesFile:
    """A JSON object on each line. Rows for which the disk has no room stay in memory."""

    def __init__(self, path: Path) -> None:
        self.problem = ""
        self._path = path
        self._written = 0  # bytes of whole rows
        self._unwritten: list[str] = []
        path.write_bytes(b"")

    def add(self, row: dict[str, Any]) -> None:
        """Append a row. If the disk refuses it, `problem` says why."""
        self._unwritten.append(json.dumps(row) + "\n")
        try:
            with self._path.open("r+b") as file:
                file.seek(self._written)
                count = file.write("".join(self._unwritten).encode())
        except OSError as error:
            self.problem = f"{self._path}: {error.strerror}"
            with suppress(OSError):
                os.truncate(self._path, self._written)
        else:
            self.problem, self._unwritten = "", []
            self._written += count

    def __iter__(self) -> Iterator[dict[str, Any]]:
        with self._path.open("rb") as file:
            yield from map(json.loads, file)
        yield from map(json.loads, self._unwritten)
