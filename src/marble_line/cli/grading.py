"""The `grade` and `features` commands."""

from pathlib import Path
from typing import Annotated

import typer

from marble_line.cli.output import JsonFlag, out, print_error, print_json
from marble_line.cli.photo_options import (
    DEFAULT_RECIPE,
    Bits,
    CalibrationFile,
    Images,
    RawSize,
    RecipeName,
    Resolution,
    Weights,
    calibration_digest,
    photos_in,
    read_options,
)

commands = typer.Typer()


@commands.command()
def grade(
    model_file: Annotated[Path, typer.Argument(metavar="MODEL", help="A file from `train`.")],
    images: Images,
    explain: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Draw a heat map and the nearest taught slabs here."),
    ] = None,
    mm_per_pixel: Resolution = 0.0,
    calibration: CalibrationFile = None,
    raw_size: RawSize = None,
    bits: Bits = None,
    as_json: JsonFlag = False,
) -> None:
    """Grade photos of slabs."""
    from marble_line.common.errors import ImageError
    from marble_line.common.images import read_image, reporting_memory_errors
    from marble_line.grading.model import Grade, Model

    model = Model.load(model_file)
    digest, resolution = calibration_digest(calibration), mm_per_pixel / 1000
    failed, drawn = False, set[str]()
    for path in photos_in(images):
        try:
            with reporting_memory_errors(path):
                rgb = read_image(path, read_options(raw_size, bits))
                result = model.grade(rgb, metres_per_pixel=resolution, calibration=digest)
        except ImageError as error:
            print_error(error)
            failed, result = True, Grade("bad_image", reason=str(error))
        if as_json:
            print_json({"file": str(path)} | vars(result))
        else:
            verdict = f"{result.grade} ({result.confidence:.0%})" if result.grade else result.status
            out.print(": ".join(filter(None, [str(path), verdict, result.reason])), soft_wrap=True)
        if explain and result.scores:
            from marble_line.grading.evaluation.explanation import draw_explanation

            picture = explain / f"{_unused(path.stem, drawn)}.explained.png"
            draw_explanation(picture, model, rgb, result, resolution)
    raise typer.Exit(int(failed))


@commands.command()
def features(
    images: Images,
    recipe: RecipeName = DEFAULT_RECIPE,
    colour_space: Annotated[
        str | None, typer.Option(metavar="SPACE", help="A colour space in place of the recipe's.")
    ] = None,
    weights: Weights = None,
    raw_size: RawSize = None,
    bits: Bits = None,
    as_json: JsonFlag = False,
) -> None:
    """Print what a recipe measures on each slab."""
    from marble_line.common.errors import ImageError
    from marble_line.common.images import read_image, reporting_memory_errors
    from marble_line.grading.preprocessing import BadImage, bare_stone
    from marble_line.grading.recipe import Recipe

    chosen = Recipe.load(recipe).changed(colour_space=colour_space, weights=weights)
    failed = False
    for path in photos_in(images):
        try:
            with reporting_memory_errors(path):
                values = chosen.features(bare_stone(read_image(path, read_options(raw_size, bits))))
        except (ImageError, BadImage) as error:
            print_error(error if isinstance(error, ImageError) else f"{path}: {error}")
            failed = True
            continue
        if as_json:
            print_json({"file": str(path), "features": values})
        else:
            lines = [f"  {name}  {value:.6g}" for name, value in values.items()]
            out.print("\n".join([str(path), *lines]), soft_wrap=True)
    raise typer.Exit(int(failed))


def _unused(stem: str, used: set[str]) -> str:
    """Photos in different folders often share a name."""
    name = stem if stem not in used else f"{stem}-{len(used) + 1}"
    used.add(name)
    return name
