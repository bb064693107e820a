"""The folder of a bag that we record: its files, its metadata and its one writer."""

import re
from pathlib import Path

from filelock import FileLock, Timeout

from marble_line.bags import mcap_file, metadata
from marble_line.bags.metadata import METADATA, FileSummary
from marble_line.common.errors import UsageError
from marble_line.common.images import is_system_file

_NUMBERED = re.compile(r".*_(\d+)\.mcap", re.DOTALL)


class BagFolder:
    """A bag's folder, locked for writing.

    It must be empty, or hold a bag that we recorded. Anything else is refused and left untouched.
    """

    def __init__(self, path: Path) -> None:
        if path.exists() and not _may_hold_our_bag(path):
            raise UsageError(f"{path}: exists, and is no bag that marble-line recorded")
        path.mkdir(parents=True, exist_ok=True)
        self.path = path
        self.files: list[FileSummary] = []  # the oldest first
        self._lock = FileLock(path / ".lock", thread_local=False)
        try:
            self._lock.acquire(blocking=False)
        except Timeout as error:
            raise UsageError(f"{path}: a recorder is writing this bag") from error

    @property
    def size_on_disk(self) -> int:
        """The total size of the bag's files, in bytes."""
        return sum(path.stat().st_size for path in self._numbered().values())

    def scan_and_repair(self) -> list[Path]:
        """List the bag's files, and repair those that a crash left open.

        Return the repaired ones.
        """
        found = {path: mcap_file.read_summary(path) for path in self._numbered().values()}
        promised = metadata.read(self.path).files if found else {}
        self.files = [
            contents or mcap_file.repair(path, promised.get(path.name) or 0)
            for path, contents in found.items()
        ]
        self.save()
        return [path for path, contents in found.items() if contents is None]

    def next_path(self) -> Path:
        """The path for the bag's next numbered file."""
        number = max(self._numbered(), default=-1) + 1
        return self.path / f"{self.path.resolve().name}_{number}.mcap"

    def save(self, budget: float = float("inf")) -> None:
        """Write the metadata, dropping old files to fit `budget`. The newest is always kept."""
        dropped = []
        while len(self.files) > 1 and sum(file.size for file in self.files) > budget:
            dropped.append(self.files.pop(0))
        metadata.write(self.path, self.files)
        for file in dropped:
            file.path.unlink(missing_ok=True)

    def close(self) -> None:
        """Release the folder's lock."""
        self._lock.release()

    def _numbered(self) -> dict[int, Path]:
        matches = {path: _NUMBERED.fullmatch(path.name) for path in self.path.iterdir()}
        numbers = ((int(match[1]), path) for path, match in matches.items() if match)
        return {number: path for number, path in sorted(numbers) if not path.name.startswith("._")}


def _may_hold_our_bag(path: Path) -> bool:
    if (path / METADATA).is_file():
        return metadata.read(path).ours
    return path.is_dir() and all(is_system_file(each.name) for each in path.iterdir())
