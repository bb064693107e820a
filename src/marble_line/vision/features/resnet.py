"""Pooled middle layers of a pretrained ResNet, run by ONNX Runtime."""

from collections.abc import Mapping
from typing import Any

import cv2
import numpy as np
from onnx import TensorProto, helper, numpy_helper

from marble_line.vision.features.correlations import log_correlations
from marble_line.vision.features.flat_field import contrast
from marble_line.vision.features.variogram import variogram_features
from marble_line.vision.inference import open_network

_MOST_BLOCKS = 36  # in a stage of ResNet-152
_STAGES = ("layer1", "layer2", "layer3")
_CORRELATED = 64  # channels of the first stage, which is all of them in ResNet-18
_GAIN = 3.0  # brings the contrast of stone near that of the photos that the network learnt from


class Backbone:
    """The first three stages of a ResNet, from weights named as timm and torchvision name them."""

    def __init__(self, weights: Mapping[str, np.ndarray]) -> None:
        graph = _Graph(weights)
        self._session = open_network(graph.serialise(), cv2.getNumThreads())
        self._blocks = graph.blocks
        #: The arrays that were used: all that a model needs to keep.
        self.weights = graph.used

    def features(self, rgb: np.ndarray) -> dict[str, float]:
        """Statistics of the channels, averaged over the slab and its half turn."""
        image = (contrast(rgb) * _GAIN).transpose(2, 0, 1)
        views = np.stack([image, image[:, ::-1, ::-1]])
        *pooled, covariances, first_stage = self._session.run(None, {"image": views})
        features = log_correlations(covariances.mean(axis=0), floor=1e-3)
        for block, stacked in zip(self._blocks, pooled, strict=True):
            mean, square, peak = np.split(stacked, 3)
            stage = block.partition(".")[0]
            spread = np.sqrt(np.maximum(square - mean**2, 0))
            for name, values in (
                (f"{stage}/{block}.mean", mean),
                (f"{stage}/{block}.spread", spread),
                (f"peaks/{block}", peak),
            ):
                roots = np.sqrt(values.mean(axis=0)).ravel().tolist()  # evens out their long tails
                features |= {f"{name}.{channel}": root for channel, root in enumerate(roots)}
        return features | variogram_features(
            "spacing/layer1", first_stage[0, :_CORRELATED], steps=3
        )


class _Graph:
    """Writes a ResNet as ONNX, with batch normalisation folded into the convolutions."""

    def __init__(self, weights: Mapping[str, np.ndarray]) -> None:
        self._weights = weights
        self._nodes: list = []
        self._constants: list = []
        self.used: dict[str, np.ndarray] = {}
        blocks = (f"{stage}.{index}" for stage in _STAGES for index in range(_MOST_BLOCKS))
        self.blocks = [block for block in blocks if f"{block}.conv1.weight" in weights]

    def serialise(self) -> bytes:
        x = self._node("Relu", self._convolve("image", "conv1", "bn1", stride=2))
        x = self._node("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
        results = []
        for block in self.blocks:
            x = self._block(x, block, stride=2 if block in ("layer2.0", "layer3.0") else 1)
            results.append(self._pool(x))
            if block.startswith("layer1"):
                first_stage = x
        results += [self._covariance(first_stage), first_stage]
        outputs = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in results]
        image = helper.make_tensor_value_info("image", TensorProto.FLOAT, [2, 3, "y", "x"])
        graph = helper.make_graph(self._nodes, "resnet", [image], outputs, self._constants)
        opset = helper.make_opsetid("", 13)
        return helper.make_model(graph, opset_imports=[opset], ir_version=8).SerializeToString()

    def _pool(self, x: str) -> str:
        """Mean, mean square and peak of each channel, stacked along the first axis."""
        mean = self._node("GlobalAveragePool", x)
        square = self._node("GlobalAveragePool", self._node("Mul", x, x))
        return self._node("Concat", mean, square, self._node("GlobalMaxPool", x), axis=0)

    def _covariance(self, x: str) -> str:
        """Between the first channels, for each view, and times the number of places."""
        x = self._node("Reshape", x, self._integers(0, 0, -1))
        x = self._node("Slice", x, *map(self._integers, (0, _CORRELATED, 1)))
        x = self._node("Sub", x, self._node("ReduceMean", x, axes=[2]))
        return self._node("MatMul", x, self._node("Transpose", x, perm=[0, 2, 1]))

    def _integers(self, *values: int) -> str:
        return self._node("Constant", value_ints=values)

    def _block(self, x: str, name: str, stride: int) -> str:
        strides = [1, stride, 1] if f"{name}.conv3.weight" in self._weights else [stride, 1]
        y = x
        for i, step in enumerate(strides, start=1):
            y = self._node("Relu", y) if i > 1 else y
            y = self._convolve(y, f"{name}.conv{i}", f"{name}.bn{i}", step)
        if f"{name}.downsample.0.weight" in self._weights:
            x = self._convolve(x, f"{name}.downsample.0", f"{name}.downsample.1", stride)
        return self._node("Relu", self._node("Add", y, x))

    def _convolve(self, x: str, convolution: str, norm: str, stride: int) -> str:
        gain = self._take(f"{norm}.weight") / np.sqrt(self._take(f"{norm}.running_var") + 1e-5)
        kernel = self._take(f"{convolution}.weight") * gain[:, None, None, None]
        bias = self._take(f"{norm}.bias") - gain * self._take(f"{norm}.running_mean")
        self._constants += [
            numpy_helper.from_array(kernel, convolution),
            numpy_helper.from_array(bias, norm),
        ]
        pads = [kernel.shape[-1] // 2] * 4
        return self._node("Conv", x, convolution, norm, strides=[stride] * 2, pads=pads)

    def _take(self, name: str) -> np.ndarray:
        self.used[name] = self._weights[name].astype(np.float32)
        return self.used[name]

    def _node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        output = f"node{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return output
