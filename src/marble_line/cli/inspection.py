"""`inspect`."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from marble_line.cli.output import JsonFlag, complain, out, print_json
from marble_line.cli.photo_options import Images, RawSize, Resolution, photos_in
from marble_line.errors import UsageError

if TYPE_CHECKING:
    from marble_line.vision.inspection import PhotoFindings

commands = typer.Typer()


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
    raw_size: RawSize = None,
    as_json: JsonFlag = False,
) -> None:
    """Report each slab's shade and cracks; given a scale, also its size and chips."""
    from marble_line.images import ImageError, read_image, write_image
    from marble_line.vision.annotate import annotate
    from marble_line.vision.inspection import inspect_photo

    photos, failed = photos_in(images), False
    _check_outputs(photos, masks, ".png")
    _check_outputs(photos, pictures, ".found.png")
    for path in photos:
        try:
            rgb = read_image(path, raw_size)
        except ImageError as error:
            complain(error)
            failed = True
            continue
        found = inspect_photo(rgb, mm_per_pixel / 1000)
        if masks:
            write_image(masks / f"{path.stem}.png", found.face.crack_mask.astype("uint8") * 255)
        if pictures:
            picture = annotate(rgb, _summary(found), found.face.cracks, found.chips)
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
        "lab": found.face.lab,
        "cracks": [vars(crack) | {"length": crack.length or None} for crack in found.face.cracks],
        "size": vars(found.size) if found.size else None,
        "chips": [vars(chip) for chip in found.chips] if found.size else None,
    }


def _summary(found: "PhotoFindings") -> str:
    parts = ["L {:.1f} a {:.1f} b {:.1f}".format(*found.face.lab)]
    if size := found.size:
        parts.append(
            f"{size.length * 1000:.1f} x {size.width * 1000:.1f} mm "
            f"(within {size.uncertainty * 1000:.1f}), {size.squareness * 1000:.1f} mm out of square"
        )
    for crack in found.face.cracks:
        length = (
            f"{crack.length * 1000:.0f} mm" if crack.length else f"{crack.length_pixels:.0f} px"
        )
        parts.append(f"crack of {length} at ({crack.x:.0f}, {crack.y:.0f})")
    for chip in found.chips:
        kind = "broken corner" if chip.corner else "chip"
        parts.append(f"{kind} of {chip.length * 1000:.0f} mm at ({chip.x:.0f}, {chip.y:.0f})")
    return "; ".join(parts if found.face.cracks else [*parts, "no cracks"])
