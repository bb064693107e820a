"""Writes one MCAP file so that it can be read at any moment, and repairs one that was left open."""

import os
import struct
import sys
from collections import Counter
from contextlib import suppress
from pathlib import Path

from mcap.opcode import Opcode
from mcap.reader import SeekingReader
from mcap.writer import MCAP0_MAGIC, Writer

from marble_line.bags import metadata
from marble_line.bags.metadata import FileSummary
from marble_line.bags.storage import Entry, StoredFile, Topic, topic_of
from marble_line.common.files import atomic_write

#: The shortest way for an MCAP file to end: no checksum and no index.
_BARE_END = (
    struct.pack("<BQI", Opcode.DATA_END, 4, 0)
    + struct.pack("<BQQQI", Opcode.FOOTER, 20, 0, 0, 0)
    + MCAP0_MAGIC
)


class McapFile:
    """Entries wait in memory until `sync`, which writes them as one compressed chunk."""

    def __init__(self, path: Path) -> None:
        self.contents = FileSummary(path)
        self._stream = path.open("xb")
        self._writer = Writer(self._stream, chunk_size=sys.maxsize)
        self._writer.start(profile="ros2")
        self._channels: dict[Topic, int] = {}

    def add(self, entry: Entry) -> None:
        """Queue one message for the next chunk."""
        contents = self.contents
        contents.start = min(contents.start, entry.time) if contents.counts else entry.time
        contents.end = max(contents.end, entry.time)
        contents.counts[entry.topic] += 1
        self._writer.add_message(self._channel(entry.topic), entry.time, entry.data, entry.time)

    def _channel(self, topic: Topic) -> int:
        if topic not in self._channels:
            schema = self._writer.register_schema(topic.type, "ros2msg", topic.definition.encode())
            notes = {"offered_qos_profiles": topic.qos, "topic_type_hash": topic.type_hash}
            self._channels[topic] = self._writer.register_channel(topic.name, "cdr", schema, notes)
        return self._channels[topic]

    def flush(self) -> None:
        """Write the queued messages as a chunk, without waiting for the disk."""
        self._writer.flush()

    def sync(self) -> None:
        """Leave a whole file on the disk. The next chunk is written over its ending."""
        self.flush()
        self._stream.write(_BARE_END)
        self._stream.seek(-len(_BARE_END), os.SEEK_CUR)
        self._to_disk()

    def close(self) -> None:
        """Write the file's index and its metadata, and close it."""
        self.flush()
        self._writer.add_metadata(
            "rosbag2", {"serialized_metadata": metadata.describe([self.contents])}
        )
        self._writer.finish()
        self._to_disk()
        self._stream.close()

    def abandon(self) -> None:
        """Close the file as it is, after a write has failed."""
        with suppress(OSError):
            self._stream.close()

    def _to_disk(self) -> None:
        self._stream.flush()
        os.fsync(self._stream.fileno())
        self.contents.size = os.fstat(self._stream.fileno()).st_size


def read_summary(path: Path) -> FileSummary | None:
    """Read what a file holds from its index.

    Returns None if it was never closed, and so has none.
    """
    with path.open("rb") as stream:
        try:
            summary = SeekingReader(stream).get_summary()
        except Exception:  # the library raises many kinds where the index should be
            return None
    if not (summary and (totals := summary.statistics)):
        return None
    counts = {
        topic_of(summary.schemas[each.schema_id], each): totals.channel_message_counts[each.id]
        for each in summary.channels.values()
    }
    span = (totals.message_start_time, totals.message_end_time)
    return FileSummary(path, Counter(counts), *span, path.stat().st_size)


def repair(path: Path, promised: int) -> FileSummary:
    """Replace a file by a closed one with every entry that can be read from it.

    If those are fewer than `promised`, it is damaged and not just left open, so it is kept too.
    """
    with atomic_write(path) as scratch:
        file, waiting = McapFile(scratch), 0
        file.contents.path = path
        try:
            for entry in StoredFile(path):
                file.add(entry)
                if (waiting := waiting + len(entry.data)) > 2**20:
                    file.flush()
                    waiting = 0
            file.close()
        finally:
            file.abandon()
        if file.contents.counts.total() < promised:
            path.rename(path.with_suffix(".damaged"))
    return file.contents
