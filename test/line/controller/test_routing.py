from dataclasses import replace

import pytest

from marble_line.line.controller.routing import route
from marble_line.line.messages import SlabGrade, Status
from marble_line.line.settings import LineSettings
from marble_line.vision.findings import Chip, Crack, Size

GOOD = SlabGrade(0, "S", Status.GRADED, "extra", lab=(80, 2, 10), size=Size(0.6, 0.4, 0, 0.0003))
CRACK, CHIP = (Crack(0, 0, 0.05, 50),), (Chip(0, 0, 0.01, 0.004, False),)
RULES = LineSettings.model_validate(
    {
        "inspection": {"shades": [{"name": "dark", "lab": [60, 2, 10]}]},
        "routing": [
            {"defect": "chip", "pallet": "recut"},
            {"grade": "Extra", "shade": "dark", "pallet": "extra dark"},
            {"grade": "low", "size": "30x30", "pallet": "review"},
        ],
    }
)


@pytest.mark.parametrize(
    ("changes", "plain", "ruled"),
    [
        ({}, "extra", "extra"),
        ({"status": Status.UNSURE}, "review", "review"),
        ({"status": Status.UNKNOWN}, "review", "review"),
        ({"grade": ""}, "review", "review"),
        ({"size": Size()}, "review", "review"),
        ({"size": Size(0.5, 0.4)}, "review", "review"),
        ({"size": Size(0.603, 0.4, 0, 0.0003)}, "review", "review"),
        ({"size": Size(0.603, 0.4, 0, 0.002)}, "extra", "extra"),
        ({"size": Size(0.6, 0.4, 0.004, 0.0003)}, "review", "review"),
        ({"size": Size(0.612, 0.39, 0.01, 0.02)}, "extra", "extra"),
        ({"size": Size(0.6, 0.36, 0, 0.07)}, "review", "review"),  # 60x40, or 60x30
        ({"cracks": CRACK}, "review", "review"),
        ({"cracks": (Crack(0, 0, 0.005, 5),)}, "extra", "extra"),
        ({"chips": CHIP}, "review", "recut"),
        ({"chips": CHIP, "status": Status.UNSURE, "grade": ""}, "review", "recut"),
        ({"chips": CHIP, "status": Status.UNSURE, "grades": ("recut",)}, "review", "review"),
        ({"chips": CHIP, "status": Status.BAD_IMAGE}, "review", "review"),
        ({"lab": (61, 2, 10), "status": Status.UNSURE}, "review", "review"),
        ({"chips": CHIP, "cracks": CRACK}, "review", "review"),
        ({"lab": (61, 2, 10)}, "extra", "extra dark"),
        ({"lab": (61, 2, 10), "cracks": CRACK}, "review", "review"),
        ({"grade": "low", "size": Size(0.3, 0.3)}, "low", "review"),
    ],
)
def test_route(changes, plain, ruled):
    grade = replace(GOOD, **changes)
    assert route(grade, LineSettings()).pallet == plain
    assert route(grade, RULES).pallet == ruled


@pytest.mark.parametrize(
    ("written", "pallet"),
    [
        ("Exrta", "review"),
        ("extra.", "review"),
        ("Extra", "B"),
        ("extra 2", "extra"),
        ("C", "extra"),
    ],
)
def test_a_misspelt_rule_is_not_silently_passed_over(written, pallet):
    settings = LineSettings.model_validate({"routing": [{"grade": written, "pallet": "B"}]})
    slab = replace(GOOD, grades=("extra", "extra 2", "low"))
    decision = route(slab, settings)
    assert decision.pallet == pallet
    assert ("did you mean 'extra'?" in decision.reason) == (pallet == "review")
    assert route(replace(slab, grade="low"), settings).pallet == "low"
