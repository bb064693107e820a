"""The `inspect` command."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from marble_line.cli.output import JsonFlag, out, print_error, print_json
from marble_line.cli.photo_options import (
    Bits,
    Images,
    RawSize,
    Resolution,
    lens_in,
    photos_in,
    read_options,
)
from marble_line.common.errors import UsageError

if TYPE_CHECKING:
    from marble_line.vision.inspection.inspector import PhotoFindings

commands = typer.Typer()

_IN_WORDS = {
    "whole": "a whole slab",
    "partial": "a slab that is broken or partly out of the frame",
    "fills_frame": "all stone",
}


@commands.command()
def inspect(
    images: Images,
    masks: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write `<stem>.png` here, white on cracks.")
    ] = None,
    pictures: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Draw the findings in `<stem>.found.png`.")
    ] = None,
    mm_per_pixel: Resolution = 0.0,
    calibration: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Take the lens from this calibration or `camera_info.yaml`."
        ),
    ] = None,
    raw_size: RawSize = None,
    bits: Bits = None,
    as_json: JsonFlag = False,
) -> None:
    """Report each slab's outline, shade and cracks; given a scale, also its size and chips."""
    import numpy as np

    from marble_line.common.errors import ImageError
    from marble_line.common.images import read_image, reporting_memory_errors, write_image
    from marble_line.vision.camera.lens import size_mismatch
    from marble_line.vision.drawing.annotate import annotate
    from marble_line.vision.inspection.inspector import inspect_photo

    photos, lens, failed = photos_in(images), lens_in(calibration), False
    _check_outputs(photos, masks, ".png")
    _check_outputs(photos, pictures, ".found.png")
    for path in photos:
        try:
            rgb = read_image(path, read_options(raw_size, bits))
            if lens and (problem := size_mismatch(lens, rgb)):
                raise ImageError(f"{path}: {problem}")
            with reporting_memory_errors(path):
                found = inspect_photo(rgb, mm_per_pixel / 1000, lens)
        except ImageError as error:
            print_error(error)
            failed = True
            continue
        if masks:
            mask = found.face.crack_mask if found.face else np.zeros(rgb.shape[:2], bool)
            write_image(masks / f"{path.stem}.png", mask.astype("uint8") * 255)
        if pictures:
            picture = annotate(rgb, _summary(found), found.cracks, found.chips or (), found.outline)
            write_image(pictures / f"{path.stem}.found.png", picture)
        if as_json:
            print_json({"file": str(path)} | _as_json(found))
        else:
            out.print(f"{path}: {_summary(found)}", soft_wrap=True)
    raise typer.Exit(int(failed))


def _check_outputs(photos: list[Path], folder: Path | None, ending: str) -> None:
    if folder is None:
        return
    sources = {path.resolve(): path.stem for path in photos}
    for stem, count in Counter(sources.values()).items():
        output = folder / f"{stem}{ending}"
        if count > 1:
            raise UsageError(f"{count} photos would write {output}; inspect them in separate runs")
        if output.resolve() in sources:
            raise UsageError(f"{output} is one of the photos; choose another folder")


def _as_json(found: "PhotoFindings") -> dict[str, Any]:
    return {
        "found": found.found,
        "reason": found.reason,
        "lab": found.face.lab if found.face else None,
        "cracks": [vars(crack) | {"length": crack.length or None} for crack in found.cracks],
        "size": vars(found.size) if found.size else None,
        "chips": None if found.chips is None else [vars(chip) for chip in found.chips],
        "outline": found.outline,
    }


def _summary(found: "PhotoFindings") -> str:
    if found.face is None:
        return f"not inspected: {found.reason}"
    parts = [_IN_WORDS[found.found], "L {:.1f} a {:.1f} b {:.1f}".format(*found.face.lab)]
    if size := found.size:
        parts.append(
            f"{size.length * 1000:.1f} x {size.width * 1000:.1f} mm "
            f"(within {size.uncertainty * 1000:.1f}), {size.squareness * 1000:.1f} mm out of square"
        )
    for crack in found.cracks:
        length = (
            f"{crack.length * 1000:.0f} mm" if crack.length else f"{crack.length_pixels:.0f} px"
        )
        parts.append(f"crack of {length} at ({crack.x:.0f}, {crack.y:.0f})")
    for chip in found.chips or ():
        kind = "broken corner" if chip.corner else "chip"
        parts.append(f"{kind} of {chip.length * 1000:.0f} mm at ({chip.x:.0f}, {chip.y:.0f})")
    return "; ".join(parts if found.cracks else [*parts, "no cracks"])
