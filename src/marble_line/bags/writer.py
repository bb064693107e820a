"""Records a line's messages as a rosbag2, in files that each replay by themselves."""

import errno
import shutil
import time
from dataclasses import replace
from pathlib import Path

from marble_line.bags.folder import BagFolder
from marble_line.bags.mcap_file import McapFile
from marble_line.bags.metadata import offered_qos
from marble_line.bags.storage import BagError, Entry, Topic
from marble_line.bringup.settings import Settings
from marble_line.common.errors import UsageError
from marble_line.line.messages import ModelFile, SlabGrade, SlabImage
from marble_line.wire import cdr
from marble_line.wire.fields import type_name
from marble_line.wire.topics import ROUTES, Route, topic_of

#: The settings are text on a topic that exists only in bags.
SETTINGS = Route("line/settings", 1, latched=True)
TEXT = "std_msgs/msg/String"

#: Seconds on the wall: the longest that any message waits for the disk, the pause after the disk
#: has failed, and the longest life of a file, whose index grows even while the line stands.
SYNC_EVERY = 2.0
RETRY_AFTER = 10.0
LONGEST_FILE = 8 * 3600.0

#: Bytes left free for the production record, without which the line would stop.
RESERVE = 200e6


class BagWriter:
    """Writes messages to a bag, starts a new file when one is full, and keeps within the budget.

    A disk that fails sets `warning` and raises nothing, since the line must go on.
    """

    def __init__(self, settings: Settings, simulated: bool, namespace: str = "/") -> None:
        self.warning = ""
        self.lost = 0  # messages
        self._limits = limits = settings.recorder
        self._folder = BagFolder(Path(limits.bag))
        if (size := self._folder.size_on_disk) > limits.budget + limits.file_size:
            self._folder.close()
            raise UsageError(
                f"{limits.bag}: holds {size:,} bytes, and recording would cut it down to "
                "recorder.budget; raise that, or name a new folder"
            )
        prefix = namespace.rstrip("/")
        self._topics = {
            kind: _topic(f"{prefix}/{topic_of(kind, simulated)}", type_name(kind), route)
            for kind, route in ROUTES.items()
        }
        text = cdr.make(TEXT, {"data": settings.without_secrets().model_dump_json()})
        self._settings = Entry(
            _topic(f"{prefix}/{SETTINGS.name}", TEXT, SETTINGS),
            0,
            bytes(cdr.typestore().serialize_cdr(text, TEXT)),
        )
        self._model: Entry | None = None
        self._file: McapFile | None = None
        self._unsynced = 0  # messages
        self._full_at = self._sync_at = self._split_at = self._retry_at = 0.0
        self._last_trouble = ""

    def write(self, kind: type, data: bytes, now: float) -> None:
        """Record the CDR bytes of a message of this kind, at `now` in seconds since 1970.

        A picture, a grade or a model is on disk when this returns.
        """
        entry = Entry(self._topics[kind], round(now * 1e9), data)
        self._unsynced += 1
        if time.monotonic() < self._retry_at:
            self._lose()
        else:
            try:
                self._store(kind, entry)
            except OSError as error:
                self._fail(error)
        if kind is ModelFile:
            self._model = entry

    def close(self) -> None:
        """Close the bag. Raises `BagError` if any message could not be recorded."""
        try:
            self._close_file()
        except OSError as error:
            self._fail(error)
        finally:
            self._folder.close()
        if self.lost:
            raise BagError(f"{self._last_trouble}; {self.lost:,} messages are missing from it")

    def _store(self, kind: type, entry: Entry) -> None:
        file = self._file or self._open_file(entry.time)
        file.add(entry)
        if kind in (SlabImage, SlabGrade, ModelFile) or time.monotonic() >= self._sync_at:
            self._sync(file)
            full = file.contents.size >= self._full_at or time.monotonic() >= self._split_at
            if full and kind is not SlabImage:  # whose grade belongs in the same file
                self._close_file()

    def _open_file(self, when: int) -> McapFile:
        self._require_room()
        if self.warning or not self._folder.files:
            self._folder.scan_and_repair()
        file = self._file = McapFile(self._folder.next_path())
        self._folder.files.append(file.contents)
        for entry in filter(None, [self._settings, self._model]):
            file.add(replace(entry, time=when))
        file.sync()
        self._full_at = file.contents.size + self._limits.file_size
        self._split_at = time.monotonic() + LONGEST_FILE
        self._sync_at, self.warning = 0.0, ""
        return file

    def _sync(self, file: McapFile) -> None:
        file.sync()
        self._unsynced, self._sync_at = 0, time.monotonic() + SYNC_EVERY
        self._folder.save(self._limits.budget)
        self._require_room()

    def _close_file(self) -> None:
        if self._file:
            self._file.close()
            self._file, self._unsynced = None, 0
            self._folder.save(self._limits.budget)

    def _require_room(self) -> None:
        if shutil.disk_usage(self._folder.path).free < RESERVE:
            raise OSError(errno.ENOSPC, f"its disk has under {RESERVE / 1e6:.0f} MB free")

    def _fail(self, error: OSError) -> None:
        if self._file:
            self._file.abandon()
        self._file, self._retry_at = None, time.monotonic() + RETRY_AFTER
        self.warning = f"cannot write the bag {self._folder.path}: {error.strerror}"
        self._last_trouble = self.warning
        self._lose()

    def _lose(self) -> None:
        self.lost += self._unsynced
        self._unsynced = 0


def _topic(name: str, kind: str, route: Route) -> Topic:
    return Topic(name, kind, cdr.type_hash(kind), cdr.definition(kind), offered_qos(route))
