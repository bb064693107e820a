"""Saves the slabs in a bag as a folder of photos that `train` can read."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import chain, count
from pathlib import Path

from marble_line.bags.slabs import RecordedSlab
from marble_line.common.errors import UsageError
from marble_line.common.images import write_image


@dataclass
class Exported:
    """What an export wrote: the number of slabs of each grade, and how they were photographed."""

    grades: Counter[str] = field(default_factory=Counter)  # "" counts the slabs without one
    metres_per_pixel: float = 0.0  # of the last slab
    calibration: str = ""


def export(slabs: Iterable[RecordedSlab], folder: Path) -> Exported:
    """Write each slab's picture as a PNG, in a subfolder for its grade.

    Slabs without a grade are put beside the subfolders, where `train` ignores them.
    """
    if folder.exists() and not (folder.is_dir() and not any(folder.iterdir())):
        raise UsageError(f"{folder}: exists, and is not empty; name a new folder")
    done = Exported()
    for slab in slabs:
        image, grade = slab.image, slab.grade.grade if slab.grade else ""
        stem = _file_name(image.slab_id) or "slab"
        names = chain([f"{stem}.png"], (f"{stem}-{number}.png" for number in count(2)))
        paths = (folder / _file_name(grade) / name for name in names)
        write_image(next(path for path in paths if not path.exists()), image.image)
        done.grades[grade] += 1
        done.metres_per_pixel, done.calibration = image.metres_per_pixel, image.calibration
    return done


def _file_name(text: str) -> str:
    """What no file name may hold is written as in a URL, so that two grades never merge."""
    return re.sub(r'^\.|[\x00-\x1f<>:"/\\|?*]', lambda found: f"%{ord(found[0]):02X}", text)
