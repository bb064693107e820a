"""Train the shipped crack model, or measure the recipe on photos that it has not seen."""

from collections import Counter
from functools import partial
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
import torch
import typer
from crops import MCS_CROPS, TrainingCrops
from network import CrackNet
from numpy.typing import NDArray
from onnx_export import export
from photos import FOLDS, Photo, load_photos
from scores import best_limits, describe, pooled, tally
from torch import Tensor
from torch.nn import functional

from marble_line.vision.findings import Pixels
from marble_line.vision.inspection.crack_network import LOG_LEVELS, SHIPPED, padded

STEPS = 7000
REVIEW_EVERY = 3500  # steps between searches for the network's mistakes

app = typer.Typer(help=__doc__, add_completion=False)


@app.command()
def ship(data: Path) -> None:
    """Train on every photo and replace the model in the package."""
    export(train(load_photos(data)), torch.zeros(1, 3, 80, 80), SHIPPED)


@app.command()
def measure(data: Path, models: Path) -> None:
    """Judge each fold with a model trained on the others. Those in MODELS are not trained again."""
    photos, folds = load_photos(data), []
    for fold in range(FOLDS):
        if not (model := models / f"{fold}.onnx").exists():
            export(
                train([photo for photo in photos if photo.fold != fold]),
                torch.zeros(1, 3, 80, 80),
                model,
            )
        folds.append(tally((photo for photo in photos if photo.fold == fold), model))
    apart = (fold[best_limits([f for f in folds if f is not fold])] for fold in folds)
    print("With limits chosen on the other folds:", *describe(sum(apart, Counter())), sep="\n")
    limits = best_limits(folds)
    print(f"With the best on all folds, {limits}:", *describe(pooled(folds, limits)), sep="\n")


def train(photos: list[Photo]) -> CrackNet:
    torch.manual_seed(0)
    network = CrackNet().to(memory_format=torch.channels_last)
    batches = TrainingCrops(photos, np.random.default_rng(0))
    matrices = [weights for weights in network.parameters() if weights.ndim == 2]
    others = [weights for weights in network.parameters() if weights.ndim != 2]
    optimisers = [
        torch.optim.Muon(matrices, lr=0.02, weight_decay=0.03),
        torch.optim.AdamW(others, lr=0.006, weight_decay=0.0, fused=True),
    ]
    schedules = [torch.optim.lr_scheduler.LinearLR(each, 1.0, 0.0, STEPS) for each in optimisers]
    for step, batch in enumerate(islice(batches.batches(), STEPS), start=1):
        if step % REVIEW_EVERY == 0 and step < STEPS:
            batches.note_mistakes(partial(logits_so_far, network.eval()))
            network.train()
        images, masks = map(torch.from_numpy, batch)
        with torch.autocast("cpu", torch.bfloat16):
            logits = network(images.permute(0, 3, 1, 2))
        network.zero_grad()
        loss(logits[:, 0].float(), functional.avg_pool2d(masks, 2)).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        for part in (*optimisers, *schedules):
            part.step()
    return network


@torch.no_grad()
def logits_so_far(network: CrackNet, rgb: Pixels) -> NDArray[np.float32]:
    image = torch.from_numpy(LOG_LEVELS[padded(rgb)])[None].permute(0, 3, 1, 2)
    with torch.autocast("cpu", torch.bfloat16):
        logits = network(image - image.mean(dim=(2, 3), keepdim=True))
    return logits[0, 0, : (rgb.shape[0] + 1) // 2, : (rgb.shape[1] + 1) // 2].float().numpy()


def loss(logits: Tensor, masks: Tensor) -> Tensor:
    """Cross-entropy, and Dice apart for MCS's wide cracks so that they do not drown hairlines."""
    total = 2 * functional.binary_cross_entropy_with_logits(logits, masks)
    for part in (slice(MCS_CROPS), slice(MCS_CROPS, None)):
        found, truth = logits[part].sigmoid(), masks[part]
        total += 0.5 - (found * truth).sum() / (found.sum() + truth.sum() + 1)
    return total


if __name__ == "__main__":
    cv2.setNumThreads(1)  # the crops are too small to share out, and one thread repeats exactly
    torch.set_num_threads(1)
    app()
