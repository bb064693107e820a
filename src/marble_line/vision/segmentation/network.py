"""Run the small network that tells the faces of slabs from the ground, on a thumbnail.

`slabs.onnx` is made by `tools/segmentation/train.py`; `slabs.txt` credits the photos behind it.
"""

from functools import cache
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from marble_line.vision.findings import Pixels
from marble_line.vision.inference import open_network

SHIPPED = Path(__file__).with_name("slabs.onnx")

LEAST_AREA, AREA = 128 * 96, 224 * 160  # pixels in a thumbnail
STRIDE = 32  # its sides are a multiple of this
LONGEST = 2.5  # times its short side; a longer picture is squeezed

_LOG_LEVELS = np.log((np.arange(256, dtype=np.float32) + 12) / 128)

_network = cache(open_network)


def thumbnail(rgb: Pixels) -> Pixels:
    """The picture at a size that the network takes."""
    height, width, _ = rgb.shape
    aspect = min(max(width / height, 1 / LONGEST), LONGEST)
    area = min(max(height * width, LEAST_AREA), AREA)
    columns, rows = (
        max(round((area * ratio) ** 0.5 / STRIDE), 2) * STRIDE for ratio in (aspect, 1 / aspect)
    )
    if min(width // columns, height // rows) > 4:  # sixteen samples a pixel are enough
        rgb = np.asarray(cv2.resize(rgb, (4 * columns, 4 * rows)))
    return np.asarray(cv2.resize(rgb, (columns, rows), interpolation=cv2.INTER_AREA))


def network_input(small: Pixels, empty: Pixels | None) -> NDArray[np.float32]:
    """Rows x columns x 8: contrast, brightness, and the change from the empty belt if known."""
    levels = cv2.LUT(small, _LOG_LEVELS)
    mean = np.array(cv2.mean(levels)[:3], np.float32)
    planes = np.zeros((*small.shape[:2], 8), np.float32)
    planes[..., :3] = 2 * (levels - 0.9 * mean)
    planes[..., 3] = mean.mean() / 2
    if empty is not None:
        planes[..., 4:7] = 2 * (levels - cv2.LUT(empty, _LOG_LEVELS))
        planes[..., 7] = 0.5
    return planes


def face_logits(small: Pixels, empty: Pixels | None = None) -> NDArray[np.float32]:
    """The log odds that each pixel of a thumbnail lies on the face of a slab."""
    image = network_input(small, empty).transpose(2, 0, 1)[None]
    return _network(SHIPPED, 1).run(None, {"image": image})[0][0, 0]
