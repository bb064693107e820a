"""Reads one file of a bag, MCAP or sqlite3, from front to back and as far as it goes."""

import os
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import zstandard
from mcap import records
from mcap.stream_reader import StreamReader, breakup_chunk

from marble_line.common.errors import MarbleLineError
from marble_line.common.scratch import scratch_folder

SUFFIXES = (".mcap", ".db3", ".zstd")

_MCAP, _SQLITE, _ZSTD, _ROS1 = b"\x89MCAP", b"SQLite format 3", b"\x28\xb5\x2f\xfd", b"#ROSBAG"


class BagError(MarbleLineError):
    """A bag that cannot be read or written."""


@dataclass(frozen=True)
class Topic:
    """A topic as a bag describes it: its name, message type and quality of service."""

    name: str
    type: str
    type_hash: str = ""
    definition: str = ""
    qos: str = ""  # YAML, as rosbag2 keeps it


@dataclass(frozen=True)
class Entry:
    """One recorded message, still serialised."""

    topic: Topic
    time: int  # nanoseconds
    data: bytes  # CDR


def topic_of(schema: records.Schema, channel: records.Channel) -> Topic:
    """Describe the topic of an MCAP channel."""
    notes = channel.metadata
    return Topic(
        channel.topic,
        schema.name,
        notes.get("topic_type_hash", ""),
        schema.data.decode(errors="replace"),
        notes.get("offered_qos_profiles", ""),
    )


class StoredFile:
    """Yields every entry that can be read. Afterwards, `flaw` says why any could not."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.flaw = ""
        self.closed = False  # by its recorder, as opposed to left as it was

    def __iter__(self) -> Iterator[Entry]:
        return self._entries(self.path)

    def _entries(self, path: Path) -> Iterator[Entry]:
        with path.open("rb") as stream:
            magic = stream.read(len(_SQLITE))
        if magic.startswith(_MCAP):
            yield from self._mcap(path)
        elif magic == _SQLITE:
            yield from self._sqlite(path)
        elif magic.startswith(_ZSTD) and path == self.path:
            yield from self._compressed()
        elif magic.startswith(_ROS1):
            self.flaw = "a ROS 1 bag; turn it into a ROS 2 bag with `rosbags-convert`"
        else:
            self.flaw = "neither MCAP nor sqlite3" if magic else "empty, or truncated to nothing"

    def _compressed(self) -> Iterator[Entry]:
        with scratch_folder() as folder:
            plain = Path(folder, "file")
            with self.path.open("rb") as source, plain.open("wb") as target:
                try:
                    zstandard.ZstdDecompressor().copy_stream(source, target)
                except zstandard.ZstdError as error:
                    self.flaw = f"damaged ({error})"
            yield from self._entries(plain)

    def _sqlite(self, path: Path) -> Iterator[Entry]:
        # One row a query, since a cursor that looks ahead loses the last row before a cut.
        query = (
            "SELECT id, topic_id, timestamp, data FROM messages WHERE id > ? ORDER BY id LIMIT 1"
        )
        try:
            with _open_sqlite(path) as (database, is_cut):
                if is_cut:
                    self.flaw = "truncated: it breaks off before its end"
                topics, last = _sqlite_topics(database), -1
                while row := database.execute(query, (last,)).fetchone():
                    last, topic, time, data = row
                    if topic in topics:
                        yield Entry(topics[topic], time, _plain(data))
            self.closed = not is_cut
        except (sqlite3.Error, zstandard.ZstdError) as error:
            self.flaw = self.flaw or f"truncated or damaged ({error})"

    def _mcap(self, path: Path) -> Iterator[Entry]:
        schemas: dict[int, records.Schema] = {}
        topics: dict[int, Topic] = {}
        try:
            for record in self._records(path):
                match record:
                    case records.Message(channel_id=channel) if channel in topics:
                        yield Entry(topics[channel], record.log_time, _plain(record.data))
                    case records.Schema():
                        schemas[record.id] = record
                    case records.Channel(message_encoding="cdr") if record.schema_id in schemas:
                        topics[record.id] = topic_of(schemas[record.schema_id], record)
                    case records.Footer():
                        self.closed = bool(record.summary_start)
        except OSError:
            raise
        except Exception:  # the library raises many kinds where a record breaks off
            self.flaw = "truncated: it breaks off before its end"

    def _records(self, path: Path) -> Iterator[Any]:
        with path.open("rb") as stream:
            for record in StreamReader(stream, emit_chunks=True).records:
                yield from self._unpacked(record) if isinstance(record, records.Chunk) else [record]

    def _unpacked(self, chunk: records.Chunk) -> list[Any]:
        try:
            return breakup_chunk(chunk, validate_crc=True)
        except Exception:  # each decompressor has its own kind
            self.flaw = "damaged: a part of it fails its checksum"
            return []


@contextmanager
def _open_sqlite(path: Path) -> Iterator[tuple[sqlite3.Connection, bool]]:
    """Open a database for reading, even if its end is missing, and say whether it is."""
    with path.open("rb") as stream:
        header = stream.read(100)
    page = int.from_bytes(header[16:18], "big")
    page, pages = 65536 if page == 1 else max(page, 512), int.from_bytes(header[28:32], "big")
    size = path.stat().st_size
    is_cut = bool(size % page) or size < page * pages
    with ExitStack() as opened:
        if size % page:  # SQLite would read the rest of that page as zeros, and so spoil a picture
            path = Path(shutil.copyfile(path, opened.enter_context(scratch_folder()) / "file"))
            os.truncate(path, size - size % page)
        address = f"{path.absolute().as_uri()}?mode=ro"
        database = opened.enter_context(closing(sqlite3.connect(address, uri=True)))
        database.execute(f"PRAGMA writable_schema = {is_cut:d}")  # which lets a short file open
        yield database, is_cut


def _sqlite_topics(database: sqlite3.Connection) -> dict[int, Topic]:
    definitions = {}
    with suppress(sqlite3.Error):  # rosbag2 has kept them since Iron
        query = "SELECT topic_type, encoded_message_definition FROM message_definitions"
        definitions = dict(database.execute(f"{query} WHERE encoding = 'ros2msg'").fetchall())
    rows = database.execute("SELECT id, name, type FROM topics").fetchall()
    return {key: Topic(name, kind, "", definitions.get(kind, "")) for key, name, kind in rows}


def unpacked_size(path: Path) -> int:
    """How many bytes can be unpacked from a zstd file."""
    size = 0
    with path.open("rb") as stream, suppress(zstandard.ZstdError):
        for chunk in zstandard.ZstdDecompressor().read_to_iter(stream):
            size += len(chunk)
    return size


def _plain(data: bytes) -> bytes:
    """rosbag2 can compress each message by itself. CDR never starts as zstd does."""
    if data.startswith(_ZSTD):
        return zstandard.ZstdDecompressor().decompressobj().decompress(data)
    return data
