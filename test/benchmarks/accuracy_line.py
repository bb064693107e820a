"""Whether the camera costs accuracy: the same held-out tiles, as files and through the line.

python test/benchmarks/accuracy_line.py [RECIPE]
"""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from harness import data

from marble_line import Recipe
from marble_line.grading.data.dataset import load_dataset
from marble_line.grading.training.train import train
from marble_line.records.database import reading
from marble_line.sim.offline import OfflineLine
from marble_line.sim.prepare import SimOptions, prepare


def through_the_line(model, count, folder):
    """Each fed tile's scores, by its name. Prints how many got each status."""
    model.save(folder / "model.marble")
    options = SimOptions(folder, images=data() / "ddom", model=folder / "model.marble", slabs=count)
    settings, plan = prepare(options)
    OfflineLine(settings, plan).run()
    with reading(folder / "record") as database:
        scores = dict(map(tuple, database.execute("SELECT id, scores FROM slabs")))
        print(dict(map(tuple, database.execute("SELECT status, count(*) FROM slabs GROUP BY 1"))))
    return {row["source"]: json.loads(scores[row["id"]] or "{}") for row in plan.rows()}


def compare(halves, recipe):
    """Each half is graded by a model that was taught on the other."""
    right = {"as files": 0, "through the line": 0}
    for taught, held_out in (halves, halves[::-1]):
        model = train(taught, recipe)
        with TemporaryDirectory() as folder:
            on_the_line = through_the_line(model, len(held_out), Path(folder))
        for tile in held_out:
            both = (model.grade(tile.read()).scores, on_the_line[tile.name])
            for way, scores in zip(right, both, strict=True):
                right[way] += max(scores, key=scores.get, default=None) == tile.grade
    return {way: f"{count / sum(map(len, halves)):.1%}" for way, count in right.items()}


def main(recipe="deep"):
    tiles = load_dataset(data() / "ddom")
    hours = [[tile for tile in tiles if int(tile.path.name[8:10]) % 2 == odd] for odd in (0, 1)]
    for name, halves in {
        "alternate tiles": [tiles[::2], tiles[1::2]],
        "alternate hours": hours,
    }.items():
        print(name, compare(halves, Recipe.load(recipe)), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
