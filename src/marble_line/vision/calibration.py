"""What `marble-line calibrate` learns about a camera, and the file that holds it."""

import hashlib
import json
from pathlib import Path
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from marble_line.errors import UsageError
from marble_line.files import write_whole
from marble_line.schema import MAX_FILE_BYTES, Schema, read_yaml, validate
from marble_line.vision.camera_info import CameraInfo
from marble_line.vision.lamp import Patch
from marble_line.vision.lens import Lens, Points

FORMAT = "marble-line calibration"
VERSION = 1

#: Powers of x and y in the polynomial that describes how the light falls off.
POWERS = np.array([(x, y) for x in range(5) for y in range(5 - x) if x + y])

Positive = Annotated[float, Field(gt=0)]
Small = Annotated[float, Field(gt=-0.5, lt=0.5)]
Falloff = Annotated[tuple[float, ...], Field(min_length=len(POWERS), max_length=len(POWERS))]


class GreyPatch(Schema):
    place: Patch
    light: tuple[Positive, Positive, Positive]


class Calibration(Schema):
    width: int = Field(gt=0)  # of the frame, in pixels
    height: int = Field(gt=0)
    metres_per_pixel: Positive  # on the belt, under the frame's centre
    scale_error: float = Field(ge=0)  # relative, at 95%
    radial: tuple[Small, Small]
    tilt: tuple[Small, Small]
    falloff: tuple[Falloff, Falloff, Falloff]  # log light in each channel, against the centre's
    colour_gain: tuple[Positive, Positive, Positive]
    grey_patch: GreyPatch | None

    @property
    def lens(self) -> Lens:
        return Lens(self.width, self.height, self.radial, self.tilt)

    @property
    def digest(self) -> str:
        return hashlib.sha256(self._to_bytes()).hexdigest()[:16]

    def gain(self, places: Points) -> NDArray[np.float64]:
        """What to multiply the light by at these pixels of the frame, for each channel."""
        falloff = falloff_terms(self.lens, places) @ np.transpose(self.falloff)
        return np.exp(-falloff.clip(-1.5, 1.5)) * self.colour_gain

    def save(self, path: Path) -> None:
        write_whole(path, self._to_bytes())

    @classmethod
    def load(cls, path: Path | str) -> "Calibration":
        try:
            with Path(path).open("rb") as file:
                content = json.loads(file.read(MAX_FILE_BYTES))
        except OSError as error:
            raise UsageError(f"{path}: {error.strerror}") from error
        except (ValueError, RecursionError):
            content = None
        if not isinstance(content, dict) or content.pop("format", None) != FORMAT:
            raise UsageError(f"{path}: not a whole calibration file from `marble-line calibrate`")
        if (version := content.pop("version", None)) != VERSION:
            raise UsageError(
                f"{path}: a calibration of version {version!r}, but this marble-line reads version "
                f"{VERSION}; upgrade it, or calibrate again"
            )
        return validate(cls, content, path)

    def _to_bytes(self) -> bytes:
        content = {"format": FORMAT, "version": VERSION, **self.model_dump()}
        return json.dumps(content, indent=1).encode() + b"\n"


def load_calibration(path: Path | str) -> Calibration | CameraInfo:
    """A file from `marble-line calibrate`, or ROS's `camera_info.yaml`, which has only a lens."""
    if Path(path).suffix.lower() in (".yaml", ".yml"):
        content = read_yaml(Path(path))
        if not (isinstance(content, dict) and content.get("format") == FORMAT):
            return CameraInfo.from_yaml(content, path)
    return Calibration.load(path)


def falloff_terms(lens: Lens, places: Points) -> NDArray[np.float64]:
    ladder = np.polynomial.polynomial.polyvander((places - lens.centre) / lens.radius, POWERS.max())
    return ladder[..., 0, POWERS[:, 0]] * ladder[..., 1, POWERS[:, 1]]
