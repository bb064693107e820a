"""What `marble-line calibrate` learns about a camera, and the file that holds it."""

import hashlib
import json
from pathlib import Path
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from marble_line.common.errors import UsageError
from marble_line.common.files import write_atomically
from marble_line.common.schema import MAX_FILE_BYTES, Schema, read_yaml, validate
from marble_line.vision.camera.camera_info import CameraInfo
from marble_line.vision.camera.lamp import Patch
from marble_line.vision.camera.lens import Lens, Points

FORMAT = "marble-line calibration"
VERSION = 1

#: Powers of x and y in the polynomial that describes how the light falls off.
POWERS = np.array([(x, y) for x in range(5) for y in range(5 - x) if x + y])

Positive = Annotated[float, Field(gt=0)]
Small = Annotated[float, Field(gt=-0.5, lt=0.5)]
Falloff = Annotated[tuple[float, ...], Field(min_length=len(POWERS), max_length=len(POWERS))]


class GreyPatch(Schema):
    """Where the grey patch is in the frame, and the light from it at the time of calibration."""

    place: Patch
    light: tuple[Positive, Positive, Positive]


class Calibration(Schema):
    """A camera's scale, lens, flat field and colour balance, for frames of one size."""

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
        """The lens's distortion and the camera's tilt."""
        return Lens(self.width, self.height, self.radial, self.tilt)

    @property
    def digest(self) -> str:
        """A short hash of the calibration, by which models and records name it."""
        return hashlib.sha256(self._to_bytes()).hexdigest()[:16]

    def gain(self, places: Points) -> NDArray[np.float64]:
        """What to multiply the light by at these pixels of the frame, for each channel."""
        falloff = falloff_terms(self.lens, places) @ np.transpose(self.falloff)
        return np.exp(-falloff.clip(-1.5, 1.5)) * self.colour_gain

    def save(self, path: Path) -> None:
        """Write the calibration to a file."""
        write_atomically(path, self._to_bytes())

    @classmethod
    def load(cls, path: Path | str) -> "Calibration":
        """Read a file from `marble-line calibrate`."""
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
    """The terms of the polynomial that describes the lamp's falloff, at these pixels."""
    ladder = np.polynomial.polynomial.polyvander((places - lens.centre) / lens.radius, POWERS.max())
    return ladder[..., 0, POWERS[:, 0]] * ladder[..., 1, POWERS[:, 1]]
