import numpy as np
import pytest
from support.tiny_resnet import tiny_resnet

from marble_line.sim.rendering.stone import synthetic_slab
from marble_line.vision.features.flat_field import contrast
from marble_line.vision.features.resnet import Backbone

SLAB = synthetic_slab("low", (65, 97), 0)


def convolve(weights, x, convolution, norm, stride=1):
    kernel = weights[f"{convolution}.weight"]
    y = np.einsum("iyxab,oiab->oyx", windows(x, kernel.shape[-1], stride), kernel)
    gain, bias, mean, variance = (
        weights[f"{norm}.{name}"][:, None, None]
        for name in ("weight", "bias", "running_mean", "running_var")
    )
    return (y - mean) / np.sqrt(variance + 1e-5) * gain + bias


def windows(x, size, stride):
    padded = np.pad(x, [(0, 0), (size // 2,) * 2, (size // 2,) * 2])
    views = np.lib.stride_tricks.sliding_window_view(padded, (size, size), (1, 2))
    return views[:, ::stride, ::stride]


def plain_resnet(weights, image, strides):
    x = windows(convolve(weights, image, "conv1", "bn1", 2).clip(0), 3, 2).max(axis=(3, 4))
    for stage in (1, 2, 3):
        name, y = f"layer{stage}.0", x
        for i, stride in enumerate(strides, start=1):
            y = convolve(weights, y.clip(0), f"{name}.conv{i}", f"{name}.bn{i}", min(stage, stride))
        if stage > 1:
            x = convolve(weights, x, f"{name}.downsample.0", f"{name}.downsample.1", 2)
        x = (x + y).clip(0)
    return x


@pytest.mark.parametrize("strides", [(2, 1), (1, 2, 1)])
def test_features_are_those_of_a_plain_resnet(strides):
    weights = tiny_resnet(bottleneck=len(strides) == 3)
    features = Backbone(weights).features(SLAB)
    views = [3 * contrast(rgb).transpose(2, 0, 1) for rgb in (SLAB, SLAB[::-1, ::-1])]
    maps = np.array([plain_resnet(weights, view, strides) for view in views])
    for name, pool in [
        ("layer3/layer3.0.mean", np.mean),
        ("layer3/layer3.0.spread", np.std),
        ("peaks/layer3.0", np.max),
    ]:
        ours = np.array([features[f"{name}.{channel}"] for channel in range(8)])
        assert ours**2 == pytest.approx(pool(maps, axis=(2, 3)).mean(axis=0), abs=1e-3)


def test_channels_that_copy_each_other_are_found_together():
    weights = tiny_resnet()
    for name in ("conv1", "layer1.0.conv2"):
        weights[f"{name}.weight"][5] = weights[f"{name}.weight"][2]
    features = Backbone(weights).features(SLAB)
    pairs = [f"together/{i}.{j}" for i in range(8) for j in range(i + 1, 8)]
    assert max(pairs, key=features.get) == "together/2.5"


def test_unused_weights_are_not_kept():
    assert set(Backbone(tiny_resnet() | {"fc.weight": np.ones(3)}).weights) == set(tiny_resnet())
