"""Reads and writes a bag's `metadata.yaml`, in rosbag2's version 9."""

import json
import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any

from ruamel.yaml import YAML, YAMLError

from marble_line.bags.storage import BagError, Topic
from marble_line.common.files import write_atomically
from marble_line.wire.topics import Route

METADATA = "metadata.yaml"

#: Of what we put in a bag. Each message type has its hash besides.
FORMAT = 1
_FORMAT_KEY = "marble_line_format"
_ROOT = "rosbag2_bagfile_information"
_FOREVER = {"sec": 9223372036, "nsec": 854775807}


@dataclass
class FileSummary:
    """The message counts, time span and size of one file of a bag that we recorded."""

    path: Path
    counts: Counter[Topic] = field(default_factory=Counter)
    start: int = 0  # nanoseconds
    end: int = 0
    size: int = 0  # bytes


@dataclass(frozen=True)
class Metadata:
    """What a `metadata.yaml` lists. `ours` says that marble-line recorded the bag."""

    files: dict[str, int | None]  # each one's name, and how many messages it holds if that is said
    topics: dict[str, str]  # the name and type of each that has messages
    ours: bool


def offered_qos(route: Route) -> str:
    """A topic's quality of service, as the text that rosbag2 stores."""
    profile = {
        "history": "keep_last",
        "depth": route.depth,
        "reliability": "reliable",
        "durability": "transient_local" if route.latched or route.kept else "volatile",
        "deadline": _FOREVER,
        "lifespan": _FOREVER,
        "liveliness": "automatic",
        "liveliness_lease_duration": _FOREVER,
        "avoid_ros_namespace_conventions": False,
    }
    return json.dumps([profile])


def read(folder: Path) -> Metadata:
    """Read the metadata in a bag's folder. Raises `BagError` if it is damaged or too new."""
    path = folder / METADATA
    try:
        about = YAML(typ="safe").load(path.read_bytes())[_ROOT]
        counts = {each["path"]: int(each["message_count"]) for each in about.get("files") or ()}
        files = {
            PurePosixPath(name).name: counts.get(name) for name in about["relative_file_paths"]
        }
        topics = {
            str(each["topic_metadata"]["name"]): str(each["topic_metadata"]["type"])
            for each in about["topics_with_message_count"]
            if each["message_count"]
        }
        version = int((about.get("custom_data") or {}).get(_FORMAT_KEY, 0))
    except (YAMLError, LookupError, TypeError, ValueError, AttributeError) as error:
        raise BagError(
            f"{path}: truncated or damaged; delete it to read the bag without"
        ) from error
    if version > FORMAT:
        raise BagError(f"{folder}: recorded by a newer marble-line; upgrade this one")
    return Metadata(files, topics, ours=bool(version))


def write(folder: Path, files: Sequence[FileSummary]) -> None:
    """Replace the metadata in a bag's folder, so that it lists these files."""
    write_atomically(folder / METADATA, f"{_ROOT}:\n{describe(files)}".encode())


def describe(files: Sequence[FileSummary]) -> str:
    """The metadata of these files, as YAML text.

    Values are written as JSON, which is YAML too, since a YAML library is too slow to run for each
    slab.
    """
    counts: Counter[Topic] = sum((file.counts for file in files), Counter())
    start = min((file.start for file in files if file.counts), default=0)
    about = {
        "version": 9,
        "storage_identifier": "mcap",
        **_span(start, max((file.end for file in files), default=0), counts),
        "topics_with_message_count": [
            {"topic_metadata": _topic(topic), "message_count": count}
            for topic, count in counts.items()
        ],
        "compression_format": "",  # the compression is MCAP's own
        "compression_mode": "",
        "relative_file_paths": [file.path.name for file in files],
        "files": [
            {"path": file.path.name, **_span(file.start, file.end, file.counts)} for file in files
        ],
        "custom_data": {_FORMAT_KEY: str(FORMAT)},
        "ros_distro": os.environ.get("ROS_DISTRO", ""),
    }
    return "".join(f"  {key}:{_yaml(value)}\n" for key, value in about.items())


def _yaml(value: Any) -> str:
    if value and isinstance(value, list):
        return "".join(f"\n    -{_yaml(item)}" for item in value)
    return f" {json.dumps(value, ensure_ascii=False)}"


def _span(start: int, end: int, counts: Counter[Topic]) -> dict[str, Any]:
    return {
        "starting_time": {"nanoseconds_since_epoch": start},
        "duration": {"nanoseconds": end - start},
        "message_count": counts.total(),
    }


def _topic(topic: Topic) -> dict[str, Any]:
    return {
        "name": topic.name,
        "type": topic.type,
        "serialization_format": "cdr",
        "offered_qos_profiles": json.loads(topic.qos),
        "type_description_hash": topic.type_hash,
    }
