"""Finding, grading and matching D-DOM's tiles on other grounds and through other lenses.

python test/benchmarks/accuracy_frames.py [outlines] [grades] [pieces]
"""

import sys
from collections import Counter
from pathlib import Path

import numpy as np
from harness import data

sys.path += [str(Path(__file__).parents[up]) for up in (1, 2)]
from support.rig_photos import GROUNDS, overlap, phone_photo_of_a_piece, photograph

from marble_line import Recipe
from marble_line.common.parallel import no_progress, parallel_map
from marble_line.grading.data.dataset import load_dataset
from marble_line.grading.training.train import train
from marble_line.records.match import query_of_photo
from marble_line.vision.inspection.inspector import inspect_photo
from marble_line.vision.inspection.keypoints import keypoints_of
from marble_line.vision.inspection.similarity import distances, signature
from tools.segmentation.materials import ddom_tiles

TILES = load_dataset(data() / "ddom")
ROUNDS = 2  # grounds that each tile is laid on


def each(work, items):
    return parallel_map(work, list(items), "", no_progress)


def on_a_ground(number, time):
    rng = np.random.default_rng([number, time])
    kind = GROUNDS[(number + 4 * time) % len(GROUNDS)]
    pose = {"barrel": rng.uniform(0, 0.2), "turn": rng.uniform(-6, 6)}
    return kind, *photograph(np.rot90(TILES[number].read()).copy(), kind, rng, **pose)


def on_the_plain_belt(number):
    rng, tile = np.random.default_rng(number), np.rot90(TILES[number].read()).copy()
    return photograph(tile, "plain belt", rng, turn=rng.uniform(-6, 6), troubles=False)[0]


def outlines():
    held_out = set(ddom_tiles(data(), held_out=True))

    def judge(number):
        cracked = bool(inspect_photo(on_the_plain_belt(number)).cracks)
        for time in range(ROUNDS):
            kind, frame, face = on_a_ground(number, time)
            found = inspect_photo(frame, 0.001)
            size = found.size
            error = size and max(abs(size.length - 0.7), abs(size.width - 0.4), size.squareness)
            counts = Counter(
                frames=1,
                whole=found.found == "whole",
                iou=bool(overlap(found.outline, face) >= 0.97),
                gained_a_crack=bool(found.cracks) and not cracked,
                has_a_chip=bool(found.chips),
                within_its_uncertainty=bool(size and error <= size.uncertainty),
            )
            yield ["all", kind] + ["held out"] * (TILES[number].path in held_out), counts

    totals = {}
    for rows in each(lambda number: list(judge(number)), range(len(TILES))):
        for names, counts in rows:
            for name in names:
                totals.setdefault(name, Counter()).update(counts)
    for name, counts in totals.items():
        frames = counts.pop("frames")
        print(f"{name}, {frames}:", *(f"{key} {n / frames:.1%};" for key, n in counts.items()))


def grades():
    """Each half is graded by a model that was taught on the other half's files."""
    right = []
    for half in (0, 1):
        model = train(TILES[half::2], Recipe.load("deep"))

        def judge(number, model=model):
            frames = [
                on_the_plain_belt(number),
                *(on_a_ground(number, n)[1] for n in range(ROUNDS)),
            ]
            scores = [model.grade(frame).scores for frame in frames]
            return [max(s, key=s.get, default=None) == TILES[number].grade for s in scores]

        right += each(judge, range(1 - half, len(TILES), 2))
    plain, *others = np.mean(right, axis=0)
    print(f"right on the plain belt {plain:.1%}, on the other grounds {np.mean(others):.1%}")


def pieces():
    stored = each(lambda tile: (signature(rgb := tile.read()), keypoints_of(rgb)), TILES)
    signatures = [each[0] for each in stored]

    def rank(number, share):
        rng = np.random.default_rng([number, 9])
        query = query_of_photo(phone_photo_of_a_piece(TILES[number].read(), share, rng))
        same = np.array([query.piece.count_inliers(keypoints) for _, keypoints in stored])
        order = np.lexsort([distances(query.signature, signatures), -same])
        return list(order).index(number), np.count_nonzero(np.delete(same, number))

    for share in (1 / 2, 1 / 3):
        ranks, others = np.transpose(each(lambda n, s=share: rank(n, s), range(0, len(TILES), 2)))
        print(
            f"{share:.0%} of a tile, {len(ranks)} tries: top 5 {np.mean(ranks < 5):.1%}, "
            f"first {np.mean(ranks == 0):.1%}, another called the same {np.mean(others > 0):.1%}"
        )


if __name__ == "__main__":
    sys.stdout.reconfigure(line_buffering=True)
    for name in sys.argv[1:] or ("outlines", "grades", "pieces"):
        {"outlines": outlines, "grades": grades, "pieces": pieces}[name]()
