"""Fetching the weights of the pretrained network. Only training does; models carry their own."""

from functools import cache
from pathlib import Path

from huggingface_hub import hf_hub_download, try_to_load_from_cache
from safetensors import SafetensorError
from safetensors.numpy import load_file

from marble_line.common.errors import MarbleLineError, UsageError
from marble_line.vision.features.resnet import Backbone

_FILE = "model.safetensors"


@cache
def load_backbone(weights: str) -> Backbone:
    """`weights` is a `.safetensors` file, or the name of a Hugging Face repository."""
    path = Path(weights) if weights.endswith(".safetensors") else _download(weights)
    if not path.is_file():
        raise UsageError(f"{path}: no such file")
    try:
        return Backbone(load_file(path))
    except SafetensorError as error:
        raise MarbleLineError(f"{path}: not a whole safetensors file") from error
    except KeyError as error:
        raise UsageError(f"{weights}: not the weights of a ResNet: {error} is missing") from error


def _download(repository: str) -> Path:
    try:
        cached = try_to_load_from_cache(repository, _FILE)
        return Path(cached if isinstance(cached, str) else hf_hub_download(repository, _FILE))
    except Exception as error:  # the client raises those of whichever HTTP library it is built on
        raise MarbleLineError(
            f"cannot download '{repository}' from Hugging Face ({type(error).__name__}). Offline, "
            f"copy https://huggingface.co/{repository}/resolve/main/{_FILE} here and pass "
            "--weights FILE.safetensors, or use --recipe structure, which needs no download"
        ) from error
