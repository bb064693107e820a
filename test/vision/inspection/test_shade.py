import cv2
import numpy as np
import pytest
from support.camera_scenes import plain

from marble_line.vision.inspection.shade import delta_e, ground_colour


@pytest.mark.parametrize(
    ("first", "second", "published"),
    [  # Sharma, Wu and Dalal, Color Research and Application 30(1), 2005, table I
        ((50, 2.6772, -79.7751), (50, 0, -82.7485), 2.0425),
        ((50, 0, 0), (50, -1, 2), 2.3669),
        ((50, 2.49, -0.001), (50, -2.49, 0.0009), 7.1792),
        ((50, 2.49, -0.001), (50, -2.49, 0.0011), 7.2195),
        ((50, 2.5, 0), (73, 25, -18), 27.1492),
        ((60.2574, -34.0099, 36.2677), (60.4626, -34.1751, 39.4387), 1.2644),
        ((90.8027, -2.0831, 1.441), (91.1528, -1.6435, 0.0447), 1.4441),
    ],
)
def test_difference_agrees_with_published_pairs(first, second, published):
    assert delta_e(first, second) == pytest.approx(published, abs=1e-4)


def test_lab_of_known_colours():
    assert ground_colour(plain((255, 255, 255))) == pytest.approx((100, 0, 0), abs=0.02)
    assert ground_colour(plain((255, 0, 0))) == pytest.approx((53.24, 80.09, 67.2), abs=0.02)


@pytest.mark.parametrize("vein", [(90, 60, 40), (255, 255, 255), (195, 180, 150)])
def test_veins_over_a_quarter_of_the_face_leave_the_shade_alone(vein):
    ground = np.random.default_rng(0).normal((210, 200, 180), 3, (400, 600, 3)).astype(np.uint8)
    veined = ground.copy()
    for x in range(-400, 600, 50):
        cv2.line(veined, (x, 0), (x + 400, 400), vein, 8)
    assert delta_e(ground_colour(veined), ground_colour(ground)) < 0.2
