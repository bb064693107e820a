"""Temporary folders and shared memory, which the next start reclaims if a process is killed."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

SHARED_MEMORY = Path("/dev/shm")
SEGMENT_BYTES = 64 << 20  # as `config/fastdds.xml` asks for; Fast DDS's own are far smaller

_PREFIX, _LOCK = "marble-line-", ".in-use"


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A temporary folder, which holds a lock for as long as its process lives."""
    for lock in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*/{_LOCK}"):
        if _is_abandoned(lock):
            shutil.rmtree(lock.parent, ignore_errors=True)
    with (
        tempfile.TemporaryDirectory(prefix=_PREFIX) as name,
        FileLock(Path(name, ".new"), thread_local=False) as held,
    ):
        # It gets its name only once it is held, so that nobody takes a new folder for a dead one.
        os.link(held.lock_file, Path(name, _LOCK))
        yield Path(name)


def reclaim_shared_memory() -> None:
    """Delete the Fast DDS segments that our killed processes have left behind.

    Fast DDS keeps a lock on `NAME_el` while the segment `NAME` is in use.
    """
    for lock in SHARED_MEMORY.glob("fast*_el"):
        segment = lock.with_name(lock.name.removesuffix("_el"))
        with suppress(OSError):
            ours = SEGMENT_BYTES <= segment.stat().st_size < 1.25 * SEGMENT_BYTES
            if ours and _is_abandoned(lock):
                segment.unlink()
                lock.unlink()


def _is_abandoned(lock: Path) -> bool:
    """Whether a lock file is this user's, and nobody holds it."""
    try:
        import fcntl

        with lock.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return os.fstat(file.fileno()).st_uid == os.getuid()
    except (OSError, ImportError):  # Windows has no fcntl
        return False
