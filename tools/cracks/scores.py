"""How well a crack model does on photos, under each choice of limits."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from pathlib import Path

import cv2
import numpy as np
from photos import Photo

from marble_line.vision.findings import Pixels
from marble_line.vision.inspection.cracks import CrackCandidate, CrackLimits, find_candidates

#: The side of a crack-free square, in pixels. Every MCS patch has a crack, which limits theirs.
WINDOW = {"mcs": 128, "mcs2": 256}
CLEARANCE = 8  # pixels between such a square and a crack's mask
MOST_ALARMS = 0.05
CHOICES = [CrackLimits(*each) for each in product(range(150, 301, 10), range(200, 701, 100))]

#: Counts that add up across folds, by source and kind.
Tally = Counter[tuple[str, str]]


def tally(photos: Iterable[Photo], model: Path) -> dict[CrackLimits, Tally]:
    tallies: dict[CrackLimits, Tally] = {limits: Counter() for limits in CHOICES}
    for photo in photos:
        streaks = find_candidates(photo.rgb, model) if photo.cracks.any() else None
        sound = [find_candidates(area, model) for area in _sound_areas(photo)]
        for limits, counts in tallies.items():
            found = Counter(sound=len(sound), alarms=sum(any(map(limits.passes, s)) for s in sound))
            if streaks is not None:
                found.update(_overlap(photo, filter(limits.passes, streaks)))
            counts.update({(photo.source, kind): count for kind, count in found.items()})
    return tallies


def pooled(folds: Sequence[dict[CrackLimits, Tally]], limits: CrackLimits) -> Tally:
    return sum((fold[limits] for fold in folds), Counter())


def best_limits(folds: Sequence[dict[CrackLimits, Tally]]) -> CrackLimits:
    """Those with the most overlap on both crack sets, if they raise few enough false cracks."""

    def merit(limits: CrackLimits) -> tuple[bool, float]:
        counts = pooled(folds, limits)
        quiet = all(counts[s, "alarms"] <= MOST_ALARMS * counts[s, "sound"] for s in WINDOW)
        return quiet, sum(counts[s, "both"] / counts[s, "either"] for s in WINDOW)

    return max(CHOICES, key=merit)


def describe(counts: Tally) -> Iterator[str]:
    for source in dict.fromkeys(source for source, _ in counts):
        alarms, sound = counts[source, "alarms"], counts[source, "sound"]
        line = f"{source}: {alarms} of {sound} sound areas raise a crack ({alarms / sound:.1%})"
        if cracked := counts[source, "cracked"]:
            overlap = counts[source, "both"] / counts[source, "either"]
            line += f"; pooled IoU {overlap:.3f}; found in {counts[source, 'noticed']} of {cracked}"
            line += f"; {counts[source, 'astray']} cracks are off every mask"
        yield line


def _overlap(photo: Photo, streaks: Iterable[CrackCandidate]) -> dict[str, int]:
    found, astray = np.zeros(photo.cracks.shape, bool), 0
    for streak in streaks:
        streak.draw(mask := np.zeros(found.shape, np.uint8))
        astray += not mask[photo.cracks].any()
        found |= mask.view(bool)
    both, either = np.count_nonzero(found & photo.cracks), np.count_nonzero(found | photo.cracks)
    return {"both": both, "either": either, "noticed": both > 0, "cracked": 1, "astray": astray}


def _sound_areas(photo: Photo) -> Iterator[Pixels]:
    """A whole sound tile, or else the squares of a half-overlapping grid that miss every crack."""
    if photo.source not in WINDOW:
        yield photo.rgb
        return
    side = WINDOW[photo.source]
    near = cv2.dilate(photo.cracks.view(np.uint8), np.ones((2 * CLEARANCE + 1,) * 2, np.uint8))
    for top, left in product(*(range(0, size - side + 1, side // 2) for size in near.shape)):
        square = np.s_[top : top + side, left : left + side]
        if not near[square].any():
            yield photo.rgb[square]
