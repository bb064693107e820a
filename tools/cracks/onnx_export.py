"""Writes a trained network as the ONNX file that the package ships."""

from pathlib import Path

import torch

from marble_line.common.files import atomic_write


def export(network: torch.nn.Module, example: torch.Tensor, path: Path) -> None:
    """`example` is one input, of 1 x channels x rows x columns. The file takes any size."""
    was_training = network.training
    sides = {"image": {2: "rows", 3: "columns"}, "logits": {2: "out_rows", 3: "out_columns"}}
    with atomic_write(path) as scratch:
        torch.onnx.export(
            network.eval(),
            (example,),
            scratch,
            input_names=["image"],
            output_names=["logits"],
            dynamic_axes=sides,
            opset_version=13,
            dynamo=False,
        )
    network.train(was_training)
