import cv2
import numpy as np
import pytest
from skimage.feature import graycomatrix, graycoprops

from marble_line.vision.features.colour_spaces import SPACES
from marble_line.vision.features.sdh import sdh_features, sdh_scale_features

NOISE = np.random.default_rng(0).integers(0, 256, (67, 93, 3), dtype=np.uint8)


def from_cooccurrence(plane):
    matrices = graycomatrix(plane, [1], np.arange(4) * np.pi / 4, normed=True)
    average = matrices.mean(axis=3, keepdims=True)
    joint = average[..., 0, 0]
    first, second = np.indices(joint.shape)
    sums = np.bincount((first + second).ravel(), joint.ravel())
    differences = np.bincount((first - second + 255).ravel(), joint.ravel())
    mean = (joint * (first + second)).sum() / 2
    return {
        "mean": mean,
        "variance": (joint * ((first - mean) ** 2 + (second - mean) ** 2)).sum(),
        "energy": (sums**2).sum() * (differences**2).sum(),
        "correlation": 2 * (joint * (first - mean) * (second - mean)).sum(),
        "entropy": -sum(p * np.log(p) for p in [*sums, *differences] if p),
        "contrast": graycoprops(average, "contrast").item(),
        "homogeneity": graycoprops(average, "homogeneity").item(),
    }


@pytest.mark.parametrize("name", SPACES)
@pytest.mark.parametrize("rgb", [NOISE, cv2.blur(NOISE, (7, 3)), NOISE[:2, :2]], ids=range(3))
def test_statistics_agree_with_cooccurrence_matrices(name, rgb):
    space = SPACES[name]
    expected = {
        f"{channel}_{statistic}": value
        for index, channel in enumerate(space.channels)
        for statistic, value in from_cooccurrence(space.plane(rgb, index)).items()
    }
    assert len(expected) == 21
    assert sdh_features(rgb, name) == pytest.approx(expected, rel=1e-9, abs=1e-9)


def test_each_scale_is_the_last_one_blurred_and_halved():
    features = sdh_scale_features(NOISE, "opponent")
    assert len(features) == 3 * 6 * 5
    for index, channel in enumerate(SPACES["opponent"].channels):
        plane = SPACES["opponent"].plane(NOISE, index).astype(np.float32)
        for _ in range(index + 2):  # red-green starts at 2x and blue-yellow at 4x
            plane = cv2.pyrDown(plane)
        expected = from_cooccurrence(np.rint(plane).astype(np.uint8))
        for name in "mean", "energy", "entropy", "contrast", "homogeneity":
            assert features[f"{channel}_s2_{name}"] == pytest.approx(expected[name])


def test_contrast_peaks_at_the_scale_of_the_pattern():
    stripes = np.tile(128 + 100 * np.sin(np.arange(512) * 2 * np.pi / 32), (64, 1))
    features = sdh_scale_features(np.dstack([stripes] * 3).astype(np.uint8), "rgb")
    assert np.argmax([features[f"g_s{scale}_contrast"] for scale in range(6)]) == 3
