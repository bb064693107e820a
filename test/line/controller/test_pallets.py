import itertools

import pytest

from marble_line.line.controller.pallets import BayGroup, PalletBays
from marble_line.line.messages import SlabGrade, Status
from marble_line.line.patterns import capacity, layer, spot_in_bay
from marble_line.line.settings import PAPER_FORMATS, LineSettings, PalletSettings
from marble_line.line.slab import Decision, Slab

SETTINGS = LineSettings()
SMALL, *_, LARGE = PAPER_FORMATS
BAYS = BayGroup(1, (5, 2, 3, 6, 4))


@pytest.mark.parametrize(("size", "count"), zip(PAPER_FORMATS, [4, 4, 2, 2], strict=True))
def test_a_layer_stays_on_the_pallet_and_never_overlaps(size, count):
    spots = layer(size, SETTINGS.pallets)
    assert len(spots) == count
    along, across = (size.width, size.length) if spots[0][2] else (size.length, size.width)
    assert all(abs(x) + along / 2 <= 0.425 and abs(y) + across / 2 <= 0.325 for x, y, _ in spots)
    for a, b in itertools.combinations(spots, 2):
        assert abs(a[0] - b[0]) > along or abs(a[1] - b[1]) > across


@pytest.mark.parametrize(
    ("limits", "expected"),
    [({"max_count": 7}, 7), ({"max_height": 0.1}, 10), ({"max_mass": 100}, 7), ({}, 46)],
)
def test_the_tightest_limit_wins(limits, expected):
    assert capacity(LARGE, SETTINGS.slabs, PalletSettings(**limits)) == expected


def test_each_layer_is_one_slab_higher():
    heights = [spot_in_bay(2, LARGE, number, 0.02, SETTINGS.pallets).z for number in (1, 2, 3)]
    assert heights == pytest.approx([0.17, 0.17, 0.19])


def test_grades_sizes_and_shades_are_kept_apart():
    bays = PalletBays(SETTINGS.pallets, [], map(str, itertools.count()).__next__)

    def bay_for(name, size, lightness):
        grade = SlabGrade(0, "S", Status.GRADED, lab=(lightness, 0, 0))
        slab = Slab("S", 0, grade=grade, format=size, decision=Decision(name, uniform=2.0))
        return (bays.pallet_for(slab, BAYS) or bays.open_pallet(slab, BAYS, 0)).bay

    assert bay_for("A", SMALL, 80) == bay_for("A", SMALL, 81) == 5  # the nearest
    assert [bay_for("B", SMALL, 80), bay_for("A", LARGE, 80), bay_for("A", SMALL, 70)] == [2, 3, 6]
    assert bay_for("review", SMALL, 80) == bay_for("review", LARGE, 50) == 1


def test_the_nearest_free_bay_is_kept_for_a_busier_grade():
    bays = PalletBays(SETTINGS.pallets, [], map(str, itertools.count()).__next__)
    busy, rare = (Slab("S", 0, format=LARGE, decision=Decision(name)) for name in "AB")
    pallet = bays.open_pallet(busy, BAYS, 0)
    bays.add_slab(pallet, busy, 1.0)
    bays.take_out(pallet)
    assert [bays.open_pallet(slab, BAYS, 0).bay for slab in (rare, busy)] == [2, 5]


@pytest.mark.parametrize(
    ("changes", "room"),
    [
        ({"belt": {"speed": 0.1}}, 46),
        ({"pallets": {"turn": False}}, 0),
        ({"pallets": {"bays": [[0, 1], [0, 2]]}}, 0),
    ],
)
def test_a_pallet_begun_under_another_geometry_takes_no_more(changes, room):
    slab = Slab("S", 0, format=LARGE, decision=Decision("A"))
    pallet = PalletBays(SETTINGS.pallets, [], lambda: "P").open_pallet(slab, BAYS, 0)
    assert (
        PalletBays(LineSettings.model_validate(changes).pallets, [pallet], str).capacity(pallet)
        == room
    )
