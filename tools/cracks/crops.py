"""Training crops: turned, scaled and recoloured photos, some with a crack drawn on."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain

import cv2
import numpy as np
from drawing import Plane, draw_hairline, draw_scratch, draw_stain, draw_vein, ratio
from numpy.typing import NDArray
from photos import Photo

from marble_line.sim.rendering.stone import add_crack
from marble_line.vision.findings import Pixels
from marble_line.vision.inspection.crack_network import BORDER, LOG_LEVELS

SIDE = 128
WHOLE = SIDE + 2 * BORDER

#: One batch. For each crop: its source, the chance that it is aimed at a real crack, and the
#: chance that a hairline is drawn on it. MCS comes first.
MCS_CROPS = 4
BATCH = (
    [("mcs", 0.5, 0.0)] * MCS_CROPS
    + [("mcs2", 0.7, 0.0)] * 5
    + [("mcs2", 0.0, 0.7)] * 3
    + [("ddom", 0.0, 0.25)] * 2
    + [("synthetic", 0.4, 0.1), ("open", 0.9, 0.0), ("close", 0.0, 0.0)]
)
#: The chance of each thing that is not a crack, on a crop of real stone.
DECOYS = {draw_scratch: 0.35, draw_vein: 0.2, draw_stain: 0.12}
ZOOM = {
    "mcs": (0.55, 1.3),
    "mcs2": (0.75, 1.35),
    "ddom": (0.7, 2.0),
    "synthetic": (0.7, 3.6),
    "open": (0.5, 1.5),
    "close": (0.7, 1.2),
}


@dataclass
class _Subject:
    photo: Photo
    cracks: NDArray  # row and column of each crack pixel
    mistakes: NDArray  # likewise, of what the network has taken for a crack


class TrainingCrops:
    def __init__(self, photos: list[Photo], rng: np.random.Generator) -> None:
        self._rng = rng
        self._pools: dict[str, list[_Subject]] = {}
        for index, photo in enumerate([*photos, *_hard_cases(photos)]):
            if photo.source == "synthetic":
                photo = _varied(photo, index)
            subject = _Subject(photo, np.argwhere(photo.cracks), np.empty((0, 2)))
            self._pools.setdefault(photo.source, []).append(subject)
        self._noise = rng.standard_normal((4 * WHOLE, 4 * WHOLE, 3), np.float32)

    def note_mistakes(self, logits_of: Callable[[Pixels], Plane]) -> None:
        """From now on, dwell on the veins that the network finds most like cracks."""
        for subject in chain(*self._pools.values()):
            logits = logits_of(subject.photo.rgb)
            near_crack = cv2.dilate(
                subject.photo.cracks.view(np.uint8), np.ones((25, 25), np.uint8)
            )
            logits[near_crack[::2, ::2] > 0] = -np.inf
            subject.mistakes = 2 * np.argwhere(logits > min(np.sort(logits, None)[-100], -0.5))

    def batches(self) -> Iterator[tuple[Plane, Plane]]:
        """Logarithms, channels last, and the share of each pixel that is crack, without end.

        Making a batch takes nearly as long as learning from it, so each is used again, mirrored.
        """
        while True:
            made = [self._batch() for _ in range(20)]
            yield from made
            for images, masks in made:
                yield images.swapaxes(1, 2).copy(), masks.swapaxes(1, 2).copy()

    def _batch(self) -> tuple[Plane, Plane]:
        batches = [self._lesson(*recipe) for recipe in BATCH]
        images, masks = zip(*batches, strict=True)
        return np.stack(images), np.stack(masks)[:, BORDER:-BORDER, BORDER:-BORDER]

    def _lesson(self, source: str, on_crack: float, hairline: float) -> tuple[Plane, Plane]:
        rng = self._rng
        image, mask = self._crop(source, on_crack)
        if source == "mcs2" and rng.random() < 0.4:  # the same crack among other veins
            other, other_mask = self._crop(source, on_crack=0.0)
            image += cv2.GaussianBlur(other, (0, 0), 0.8) * rng.uniform(0.4, 1.0)
            mask = np.maximum(mask, other_mask)
        if source == "mcs" and rng.random() < 0.5:  # MCS has few veins: lend it soft ones
            veins = cv2.GaussianBlur(self._crop("ddom", on_crack=0.0)[0][:48, :48], (0, 0), 1.5)
            image += cv2.resize(veins, (WHOLE, WHOLE)) * rng.uniform(0.3, 1.2)
        for draw, chance in DECOYS.items():
            if source in ("mcs2", "ddom") and rng.random() < chance:
                draw(image, rng)
        if rng.random() < hairline:
            mask = np.maximum(mask, draw_hairline(image, rng))
        recolour = np.eye(3) + rng.normal(0, 0.04, (3, 3))
        saturation = rng.uniform(0.5, 1.4)
        recolour = saturation * recolour + (1 - saturation) / 3
        image = np.asarray(cv2.transform(image, recolour * rng.lognormal(0, 0.25)))
        if rng.random() < 0.4:
            top, left = rng.integers(3 * WHOLE, size=2)
            image += self._noise[top : top + WHOLE, left : left + WHOLE] * rng.uniform(0, 0.01)
        return image, mask

    def _crop(self, source: str, on_crack: float) -> tuple[Plane, Plane]:
        rng = self._rng
        subject = self._pools[source][rng.integers(len(self._pools[source]))]
        photo, cracks, mistakes = subject.photo, subject.cracks, subject.mistakes
        if len(cracks) and rng.random() < on_crack:
            centre = cracks[rng.integers(len(cracks))]
        elif len(mistakes) and rng.random() < 0.3:
            centre = mistakes[rng.integers(len(mistakes))]
        else:
            centre = rng.uniform(0, photo.cracks.shape)
        zoom = ratio(rng, *ZOOM[source])
        # Many crops keep the camera's own pixels, which resampling would soften.
        untouched = rng.random() < 0.4
        angle, zoom = (90.0 * rng.integers(4), 1.0) if untouched else (rng.uniform(0, 360), zoom)
        turn = cv2.getRotationMatrix2D((0, 0), angle, zoom)
        turn[0] *= rng.choice([-1, 1]) * (1 if untouched else ratio(rng, 0.8, 1.25))
        turn[:, 2] = np.rint(WHOLE / 2 + rng.uniform(-40, 40, 2) - turn[:, :2] @ centre[::-1])
        size, mirror = (WHOLE, WHOLE), cv2.BORDER_REFLECT
        rgb = cv2.warpAffine(photo.rgb, turn, size, None, cv2.INTER_CUBIC, mirror)
        mask = cv2.warpAffine(photo.cracks.view(np.uint8), turn, size, None, 0, mirror)
        image = np.asarray(cv2.LUT(_other_camera(rgb, rng), LOG_LEVELS))
        return image - np.float32(cv2.mean(image)[:3]), mask.astype(np.float32)


def _hard_cases(photos: list[Photo]) -> Iterator[Photo]:
    """What the public sets lack: wide-open cracks on veined stone, and veins from close by."""
    for seed, photo in enumerate(photos):
        if photo.source in ("ddom", "synthetic") and seed % 2:
            yield _cracked(photo, seed, "open", mask_width=5)
        if photo.source == "synthetic":
            y, x = np.unravel_index(
                cv2.blur(photo.rgb[..., 2], (5, 5)).argmin(), photo.cracks.shape
            )
            vein = cv2.getRectSubPix(photo.rgb, (128, 128), (float(x), float(y)))
            close = np.asarray(cv2.resize(vein, (400, 400), interpolation=cv2.INTER_CUBIC))
            yield Photo("close", photo.fold, close, np.zeros((400, 400), bool))


def _cracked(photo: Photo, seed: int, source: str, mask_width: int) -> Photo:
    cracked = add_crack(photo.rgb, seed)
    core = (cracked[..., 1] < 0.8 * photo.rgb[..., 1]).view(np.uint8)
    mask = cv2.dilate(core, np.ones((mask_width, mask_width), np.uint8)) > 0
    return Photo(source, photo.fold, cracked, mask)


def _varied(photo: Photo, seed: int) -> Photo:
    """Some synthetic slabs get the simulator's crack; some become dark stone with light veins."""
    if seed % 4 == 0:
        return _cracked(photo, seed, photo.source, mask_width=3)
    if seed % 8 == 1:
        return Photo(photo.source, photo.fold, 255 - photo.rgb, photo.cracks)
    return photo


def _other_camera(rgb: Pixels, rng: np.random.Generator) -> Pixels:
    """Without this the network tells the sets apart by their noise, and judges veins by that."""
    if rng.random() < 0.15:
        rgb = np.asarray(cv2.GaussianBlur(rgb, (0, 0), rng.uniform(0.4, 0.9)))
    if rng.random() < 0.3:
        _, jpeg = cv2.imencode(".jpg", rgb, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(70, 96))])
        rgb = np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR))
    return rgb
