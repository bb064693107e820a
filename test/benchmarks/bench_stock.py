"""`stock` and `trace` on a record of 1,000,000 slabs, as commands with their start-up."""

import subprocess
import sys
import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import numpy as np
from harness import race
from support.consoles import StillLine
from support.records import GRADES, RecordBuilder

from marble_line.bringup.settings import Settings
from marble_line.console.server import Server

SLABS = 1_000_000
BLOCK = 500  # slabs; five blocks make an order
PACE = 10.0  # s a slab


def fill(folder):
    """Twelve products. The first tenth is shipped and the rest is in stock, which is slower."""
    rng, start = np.random.default_rng(0), time.time() - SLABS * PACE
    with RecordBuilder(folder, start) as builder:
        for number, grade in enumerate(rng.choice([*GRADES, ""], SLABS, p=[0.4, 0.3, 0.2, 0.1])):
            now, (block, into_it) = start + number * PACE, divmod(number, BLOCK)
            if not into_it:
                builder.begin_job(now, f"stone {block // 5 % 12}", f"O{block // 5}", f"B{block}")
                if 0 < number <= SLABS // 10:
                    builder.ship(now, f"D{block}")
            if number % 10_000 == 0:
                builder.flush()
            slab = builder.stack(now, str(grade))
    return slab


def timed(work, call):
    return replace(race(f"{work}, {SLABS:,} slabs on record", call, repeats=5), peak_bytes=0)


def rows():
    with TemporaryDirectory() as scratch:
        record = Path(scratch, "record")
        slab = fill(record)
        commands = {
            "`stock`": ["stock"],
            "`trace` of a slab": ["trace", slab.slab_id],
            "`trace` of a block": ["trace", "B7"],
            "`trace` of an order": ["trace", "O3"],
        }
        for work, arguments in commands.items():
            command = [sys.executable, "-m", "marble_line", *arguments, "--record", record]
            yield timed(work, lambda c=command: subprocess.run(c, check=True, capture_output=True))

        settings = Settings().changed({"line": {"record": str(record)}, "console": {"port": 0}})
        with (
            closing(Server(StillLine(), settings)) as server,
            httpx.Client(base_url=server.url, timeout=60, trust_env=False) as client,
        ):
            for page in ("stock", "jobs"):
                yield timed(f"Page: {page}", lambda a=page: client.get(a).raise_for_status())
