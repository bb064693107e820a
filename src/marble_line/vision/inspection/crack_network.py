"""Run the small network that has learnt to tell cracks from veins.

`cracks.onnx` is made by `tools/cracks/train.py`; `cracks.txt` credits the photos behind it.
"""

from functools import cache
from itertools import product
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from marble_line.vision.findings import Pixels
from marble_line.vision.inference import open_network
from marble_line.vision.orientation import Pose, turn, turn_back

SHIPPED = Path(__file__).with_name("cracks.onnx")

LOG_LEVELS = np.log((np.arange(256, dtype=np.float32) + 16) / 160)
BORDER = 8  # pixels that the network reads beyond the area that it judges
STRIDE = 16  # that area's sides are a multiple of this
TILE, OVERLAP = 2048, 96  # bounds the memory that a large photo takes

_OTHER_POSES = list(product((True, False), (True, False), (True, False)))[:-1]
_SECOND_LOOK_PIXELS = 4_000_000  # bounds its time

_network = cache(open_network)


def other_poses(rgb: Pixels) -> list[Pose]:
    """The other orientations in which to run the network.

    A very large photo has no time for any.
    """
    return _OTHER_POSES[: _SECOND_LOOK_PIXELS // (rgb.size // 3)]


def augmented_logits(rgb: Pixels, logits: NDArray[np.float32], model: Path) -> NDArray[np.float32]:
    """Test-time augmentation: the mean of `logits` and of the network's in other orientations."""
    even = np.asarray(
        cv2.copyMakeBorder(rgb, 0, len(rgb) % 2, 0, rgb.shape[1] % 2, cv2.BORDER_REFLECT)
    )
    looks = [turn_back(crack_logits(turn(even, pose), model), pose) for pose in other_poses(rgb)]
    return np.mean([logits, *looks], axis=0)


def crack_logits(rgb: Pixels, model: Path = SHIPPED) -> NDArray[np.float32]:
    """The log odds of a crack, for each square of four pixels."""
    network = _network(model, cv2.getNumThreads())
    height, width, _ = rgb.shape
    planes = np.stack(cv2.split(padded(rgb)))
    rows, columns = (side - 2 * BORDER for side in planes.shape[1:])
    logits = np.empty((rows // 2, columns // 2), np.float32)
    for y, x in product(range(0, rows, TILE), range(0, columns, TILE)):
        top, left = max(y - OVERLAP, 0), max(x - OVERLAP, 0)
        reach = TILE + OVERLAP + 2 * BORDER
        tile = planes[:, top : y + reach, left : x + reach]
        image = cv2.LUT(tile.reshape(-1, tile.shape[2]), LOG_LEVELS).reshape(1, *tile.shape)
        judged = network.run(None, {"image": image})[0][0, 0, (y - top) // 2 :, (x - left) // 2 :]
        logits[y // 2 :, x // 2 :][: len(judged), : judged.shape[1]] = judged
    return logits[: (height + 1) // 2, : (width + 1) // 2]


def padded(rgb: Pixels) -> Pixels:
    """The picture, mirrored outwards to a size that the network takes."""
    below, beside = (BORDER + -side % STRIDE for side in rgb.shape[:2])
    return np.asarray(cv2.copyMakeBorder(rgb, BORDER, below, BORDER, beside, cv2.BORDER_REFLECT))
