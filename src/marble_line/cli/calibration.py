"""The `calibrate` command."""

from pathlib import Path
from typing import Annotated

import typer

from marble_line.cli.output import out
from marble_line.cli.photo_options import Bits, RawSize, photos_in, read_options
from marble_line.common.errors import UsageError

commands = typer.Typer()


@commands.command()
def calibrate(
    boards: Annotated[
        list[Path], typer.Argument(help="Frames of a checkerboard flat on the belt, or a folder.")
    ],
    square_mm: Annotated[float, typer.Option(metavar="MM", help="The side of one square.")],
    white: Annotated[Path, typer.Option(metavar="FRAME", help="A frame of a plain white slab.")],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="The calibration file to write.")
    ],
    board_thickness_mm: Annotated[
        float, typer.Option(metavar="MM", help="The board's height off the belt.")
    ] = 0,
    camera_height_mm: Annotated[
        float, typer.Option(metavar="MM", help="From the belt to the lens.")
    ] = 1000,
    reference: Annotated[
        Path | None, typer.Option(metavar="FRAME", help="A frame of a plain tile of known colour.")
    ] = None,
    reference_lab: Annotated[
        tuple[float, float, float] | None,
        typer.Option(metavar="L A B", help="That tile's CIELAB, under D65."),
    ] = None,
    grey_patch: Annotated[
        tuple[float, float, float, float] | None,
        typer.Option(metavar="LEFT TOP RIGHT BOTTOM", help="As camera.grey_patch in the settings."),
    ] = None,
    raw_size: RawSize = None,
    bits: Bits = None,
) -> None:
    """Measure the camera's lens, scale, flat field and colour."""
    from marble_line.common.images import read_image
    from marble_line.common.schema import validate
    from marble_line.line.settings import ImagingSettings
    from marble_line.vision.acquisition import calibrator

    if (reference is None) != (reference_lab is None):
        raise UsageError("give both --reference and --reference-lab, or neither")
    given = {"height": camera_height_mm / 1000, "grey_patch": grey_patch or ()}
    camera = validate(ImagingSettings, given, "camera")
    board = calibrator.Board(square_mm / 1000, board_thickness_mm / 1000, camera.height)

    def photo(path: Path) -> calibrator.Photo:
        return calibrator.Photo(str(path), read_image(path, read_options(raw_size, bits)))

    frames = [photo(path) for path in photos_in(boards)]
    calibration = calibrator.calibrate(frames, board, photo(white), grey_patch)
    if reference and reference_lab:
        calibration = calibrator.with_colour(calibration, photo(reference), reference_lab)
    calibration.save(output)
    scale = calibration.metres_per_pixel * 1000
    out.print(
        f"{output}: calibration {calibration.digest}\n"
        f"  scale   {scale:.5f} mm a pixel on the belt, within {calibration.scale_error:.3%}\n"
        f"  field   {calibration.width * scale:.0f} x {calibration.height * scale:.0f} mm\n"
        f"  colour  {'set by the reference' if reference else 'as the camera gives it'}\n"
        f"  lamp    {'followed by the grey patch' if grey_patch else 'not followed'}",
        soft_wrap=True,
    )
