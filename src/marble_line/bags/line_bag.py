"""Decodes a bag's entries as the line's messages, and other cameras' frames as slabs."""

from collections.abc import Collection, Iterator
from typing import Any

import numpy as np
from rosbags.serde import SerdeError

from marble_line.bags.reader import Bag
from marble_line.bags.storage import BagError, Entry
from marble_line.bags.writer import SETTINGS, TEXT
from marble_line.common.errors import ImageError, UsageError
from marble_line.common.schema import suggest
from marble_line.line.messages import SlabImage
from marble_line.vision.camera import pixel_formats
from marble_line.vision.camera.pixel_formats import COMPRESSED
from marble_line.vision.segmentation.finder import find_slab
from marble_line.vision.segmentation.gaps import NO_STONE
from marble_line.vision.segmentation.silhouette import NoSlab
from marble_line.wire import cdr
from marble_line.wire.fields import type_name
from marble_line.wire.topics import ROUTES

_PLAIN, _COMPRESSED = "sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"
_PICTURES = (type_name(SlabImage), _PLAIN, _COMPRESSED)


class LineBag:
    """Reads the messages that belong with one image topic of a bag.

    If `topic` is empty, the bag must have one obvious choice. A frame in which no slab is found
    becomes a picture without stone, unless `keep_frames` is set.
    """

    def __init__(self, bag: Bag, topic: str = "", keep_frames: bool = False, bits: int = 0) -> None:
        """`bits` is how many bits of a 16-bit pixel the camera fills, or 0 if nobody has said."""
        self._bits = bits
        self._keep_frames = keep_frames
        self.bag = bag
        self.topic = _picture_topic(bag, topic)
        self.foreign = bag.topics[self.topic] != type_name(SlabImage)

    def read(self, *kinds: type) -> Iterator[tuple[float, Any]]:
        """Each message of these kinds, with the time at which it was recorded."""
        wanted = {name: kind for kind in kinds for name in self._topics_of(kind)}
        frames = 0
        for entry in self.bag if wanted else ():
            if kind := wanted.get(entry.topic.name):
                frames += kind is SlabImage
                try:
                    message = (
                        _as_slab(entry, frames, self._keep_frames, self._bits)
                        if self.foreign
                        else _decode(kind, entry)
                    )
                except (SerdeError, ValueError, ImageError) as error:
                    self._skip(entry, error)
                else:
                    yield entry.time / 1e9, message

    def settings(self) -> str:
        """The JSON of the settings that the recording began with; empty if there are none."""
        names = self._beside(SETTINGS.name, TEXT)
        for entry in self.bag if names else ():
            if entry.topic.name in names:
                text: Any = cdr.typestore().deserialize_cdr(entry.data, TEXT)
                return text.data
        return ""

    def _topics_of(self, kind: type) -> Collection[str]:
        if kind is SlabImage:
            return [self.topic]
        if self.foreign:
            return []
        if self.topic.endswith(ROUTES[SlabImage].name):
            return self._beside(ROUTES[kind].name, type_name(kind))
        return [name for name, found in self.bag.topics.items() if found == type_name(kind)]

    def _beside(self, name: str, kind: str) -> list[str]:
        """The topic of this name in the pictures' namespace, if the bag has it."""
        name = self.topic.removesuffix(ROUTES[SlabImage].name) + name
        return [name] if self.bag.topics.get(name) == kind else []

    def _skip(self, entry: Entry, error: Exception) -> None:
        problem = f"{self.bag.path}: passed over messages on {entry.topic.name}: {error}"
        if problem not in self.bag.problems:
            self.bag.problems.append(problem)


def _decode(kind: type, entry: Entry) -> Any:
    topic = entry.topic
    if topic.type_hash == cdr.type_hash(type_name(kind)):
        return cdr.decode(kind, entry.data)
    if (topic.type_hash and not topic.definition) or not cdr.can_read(kind, topic.definition):
        raise BagError(
            f"{topic.name} was recorded with another definition of {kind.__name__}; "
            "replay the bag with the version of marble-line that recorded it"
        )
    return cdr.decode(kind, entry.data, topic.definition)


def _as_slab(entry: Entry, number: int, keep_frame: bool, bits: int) -> SlabImage:
    frame: Any = cdr.typestore().deserialize_cdr(entry.data, entry.topic.type)
    rgb = pixel_formats.to_rgb(frame, bits)
    try:
        face = find_slab(rgb).pixels
    except NoSlab:
        face = rgb if keep_frame else np.full_like(rgb, NO_STONE)
    return SlabImage(entry.time / 1e9, f"frame-{number:06}", 0.0, face)


def _picture_topic(bag: Bag, wanted: str) -> str:
    pictures = {name: kind for name, kind in bag.topics.items() if kind in _PICTURES}
    if not pictures:
        if bag.problems:
            raise BagError(bag.problems[0])
        held = f"its topics are {', '.join(sorted(bag.topics))}" if bag.topics else "it is empty"
        raise BagError(f"{bag.path}: holds no images; {held}")
    if wanted:
        for name in (wanted, f"/{wanted}"):
            if name in pictures:
                return name
        raise UsageError(f"{bag.path}: no images on {wanted}; {suggest(wanted, pictures)}")
    ours = [name for name, kind in pictures.items() if kind == type_name(SlabImage)]
    # A topic's compressed twin shows the same camera. Any other may show anything.
    names = ours or [
        name
        for name in pictures
        if not (name.endswith(COMPRESSED) and name.removesuffix(COMPRESSED) in pictures)
    ]
    if len(names) > 1:
        raise UsageError(
            f"{bag.path}: give --topic one of its image topics: {', '.join(sorted(names))}"
        )
    return names[0]
