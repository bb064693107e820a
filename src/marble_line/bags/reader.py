"""Reads any rosbag2 as a stream, and says what was wrong with it."""

import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from marble_line.bags import metadata
from marble_line.bags.metadata import METADATA
from marble_line.bags.storage import SUFFIXES, Entry, StoredFile, unpacked_size
from marble_line.common.errors import UsageError
from marble_line.common.images import is_system_file


class Bag:
    """Yields the entries of a bag, given as its folder or as one of its files.

    The folder may lack its metadata. After reading, `problems` says what could not be read.
    """

    def __init__(self, path: Path) -> None:
        if not path.exists():
            raise UsageError(f"{path}: no such bag")
        self.path = path = path.parent if path.name == METADATA else path
        self.problems: list[str] = []  # why something that was recorded could not be read
        self.notes: list[str] = []
        self._metadata = metadata.read(path) if (path / METADATA).is_file() else None
        self._files: dict[Path, int | None]  # with the count of messages, where that is known
        if self._metadata:
            self._files = {path / name: count for name, count in self._metadata.files.items()}
            if self._metadata.ours:  # whose newest file a power cut can leave unlisted
                self._files |= {new: None for new in _files_in(path) if new not in self._files}
        else:
            self._files = dict.fromkeys(_files_in(path) if path.is_dir() else [path])
            if not self._files:
                raise UsageError(f"{path}: not a bag; it has no {METADATA}, .mcap or .db3 file")

    @cached_property
    def topics(self) -> dict[str, str]:
        """The type of each topic that has messages, by its name."""
        if self._metadata:
            return self._metadata.topics
        return {entry.topic.name: entry.topic.type for entry in self}

    def __iter__(self) -> Iterator[Entry]:
        self.problems, self.notes = [], []
        for path, promised in self._files.items():
            if not path.exists():
                self.problems.append(f"{path}: listed in {METADATA}, but missing")
                continue
            file, count = StoredFile(path), 0
            for entry in file:
                count += 1
                yield entry
            self._judge(file, count, promised)

    def _judge(self, file: StoredFile, count: int, promised: int | None) -> None:
        ours = bool(self._metadata and self._metadata.ours)
        short = ours and count < (promised or 0)
        # Our recorder counts a message only once it is on disk, so a torn end beyond is no loss.
        if short or (file.flaw and (file.closed or not ours)):
            read = f"; {count:,} of its {promised:,} messages were read" if short else ""
            self.problems.append(f"{file.path}: {file.flaw or 'truncated'}{read}")
        elif ours and not file.closed:
            self.notes.append(
                f"{file.path}: not closed, so its recorder was cut off or is still running; "
                "all that it had saved was read"
            )


def _files_in(folder: Path) -> list[Path]:
    def by_number(path: Path) -> list[str]:
        return [word.zfill(12) for word in re.split(r"(\d+)", path.name)]

    files = [path for path in folder.iterdir() if path.suffix in SUFFIXES]
    files = [path for path in files if not is_system_file(path.name)]
    # Playing a compressed bag leaves its unpacked file beside it, and either may be unfinished.
    for packed in [path for path in files if path.suffix == ".zstd"]:
        if (plain := packed.with_suffix("")) in files:
            files.remove(plain if unpacked_size(packed) > plain.stat().st_size else packed)
    return sorted(files, key=by_number)
