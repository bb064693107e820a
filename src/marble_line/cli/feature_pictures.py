"""Commands that show what the papers' features see in a photo."""

from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from marble_line.cli.output import print_note, progress
from marble_line.cli.photo_options import Bits, RawSize, read_options
from marble_line.common.errors import UsageError

if TYPE_CHECKING:
    import numpy as np

    from marble_line.common.images import ReadOptions

commands = typer.Typer()

Photo = Annotated[Path, typer.Argument(help="A photo of one slab.", metavar="IMAGE")]
Picture = Annotated[
    Path, typer.Option("--output", "-o", metavar="FILE", help="The picture to write.")
]


@commands.command()
def veins(photo: Photo, output: Picture, raw_size: RawSize = None, bits: Bits = None) -> None:
    """Tint a slab's dark veins red, its light veins blue and its spots yellow."""
    from marble_line.common.images import write_image
    from marble_line.vision.drawing.veins import vein_overlay

    write_image(output, vein_overlay(_slab(photo, output, read_options(raw_size, bits))))
    print_note(f"Wrote {output}")


@commands.command()
def synthesize(
    photo: Photo,
    output: Picture,
    steps: Annotated[
        int, typer.Option(min=1, metavar="N", help="More steps match more closely.")
    ] = 40,
    raw_size: RawSize = None,
    bits: Bits = None,
) -> None:
    """Show a slab beside a texture grown from its wavelet statistics alone."""
    slab = _slab(photo, output, read_options(raw_size, bits))
    if find_spec("plenoptic") is None:
        raise UsageError("synthesis needs plenoptic; install marble-line's 'synthesis' extra")
    import numpy as np

    from marble_line.common.images import write_image
    from marble_line.vision.drawing import synthesis

    pair = synthesis.synthesize(slab, steps, lambda each: progress(each, "Synthesizing", steps))
    write_image(output, np.hstack(pair))
    print_note(f"Wrote {output}")


def _slab(photo: Path, output: Path, options: "ReadOptions") -> "np.ndarray":
    """The slab in `photo`, once it is clear that `output` can take the result."""
    from marble_line.common.images import read_image, writable_format
    from marble_line.vision.segmentation.finder import cut_out

    writable_format(output.suffix)
    if output.resolve() == photo.resolve():
        raise UsageError(f"{output}: that would overwrite the photo; choose another name")
    return cut_out(read_image(photo, options))
