import numpy as np
from support.camera_scenes import CREAM, plain

from marble_line.vision.drawing.annotate import annotate
from marble_line.vision.findings import Chip, Crack


def test_findings_are_ringed_on_a_copy_and_stay_visible():
    before = CREAM.copy()
    crack, chip = Crack(150, 200, 0, 100, (100, 200, 200, 200)), Chip(500, 398, 0.003, 0.002, False)
    changed = (annotate(CREAM, "", [crack], [chip]) != before).any(axis=2)
    assert np.array_equal(CREAM, before)
    assert changed[185:215, 150].any()
    assert changed[360:, 500].any()
    assert not changed[200, 105:195].any()
    assert not changed[:180].any()


def test_any_caption_fits_any_picture():
    caption = "Επιλογή\nprimera " * 40
    assert annotate(plain(200), caption).shape == (1, 1, 3)
    changed = (annotate(CREAM, caption) != CREAM).any(axis=2)
    assert changed[:10].all()
    assert not changed[40:].any()
