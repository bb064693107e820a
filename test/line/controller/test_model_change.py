"""A pallet never holds two stones, although their grades have the same names."""

from collections import defaultdict

import pytest
from support.shifts import assert_sound, offline, played, query, step_until

from marble_line.line.messages import ModelFile, Request
from marble_line.sim.world.supply import PlainGrader

ONE_PALLET = {
    "slabs": {"formats": [{"length": 0.4, "width": 0.3}]},
    "routing": [{"pallet": "stock"}],
}
TWO_BAYS = {"pallets": {"bays": [[1.85, 1], [2.85, 1]]}}


class NamedGrader(PlainGrader):
    """Its path's first word is its lineage."""

    def __init__(self, path):
        digest = path or "grey first"
        self.file, self.lineage = ModelFile(digest, b""), digest.split()[0]


def models_by_pallet(folder, other, restart, **settings):
    """Run a shift whose model changes after the first slab is stacked."""
    line = offline(folder, 10, settings=ONE_PALLET | settings)
    classifier, conveyor = line.runners["classifier"], line.runners["conveyor"]
    classifier.grader = NamedGrader
    classifier.station = classifier.build(0)
    step_until(line, lambda: line.shift.line.finished == 1)
    assert conveyor.request(Request("use_model", "", other), line.shift.world.now).success
    step_until(line, lambda: line.shift.line.model_digest == other)
    if restart:
        conveyor.station.close()
        conveyor.station = conveyor.build(line.shift.world.now)
    assert_sound(played(line))
    products = {name for (name,) in query(folder, "SELECT product FROM jobs WHERE lineage != ''")}
    assert products == {"default", *["default, model beige"] * (other == "beige")}
    found = defaultdict(set)
    for pallet, model in query(folder, "SELECT pallet, model FROM slabs WHERE place = 'placed'"):
        found[pallet].add(model)
    return sorted(map(sorted, found.values()))


@pytest.mark.parametrize("restart", [False, True])
@pytest.mark.parametrize("bays", [{}, TWO_BAYS], ids=["a free bay", "no free bay"])
def test_another_stone_begins_another_pallet(tmp_path, restart, bays):
    assert models_by_pallet(tmp_path, "beige", restart, **bays) == [["beige"], ["grey first"]]


@pytest.mark.parametrize("restart", [False, True])
def test_a_retrained_model_goes_on_with_the_same_pallet(tmp_path, restart):
    assert models_by_pallet(tmp_path, "grey again", restart) == [["grey again", "grey first"]]
