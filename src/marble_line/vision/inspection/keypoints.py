"""Recognise the very same stone from any part of it, at any turn and size, and in any light.

SIFT's detector finds the markings that stand out. Each is described by 64 bits: the signs of the
lowest frequencies in the patch round it. The same stone is many alike patches in one arrangement.
"""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from marble_line.vision.findings import Pixels
from marble_line.vision.segmentation.gaps import fill_gaps, marked_gaps

#: Keypoints of different versions must not be compared.
VERSION = 1

AREA = 220**2  # pixels in the copy of a slab that keypoints are found in
PIECE = 0.6  # of that area, for a picture of anything from a third of a slab to all of it
SCENE = 3.5  # likewise, for a photo in which a piece may lie somewhere
STORED, SOUGHT = 160, 700  # keypoints of a slab on record, and of the piece that is looked for
PATCH, PATCH_SPAN = 16, 8.5  # samples along a patch's side, and that side in keypoint diameters
PLAIN = 8  # levels; a picture with no greater range has no markings

ALIKE = 17  # bits in which two views of a patch may differ
SAME_STONE = 7  # keypoints that must agree
KEY_BITS, UNSURE_BITS = 20, 6  # of the lowest frequencies, by which a search finds its candidates

_COSINES = cv2.dct(np.eye(PATCH, dtype=np.float32), flags=cv2.DCT_ROWS).T
_BY_FREQUENCY = np.argsort(np.hypot(*np.indices((PATCH, PATCH))), axis=None, kind="stable")[1:65]
_BIT_COUNTS = (
    np.unpackbits(np.arange(2**16, dtype="<u2").view(np.uint8)).reshape(-1, 16).sum(1, np.uint8)
)

Codes = NDArray[np.uint64]


@dataclass(frozen=True)
class Keypoints:
    """A 64-bit descriptor for each keypoint of a picture, and its pose as keypoints x 4."""

    codes: Codes
    poses: NDArray[np.float16]  # x, y, diameter and angle in radians, a row for each


@dataclass(frozen=True)
class KeypointQuery(Keypoints):
    """The keypoints of what is looked for."""

    unsure: NDArray[np.intp]  # a row for each: the bits of its key that another photo may flip

    @cached_property
    def _by_key(self) -> NDArray[np.int16]:
        """For every key, a keypoint that may have it, or -1."""
        choices = np.arange(2**UNSURE_BITS) >> np.arange(UNSURE_BITS)[:, None] & 1
        keys = _keys(self.codes)[:, None] ^ (1 << self.unsure) @ choices
        table = np.full(2**KEY_BITS, -1, np.int16)
        table[keys.T[::-1]] = np.arange(len(keys))  # the likeliest keys are written last
        return table

    def votes(self, codes: Codes, ends: NDArray) -> NDArray[np.float64]:
        """A quick score for many slabs, whose `codes` follow each other and end at `ends`."""
        own = self._by_key.take(_keys(codes))
        hits = np.flatnonzero(own >= 0)
        closeness = (ALIKE - _bits_apart(codes[hits], self.codes[own[hits]])).clip(0, 9)
        slabs = np.searchsorted(ends, hits, side="right")
        return np.bincount(slabs, closeness**2, len(ends)).astype(np.float64)

    def count_inliers(self, slab: Keypoints) -> int:
        """How many of the slab's keypoints are in the piece; zero unless it is the same stone."""
        apart = _bits_apart(slab.codes[:, None], self.codes)
        theirs, ours = np.nonzero(apart <= ALIKE)
        best = np.argsort(apart[theirs, ours], kind="stable")[:150]
        there, here = slab.poses[theirs[best]].astype(float), self.poses[ours[best]].astype(float)
        # As complex numbers, each pair says how the piece is turned, scaled and moved.
        turns = there[:, 2] / here[:, 2] * np.exp(1j * (there[:, 3] - here[:, 3]))
        to, start = there[:, :2] @ [1, 1j], here[:, :2] @ [1, 1j]
        steps = start - start[:, None]
        misses = np.abs(to - to[:, None] - turns[:, None] * steps)
        agree = misses < 3 + 0.25 * np.abs(turns[:, None] * steps)
        agree &= np.abs(turns / turns[:, None] - 1) < 0.4
        if not agree.size or (group := agree[np.argmax(agree.sum(axis=1))]).sum() < SAME_STONE:
            return 0
        _, inliers = cv2.estimateAffine2D(
            here[group, :2], there[group, :2], ransacReprojThreshold=4
        )
        count = len(np.unique(np.round(to[group][inliers.ravel() > 0] / 3)))
        return count if count >= SAME_STONE else 0


def keypoints_of(face: Pixels) -> Keypoints:
    """Find and describe the keypoints of a slab that is cut from the ground."""
    spectra, poses = _describe(face, AREA, STORED)
    return Keypoints(_codes(spectra), poses.astype("<f2"))


def keypoint_query(picture: Pixels, is_cut_out: bool) -> KeypointQuery:
    """Describe a piece to look for.

    A picture that is not cut out may be all piece, or only hold one.
    """
    spectra, poses = _describe(picture, PIECE * AREA, SOUGHT)
    if not is_cut_out:
        finer, places = _describe(picture, SCENE * AREA, 3 * SOUGHT)
        pixels = picture.size / 3
        places[:, :3] *= _zoom(pixels, PIECE * AREA) / _zoom(pixels, SCENE * AREA)
        spectra, poses = np.vstack([spectra, finer]), np.vstack([poses, places])
    unsure = np.argsort(np.abs(spectra[:, :KEY_BITS]), axis=1)[:, :UNSURE_BITS]
    return KeypointQuery(_codes(spectra), poses.astype("<f2"), unsure)


def _zoom(pixels: float, area: float) -> float:
    return min((area / pixels) ** 0.5, 2.0)


def _keys(codes: Codes) -> NDArray[np.int64]:
    return codes.view("<i8") & (2**KEY_BITS - 1)


def _codes(spectra: NDArray) -> Codes:
    packed = np.packbits(spectra > 0, axis=1, bitorder="little")
    return np.ascontiguousarray(packed).view("<u8").ravel()


def _bits_apart(first: Codes, second: Codes) -> NDArray[np.int16]:
    a, b, c, d = np.moveaxis(_BIT_COUNTS.take((first ^ second)[..., None].view(np.uint16)), -1, 0)
    return (a + b + c + d).astype(np.int16)


def _describe(picture: Pixels, area: float, most: int) -> tuple[NDArray, NDArray]:
    """The low frequencies of each keypoint's patch, and its pose."""
    gaps = marked_gaps(picture)
    grey = cv2.cvtColor(fill_gaps(picture, gaps), cv2.COLOR_RGB2GRAY)
    present = grey.size - (0 if gaps is None else cv2.countNonZero(gaps))
    zoom = _zoom(max(present, grey.size / 4), area)
    size = [max(round(side * zoom), 1) for side in grey.shape[::-1]]
    if min(size) < PATCH or np.ptp(grey) < PLAIN:
        return np.zeros((0, len(_BY_FREQUENCY))), np.zeros((0, 4))
    detail = _detail(
        cv2.resize(grey, size, interpolation=cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC)
    )
    mask = None
    if gaps is not None:
        mask = (cv2.dilate(cv2.resize(gaps, size), np.ones((7, 7), np.uint8)) == 0).view(np.uint8)
    detector = cv2.SIFT.create(contrastThreshold=0.02, edgeThreshold=12)
    found = detector.detect(np.clip(128 + 36 * detail, 0, 255).astype(np.uint8), mask)
    strongest = sorted(found, key=lambda each: -each.response)
    poses = np.array([(*each.pt, each.size, np.radians(each.angle)) for each in strongest[:most]])
    poses = poses.reshape(-1, 4)
    spectra = np.reshape(_COSINES @ _patches(detail, poses) @ _COSINES.T, (-1, PATCH**2))
    return spectra[:, _BY_FREQUENCY], poses


def _detail(grey: NDArray) -> NDArray[np.float32]:
    """The markings, at an even contrast all over, whatever the light was."""
    levels = np.log(grey.astype(np.float32) + 14)
    levels -= cv2.GaussianBlur(levels, (0, 0), 6)
    return np.asarray(levels / (cv2.blur(np.abs(levels), (41, 41)) * 1.25 + 0.003), np.float32)


def _patches(detail: NDArray, poses: NDArray) -> NDArray[np.float32]:
    """Each is sampled from the level of a pyramid whose pixels are about as far apart."""
    patches = np.zeros((len(poses), PATCH, PATCH), np.float32)
    steps = poses[:, 2] * PATCH_SPAN / PATCH
    levels = np.rint(np.log2(steps)).clip(0)
    y, x = np.indices((PATCH, PATCH)) - (PATCH - 1) / 2
    turned = (steps * np.exp(1j * poses[:, 3]))[:, None] * (x + 1j * y).ravel()
    places = turned + poses[:, :2] @ [[1], [1j]]
    for level in range(int(levels.max(initial=-1)) + 1):
        if (chosen := levels == level).any():
            at = (places[chosen] / 2**level).astype(np.complex64)[..., None].view(np.float32)
            sampled = cv2.remap(detail, at, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)  # type: ignore[call-overload]
            patches[chosen] = sampled.reshape(-1, PATCH, PATCH)
        detail = cv2.pyrDown(detail)
    return patches
