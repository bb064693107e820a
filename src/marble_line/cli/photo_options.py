"""Options that the commands which read photos share."""

import math
import re
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NamedTuple

import typer

from marble_line.cli.output import print_note
from marble_line.common.errors import UsageError

if TYPE_CHECKING:
    from marble_line.common.images import ReadOptions
    from marble_line.vision.camera.lens import LensModel


class PixelSize(NamedTuple):
    """The size of a headerless RAW photo."""

    width: int
    height: int


def _pixel_size(text: str) -> PixelSize:
    match = re.fullmatch(r"([1-9]\d{0,5})[xX]([1-9]\d{0,5})", text.strip())
    if not match:
        raise UsageError(f"--raw-size must be WIDTHxHEIGHT in pixels, as in 640x480, not '{text}'")
    return PixelSize(int(match[1]), int(match[2]))


def _finite(value: float) -> float:
    if not math.isfinite(value):
        raise typer.BadParameter("must be a number")
    return value


Images = Annotated[list[Path], typer.Argument(metavar="IMAGE", help="Photos, or folders of them.")]
RawSize = Annotated[
    PixelSize | None,
    typer.Option(
        parser=_pixel_size, metavar="WIDTHxHEIGHT", help="Size of headerless RGB .raw photos."
    ),
]
Bits = Annotated[
    int | None,
    typer.Option(
        min=8, max=16, metavar="N", help="Bits that the camera fills, if 16-bit files do not say."
    ),
]
Resolution = Annotated[
    float,
    typer.Option(
        min=0,
        callback=_finite,
        metavar="MM",
        help="Resolution of the photos.",
        show_default="unknown",
    ),
]
CalibrationFile = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="The camera calibration that the photos were taken under."),
]
RecipeName = Annotated[
    str, typer.Option(metavar="NAME", help="A shipped recipe, or your YAML file.")
]
Weights = Annotated[
    str | None,
    typer.Option(
        metavar="FILE", help="ResNet for `deep`: a .safetensors file or Hugging Face name."
    ),
]

DEFAULT_RECIPE = "deep"


def photos_in(paths: Iterable[Path]) -> list[Path]:
    """List the photos that these files and folders stand for."""
    from marble_line.common.images import find_images, note_on_other_formats

    photos = []
    for path in paths:
        if path.is_dir() and (note := note_on_other_formats(path)):
            print_note(f"note: {note}")
        if not (found := find_images(path) if path.is_dir() else [path]):
            raise UsageError(f"{path}: no photos in this folder")
        photos += found
    return photos


def read_options(raw_size: PixelSize | None, bits: int | None) -> "ReadOptions":
    """What `--raw-size` and `--bits` say about the photos."""
    from marble_line.common.images import ReadOptions

    return ReadOptions(raw_size, bits or 0)


def lens_in(path: Path | None) -> "LensModel | None":
    """Load the lens from a calibration file, if one is given."""
    if path is None:
        return None
    from marble_line.vision.camera.calibration import load_calibration

    return load_calibration(path).lens


def calibration_digest(path: Path | None) -> str:
    """The digest by which models name a calibration file, or "" if none is given."""
    if path is None:
        return ""
    from marble_line.vision.camera.calibration import load_calibration

    return load_calibration(path).digest
