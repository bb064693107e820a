"""What holds for every feature function of the papers."""

from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest

from marble_line.vision import threads
from marble_line.vision.features.blobs import blob_features
from marble_line.vision.features.sdh import sdh_features, sdh_scale_features
from marble_line.vision.features.wavelets import wavelet_features

NOISE = np.random.default_rng(0).integers(0, 256, (131, 157, 3), dtype=np.uint8)
ONE_SPECK = np.pad(NOISE[:1, :1], ((20, 20), (20, 20), (0, 0)))
AWKWARD = [
    *(NOISE[:height, :width] for height, width in [(1, 1), (1, 40), (40, 1), (2, 3), (33, 157)]),
    *(np.full_like(NOISE, level) for level in (0, 77, 255)),
    np.broadcast_to(NOISE[:1], NOISE.shape),
    ONE_SPECK,
]

pytestmark = pytest.mark.parametrize(
    "measure", [sdh_features, sdh_scale_features, blob_features, wavelet_features]
)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("space", ["kl", "opponent"])
def test_flat_tiny_and_odd_pictures_give_the_same_finite_features(measure, space):
    names = list(measure(NOISE, space))
    for rgb in AWKWARD:
        features = measure(rgb, space)
        assert list(features) == names
        assert all(type(value) is float and abs(value) < 1e7 for value in features.values())


def test_threads_change_nothing(measure, monkeypatch):
    pictures = [NOISE, NOISE[::-1], NOISE[:2], NOISE[5:, 9:]] * 2
    alone = [measure(rgb) for rgb in pictures]
    monkeypatch.setattr(threads, "PIXELS_PER_THREAD", 1)
    monkeypatch.setattr(cv2, "getNumThreads", lambda: 3)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(measure, pictures)) == alone
