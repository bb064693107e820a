"""Train the network that finds slabs, and replace the one in the package."""

from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np
import torch
import typer
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.data import DataLoader, Dataset

from marble_line.vision.segmentation.network import SHIPPED, network_input
from tools.cracks.network import Layer, doubled
from tools.cracks.onnx_export import export
from tools.segmentation.materials import real_stones
from tools.segmentation.scenes import Scenes

BATCH = 12
# Most steps are on small pictures, which teach nearly as much in a third of the time.
EARLY_SHARE = 0.6
EARLY_SIZES = [(128, 96)] * 3 + [(96, 128), (160, 96), (128, 128), (96, 64)]
SIZES = [(224, 160)] * 3 + [(160, 224), (192, 192), (256, 128), (128, 256), (160, 128), (96, 64)]
WIDTHS = (16, 32, 48, 64, 64)  # channels at a half, a quarter... of the thumbnail's size


class SlabNet(nn.Module):
    """A U-Net whose coarsest level also sees the mean and the peak of the whole picture."""

    def __init__(self) -> None:
        super().__init__()
        pairs = list(pairwise(WIDTHS))
        self.stem = Layer(8, WIDTHS[0], 2)
        self.down = nn.ModuleList(nn.Sequential(Layer(a, b, 2), Layer(b, b)) for a, b in pairs)
        self.whole = nn.Conv2d(2 * WIDTHS[-1], WIDTHS[-1], 1)
        self.middle = nn.Sequential(Layer(WIDTHS[-1], WIDTHS[-1]), Layer(WIDTHS[-1], WIDTHS[-1]))
        self.narrow = nn.ModuleList(Layer(b, a, size=1) for a, b in pairs)
        self.up = nn.ModuleList(Layer(a, a) for a, _ in pairs)
        self.logits = nn.Conv2d(WIDTHS[0], 4, 3, padding=1)

    def forward(self, image: Tensor) -> Tensor:
        levels = [self.stem(image)]
        for down in self.down:
            levels.append(down(levels[-1]))
        features = levels.pop()
        pooled = [features.mean((2, 3), keepdim=True), features.amax((2, 3), keepdim=True)]
        features = features + self.middle(features + self.whole(torch.cat(pooled, 1)))
        for narrow, up in zip(self.narrow[::-1], self.up[::-1], strict=True):
            features = up(levels.pop() + doubled(narrow(features)))
        return functional.pixel_shuffle(self.logits(features), 2)


class Muon(torch.optim.Optimizer):
    """As `torch.optim.Muon`, whose bfloat16 is ten times slower on a processor without it."""

    @torch.no_grad()
    def step(self) -> None:
        (group,) = self.param_groups
        for weights in group["params"]:
            momentum = self.state[weights].setdefault("momentum", torch.zeros_like(weights))
            update = weights.grad.lerp(momentum.lerp_(weights.grad, 0.05), 0.95)
            update /= update.norm() + 1e-7
            for _ in range(5):  # Newton-Schulz steps towards the nearest orthogonal matrix
                gram = update @ update.T
                update = 3.4445 * update + (2.0315 * gram @ gram - 4.775 * gram) @ update
            weights -= group["lr"] * (update + group["weight_decay"] * weights)


class Batches(Dataset):
    def __init__(self, data: Path, steps: int) -> None:
        self.scenes, self.steps = Scenes(real_stones(data), np.random.default_rng(0)), steps

    def __len__(self) -> int:
        return self.steps

    def __getitem__(self, step: int) -> tuple[np.ndarray, ...]:
        """Inputs, masks, and weights that make the pixels near an edge count for more."""
        self.scenes.rng = np.random.default_rng([1, step])
        size = self.scenes.pick(EARLY_SIZES if step < EARLY_SHARE * self.steps else SIZES)
        scenes = [self.scenes.scene(*size) for _ in range(BATCH)]
        near = np.ones((5, 5), np.uint8)
        edges = [cv2.morphologyEx(each.faces, cv2.MORPH_GRADIENT, near) for each in scenes]
        return (
            np.stack([network_input(each.rgb, each.empty) for each in scenes]),
            np.stack([each.faces for each in scenes]) / np.float32(255),
            1 + np.stack(edges) / np.float32(64),
        )


def train(data: Path, steps: int = 21000, output: Path = SHIPPED) -> None:
    torch.manual_seed(0)
    network = SlabNet().to(memory_format=torch.channels_last)
    matrices = [weights for weights in network.parameters() if weights.ndim == 2]
    others = [weights for weights in network.parameters() if weights.ndim != 2]
    optimisers = [
        Muon(matrices, {"lr": 0.01, "weight_decay": 0.02}),
        torch.optim.AdamW(others, lr=0.003, weight_decay=0.0),
    ]
    schedules = [torch.optim.lr_scheduler.LinearLR(each, 1.0, 0.0, steps) for each in optimisers]
    losses = []
    for images, masks, weights in DataLoader(Batches(data, steps), None, num_workers=1):
        logits = network(images.permute(0, 3, 1, 2))
        loss = functional.binary_cross_entropy_with_logits(logits[:, 0], masks, weights)
        network.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        for part in (*optimisers, *schedules):
            part.step()
        losses.append(loss.item())
        if len(losses) % 500 == 0 or len(losses) == steps:
            print(f"step {len(losses)}: loss {np.mean(losses[-500:]):.4f}", flush=True)
            export(network, torch.zeros(1, 8, 64, 64), output)


if __name__ == "__main__":
    cv2.setNumThreads(1)  # one core draws the scenes, and one learns from them
    torch.set_num_threads(1)
    typer.run(train)
