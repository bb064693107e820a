"""Grow a texture from noise until it has a photo's wavelet statistics, to see what they hold.

This module needs the `synthesis` extra, and nothing that grades imports it.
"""

from collections.abc import Callable, Iterable

import cv2
import numpy as np
import plenoptic
import torch

from marble_line.vision.features.colour_spaces import SPACES
from marble_line.vision.features.wavelets import fit_to_pyramid, without_seams

MAX_PIXELS = 256 * 256  # a larger photo is shrunk first: time grows with area

_CONTRAST = 0.12  # the standard deviation at which plenoptic's loss is well balanced


def synthesize(
    rgb: np.ndarray, steps: int, progress: Callable[[range], Iterable[int]] = iter
) -> tuple[np.ndarray, np.ndarray]:
    """The photo as it was measured, and a new texture with the same light-dark statistics."""
    shrink = min(1.0, (MAX_PIXELS / (rgb.size / 3)) ** 0.5)
    size = [max(1, round(side * shrink)) for side in rgb.shape[1::-1]]
    small = cv2.resize(rgb, size, interpolation=cv2.INTER_AREA)
    planes = [without_seams(fit_to_pyramid(small[..., c].astype(np.float32))) for c in range(3)]
    photo = _rounded(np.dstack(planes))
    light = SPACES["opponent"].plane(photo, 0).astype(float)
    if np.ptp(light) == 0:
        return photo, photo
    target = 0.5 + _CONTRAST * (light - light.mean()) / light.std()
    return photo, _coloured(_match(target, steps, progress), target, photo)


def _match(
    target: np.ndarray, steps: int, progress: Callable[[range], Iterable[int]]
) -> np.ndarray:
    noise = np.random.default_rng(0).normal(0.5, _CONTRAST / 2, target.shape)
    wanted, image = (torch.as_tensor(x, dtype=torch.float32)[None, None] for x in (target, noise))
    model = plenoptic.models.PortillaSimoncelli(target.shape)
    goal = model(wanted)
    distance = plenoptic.loss.portilla_simoncelli_loss_factory(model, wanted)
    optimiser = torch.optim.LBFGS(
        [image.requires_grad_()], max_iter=10, history_size=30, line_search_fn="strong_wolfe"
    )

    def loss() -> torch.Tensor:
        optimiser.zero_grad()
        value = distance(model(image), goal)
        value.backward()
        return value

    for _ in progress(range(steps)):
        optimiser.step(loss)
    return image.detach().numpy()[0, 0]


def _coloured(grey: np.ndarray, target: np.ndarray, photo: np.ndarray) -> np.ndarray:
    """Give each level of `grey` the colour that goes with that level of `target` in the photo."""
    slope, offset = np.polyfit(target.ravel(), photo.reshape(-1, 3), 1)
    return _rounded(grey[..., None] * slope + offset)


def _rounded(levels: np.ndarray) -> np.ndarray:
    return np.clip(np.rint(levels), 0, 255).astype(np.uint8)
