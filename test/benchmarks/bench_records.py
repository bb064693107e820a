"""Answers from a record of 100,000 slabs: as commands, start-up included, and from the page."""

import subprocess
import sys
import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import numpy as np
from harness import race, stone
from support.consoles import StillLine
from support.records import GRADES, RecordBuilder
from support.rig_photos import phone_photo_of_a_piece

from marble_line.bringup.settings import Settings
from marble_line.common.images import write_image
from marble_line.console.server import Server
from marble_line.records.database import reading
from marble_line.records.keypoint_index import keypoint_index
from marble_line.vision.inspection.keypoints import keypoints_of
from marble_line.vision.inspection.similarity import signature

SLABS = 100_000
PACE = 25.0  # s a slab, which makes it 29 days


def fill(folder, face):
    """One slab in five is doubtful, and all of those are decided: the queue's worst case."""
    rng, start, typical = np.random.default_rng(0), time.time() - SLABS * PACE, signature(face)
    signatures = typical + rng.normal(0, 0.1, (SLABS, len(typical)))
    with RecordBuilder(folder, start) as builder:
        for number, grade in enumerate(rng.choice([*GRADES, ""], SLABS, p=[0.3, 0.3, 0.2, 0.2])):
            now = start + number * PACE
            slab = builder.stack(now, str(grade), signature=signatures[number])
            if not grade:
                builder.note(now, "review", slab.slab_id, GRADES[number % 3], "Q")
            if number % 60 == 0:
                builder.note(now, "state", "HOLDING", "PALLET_NEEDED")
                builder.note(now + 20, "state", "EXECUTE")
            if number % 10_000 == 0:
                builder.flush()
    index_all(folder, face)
    days = [time.strftime("%Y-%m-%d", time.localtime(stamp)) for stamp in (start, now)]
    return slab.slab_id, days


def index_all(folder, face):
    """One slab has the keypoints of `face`. The others have as many, with bits drawn at random."""
    rng, own = np.random.default_rng(0), keypoints_of(face)
    with reading(folder) as database, keypoint_index(folder) as index:
        for (slab,) in database.execute("SELECT slab FROM signatures"):
            index.put(slab, replace(own, codes=rng.integers(0, 2**64, len(own.codes), np.uint64)))
        index.put(slab, own)


def timed(work, call):
    return replace(race(f"{work}, {SLABS:,} slabs on record", call, repeats=3), peak_bytes=0)


def rows():
    with TemporaryDirectory() as scratch:
        record, photo = Path(scratch, "record"), Path(scratch, "photo.jpg")
        face = stone(700, 400)
        write_image(photo, phone_photo_of_a_piece(face, 0.5, np.random.default_rng(0)))
        slab, (first, last) = fill(record, face)
        commands = {
            "`trace` of a slab": ["trace", slab],
            "`match` of a photo of a piece": ["match", photo],
            "`report` of them all": ["report", "--from", first, "--to", last],
        }
        for work, arguments in commands.items():
            command = [sys.executable, "-m", "marble_line", *arguments, "--record", record]
            yield timed(work, lambda c=command: subprocess.run(c, check=True, capture_output=True))

        settings = Settings().changed({"line": {"record": str(record)}, "console": {"port": 0}})
        pages = {
            "the line's update": "live?page=line",
            "review": "review",
            "teach": "teach/slabs",
            "trace": f"trace?code={slab}",
            "match": f"match?slab={slab}",
            "report of them all": f"report?first={first}&last={last}",
        }
        with (
            closing(Server(StillLine(), settings)) as server,
            httpx.Client(base_url=server.url, timeout=60, trust_env=False) as client,
        ):
            for work, address in pages.items():
                yield timed(f"Page: {work}", lambda a=address: client.get(a).raise_for_status())
