"""Bags for tests: ours, written slab by slab, and other software's, written by `rosbags`."""

from collections import Counter
from functools import cache

import numpy as np
from mcap.reader import make_reader
from mcap_ros2.decoder import DecoderFactory
from rosbags.highlevel import AnyReader
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

from marble_line.bags.line_bag import LineBag
from marble_line.bags.reader import Bag
from marble_line.bags.recorder import RecorderStation
from marble_line.bags.slabs import slabs_in
from marble_line.bags.writer import BagWriter
from marble_line.bringup.settings import Settings
from marble_line.common.images import encode_image
from marble_line.line.messages import ModelFile, SlabGrade, SlabImage, Status

MODEL = ModelFile("first", b"the first model")


def recorder_of(bag, namespace="/", **limits):
    settings = Settings().changed({"recorder": {"bag": str(bag), **limits}})
    return RecorderStation(BagWriter(settings, simulated=False, namespace=namespace))


def noise(number, side=100):
    return np.random.default_rng(number).integers(0, 256, (side, side, 3), np.uint8)


def picture(number):
    return SlabImage(number, f"S{number}", 0.0, noise(number))


def verdict(number, grade="A", model=MODEL):
    status = Status.GRADED if grade else Status.UNSURE
    return SlabGrade(number, f"S{number}", status, grade, model_digest=model.digest)


def shift(numbers):
    return [MODEL] + [made(number) for number in numbers for made in (picture, verdict)]


def record(recorder, messages):
    for message in messages:
        recorder.record(message, getattr(message, "stamp", 0))
    return recorder


def write_bag(bag, messages, **options):
    record(recorder_of(bag, **options), messages).close()
    return bag


def slabs(bag, topic=""):
    return list(slabs_in(LineBag(bag if isinstance(bag, Bag) else Bag(bag), topic)))


def ids(bag):
    return [slab.image.slab_id for slab in slabs(bag)]


def counts_by_others(bag, *topics):
    """As `rosbags` and `mcap-ros2-support` both decode it, from the definitions in the bag."""
    with AnyReader([bag]) as reader:
        chosen = [each for each in reader.connections if not topics or each.topic in topics]
        counts = Counter(
            each.topic
            for each, _, data in reader.messages(chosen)
            if reader.deserialize(data, each.msgtype)
        )
        assert counts == {each.topic: each.msgcount for each in chosen}
    decoded = Counter()
    for file in bag.glob("*_*.mcap"):
        with file.open("rb") as stream:
            reader = make_reader(stream, decoder_factories=[DecoderFactory()])
            decoded.update(each[1].topic for each in reader.iter_decoded_messages(topics or None))
    assert decoded == counts
    return counts


@cache
def _store():
    return get_typestore(Stores.ROS2_HUMBLE)


def frame(rgb, form):
    """A `sensor_msgs` message in bgr8, or in the file format that `form` names."""
    types = _store().types
    header = types["std_msgs/msg/Header"](types["builtin_interfaces/msg/Time"](1, 0), "cam")
    if form != "bgr8":
        content = np.frombuffer(encode_image(rgb, f".{form}"), np.uint8)
        return types["sensor_msgs/msg/CompressedImage"](header, form, content)
    height, width, _ = rgb.shape
    data = rgb[..., ::-1].ravel()
    return types["sensor_msgs/msg/Image"](header, height, width, form, 0, 3 * width, data)


def text(words):
    return _store().types["std_msgs/msg/String"](words)


def foreign_bag(bag, topics, storage="MCAP", compression="NONE"):
    """`topics` maps each name to its messages."""
    writer = Writer(bag, version=8, storage_plugin=StoragePlugin[storage])
    if compression != "NONE":
        writer.set_compression(CompressionMode[compression], CompressionFormat.ZSTD)
    with writer:
        for name, messages in topics.items():
            kind = messages[0].__msgtype__
            connection = writer.add_connection(name, kind, typestore=_store())
            for number, message in enumerate(messages):
                writer.write(connection, number * 10**8, _store().serialize_cdr(message, kind))
    return bag
