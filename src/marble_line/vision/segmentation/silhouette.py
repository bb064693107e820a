"""From the network's answer to the rough outline of the most central slab."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from marble_line.common.errors import MarbleLineError
from marble_line.vision.camera.lens import Points
from marble_line.vision.findings import Pixels
from marble_line.vision.medians import median
from marble_line.vision.segmentation.network import face_logits, thumbnail

SMALLEST_SLAB = 0.015  # of the frame's area
LEAST_GROUND = 0.008  # likewise
MOSTLY = 0.6  # likewise
SURE = 1.5  # log odds
MOST_DOUBT = 0.3  # pixels that the network is not sure of, as a share of the slab's
UNDECIDED = 0.1  # of the frame: so much doubt earns a second look without its spots
STARK, MOST_SPOTS = 50, 0.06  # levels by which a spot stands out, and their share of the frame
SPACING = 1.5  # cells between the points of an outline
TOUCHING = 4  # cells between two slabs
_ZOOM = 3


class NoSlab(MarbleLineError):
    """No slab can be told from the ground. The message says why."""


@dataclass(frozen=True)
class Silhouette:
    """The rough outline of a slab, as the network sees it in a thumbnail."""

    points: Points  # evenly spaced and clockwise, in the frame's pixels
    on_rim: NDArray[np.bool_]  # for each point, whether the slab runs out of the frame there
    cell: float  # pixels of the frame to a pixel of the thumbnail
    share: float  # of the frame's area
    doubtful: bool
    touches_another: bool

    @cached_property
    def spacing(self) -> float:
        """The distance between neighbouring points of the outline, in pixels."""
        return float(median(np.hypot(*np.diff(self.points, axis=0).T)))


def find_silhouette(rgb: Pixels, empty_belt: Pixels | None = None) -> Silhouette | None:
    """Find the most central slab's rough outline, or return None if the picture is all stone.

    Raises `NoSlab` if it shows none.
    """
    small = thumbnail(rgb)
    if empty_belt is not None:
        empty_belt = np.asarray(cv2.resize(empty_belt, small.shape[1::-1]))
    logits = face_logits(small, empty_belt)
    if _is_all_stone(logits) or (empty_belt is None and _is_stone_with_holes(small, logits)):
        return None
    fine = cv2.resize(logits, None, fx=_ZOOM, fy=_ZOOM)
    contours, _ = cv2.findContours(
        (fine > 0).view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE
    )
    slabs = [each for each in contours if cv2.contourArea(each) > SMALLEST_SLAB * fine.size]
    if not slabs:
        raise NoSlab("no slab is in view")
    centre = (fine.shape[1] / 2, fine.shape[0] / 2)
    *others, contour = sorted(slabs, key=lambda each: cv2.pointPolygonTest(each, centre, True))
    share = cv2.contourArea(contour) / (fine.shape[0] - 1) / (fine.shape[1] - 1)
    if share > 1 - LEAST_GROUND:
        return None
    points = _evenly_spaced(contour[::-1, 0].astype(np.float64), SPACING * _ZOOM)
    zoom = np.divide(rgb.shape[1::-1], fine.shape[::-1])
    near = cv2.dilate(_filled([contour], logits), np.ones((2 * TOUCHING + 1,) * 2, np.uint8))
    return Silhouette(
        points=(points + 0.5) * zoom - 0.5,
        on_rim=((points < 0.5) | (points > np.subtract(fine.shape[::-1], 1.5))).any(axis=1),
        cell=max(round(float(zoom.max()) * _ZOOM, 1), 1.0),
        share=share,
        doubtful=np.mean((np.abs(logits) < SURE) & (near > 0)) > MOST_DOUBT * share,
        touches_another=bool(others) and bool(near[_filled(others, logits) > 0].any()),
    )


def _is_all_stone(logits: NDArray) -> bool:
    return bool(np.mean(logits < -SURE) < LEAST_GROUND / 2 and np.mean(logits > 0) > MOSTLY)


def _is_stone_with_holes(small: Pixels, logits: NDArray) -> bool:
    """Whether the network is sure of stone all over, once a few stark spots are painted out.

    A black hole in a cropped photo can make it take the stone for a ground with something on it.
    """
    if np.mean(np.abs(logits) < SURE) < UNDECIDED and np.mean(logits > SURE) > MOST_SPOTS:
        return False  # it clearly sees a slab
    around = cv2.medianBlur(small, 31)
    spots = (cv2.absdiff(small, around).max(axis=2) > STARK).view(np.uint8)
    if not 0 < spots.mean() < MOST_SPOTS:
        return False
    covered = cv2.dilate(spots, np.ones((3, 3), np.uint8))[..., None]
    return bool(np.mean(face_logits(np.where(covered, around, small)) > SURE) > 1 - LEAST_GROUND)


def _filled(contours: list, logits: NDArray) -> NDArray[np.uint8]:
    mask = np.zeros(logits.shape, np.uint8)
    cv2.fillPoly(mask, [each // _ZOOM for each in contours], (1,))
    return mask


def _evenly_spaced(ring: Points, spacing: float) -> Points:
    closed = np.vstack([ring, ring[:1]])
    travelled = np.r_[0, np.cumsum(np.hypot(*np.diff(closed, axis=0).T))]
    stops = np.linspace(0, travelled[-1], max(int(travelled[-1] / spacing), 24), endpoint=False)
    return np.column_stack([np.interp(stops, travelled, axis) for axis in closed.T])
