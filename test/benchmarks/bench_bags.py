"""Recording and replaying full-size slabs, against `rosbags` on the same messages."""

import itertools
import tempfile
from pathlib import Path

from harness import data, race, stone, threads
from rosbags.highlevel import AnyReader
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer

from marble_line.bags.line_bag import LineBag
from marble_line.bags.reader import Bag
from marble_line.bags.regrade import regrade
from marble_line.bags.slabs import slabs_in
from marble_line.bags.writer import BagWriter
from marble_line.bringup.grader import ModelGrader
from marble_line.bringup.settings import Settings
from marble_line.common.images import encode_image
from marble_line.grading.data.dataset import load_dataset
from marble_line.grading.recipe import Recipe
from marble_line.grading.training.train import train
from marble_line.line.messages import SlabImage
from marble_line.wire import cdr
from marble_line.wire.fields import type_name
from marble_line.wire.topics import ROUTES

SLABS = 4
HEIGHT, WIDTH, SCALE = 1333, 2000, 0.0003
WORK = f"{SLABS} slabs of {WIDTH}x{HEIGHT}"


def record(bag, encoded):
    writer = BagWriter(Settings(recorder={"bag": str(bag)}), simulated=False)
    for now, (kind, content) in enumerate(encoded):
        writer.write(kind, content, now)
    writer.close()
    return bag


def record_with_rosbags(bag, encoded):
    writer = Writer(bag, version=9, storage_plugin=StoragePlugin.MCAP)
    writer.set_compression(CompressionMode.STORAGE, CompressionFormat.ZSTD)
    with writer:
        connections = {
            kind: writer.add_connection(route.name, type_name(kind), typestore=cdr.typestore())
            for kind, route in ROUTES.items()
        }
        for now, (kind, content) in enumerate(encoded):
            writer.write(connections[kind], now, content)


def read_with_rosbags(bag):
    with AnyReader([bag]) as reader:
        for connection, _, content in reader.messages():
            reader.deserialize(content, connection.msgtype)


def rows():
    model = train(
        load_dataset(data() / "ddom")[::18], Recipe.load("structure"), metres_per_pixel=SCALE
    )
    grader, rgb = ModelGrader(model), stone(HEIGHT, WIDTH)
    pictures = [SlabImage(n, f"S{n}", 0.0, rgb, SCALE) for n in range(SLABS)]
    said = [grader.file, *(each for slab in pictures for each in (slab, grader.grade(slab)))]
    encoded = [(type(message), bytes(cdr.encode(message))) for message in said]

    with tempfile.TemporaryDirectory() as folder, threads(2):
        new = (Path(folder, str(number)) for number in itertools.count())
        bag = record(next(new), encoded)
        stored = sum(file.stat().st_size for file in bag.iterdir()) / SLABS
        png = len(encode_image(rgb, ".png"))
        yield race(
            f"Record {WORK}",
            lambda: record(next(new), encoded),
            "rosbags, zstd, with no fsync",
            lambda: record_with_rosbags(next(new), encoded),
            repeats=3,
            note=f"MB a slab: {stored / 1e6:.1f}; raw {rgb.size / 1e6:.1f}, PNG {png / 1e6:.1f}",
        )
        yield race(
            f"Read {WORK} from a bag",
            lambda: sum(1 for _ in slabs_in(LineBag(Bag(bag)))),
            "rosbags",
            lambda: read_with_rosbags(bag),
            repeats=3,
        )
        yield race(
            f"Replay {WORK}, structure recipe, two threads",
            lambda: list(regrade(slabs_in(LineBag(Bag(bag))))),
            repeats=1,
        )
