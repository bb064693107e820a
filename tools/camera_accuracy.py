"""Measure size, chips and shade through a simulated camera that needs its calibration."""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

sys.path.append(str(Path(__file__).parents[1] / "test"))
from support.camera_scenes import HARSH, calibrated, frame_of

from marble_line.sim.rendering.optics import GREY_PATCH, Notch, SlabInView
from marble_line.sim.rendering.stone import synthetic_slab
from marble_line.vision.acquisition.frame_processor import FrameProcessor
from marble_line.vision.inspection.shade import delta_e, ground_colour

SCALE = 0.0003
FORMATS = [(0.3, 0.3), (0.4, 0.3), (0.6, 0.3), (0.6, 0.4)]
AGED = replace(HARSH, lamp_gain=0.8, yellowing=0.2)


def chipped_slab(seed: int) -> SlabInView:
    rng = np.random.default_rng(seed)
    length, width = FORMATS[seed % 4] + rng.uniform(-0.002, 0.002, 2)
    place = rng.permutation([rng.uniform(-0.4, 0.4), rng.choice([-0.5, 0.5])]) * (length, width)
    x, y, skew = rng.uniform(-1, 1, 3) * (0.05, 0.02, 0.05)
    face, thickness = synthetic_slab("low", (400, 600), seed), rng.uniform(0.01, 0.03)
    return SlabInView(face, length, width, thickness, x, y, skew, (Notch(*place, 0.0015),))


def main() -> None:
    camera = FrameProcessor(calibrated(HARSH, SCALE), GREY_PATCH)
    rows = []
    for slab in map(chipped_slab, range(24)):
        new, aged = (
            camera.process(frame_of(slab, optics=optics, scale=SCALE), SCALE, slab.thickness)
            for optics in (HARSH, AGED)
        )
        error = max(abs(new.size.length - slab.length), abs(new.size.width - slab.width))
        shade = delta_e(ground_colour(new.pixels), ground_colour(aged.pixels))
        rows.append((error, new.size.squareness, new.size.uncertainty, shade, len(new.chips) == 1))
    error, squareness, uncertainty, shade, _ = np.max(rows, axis=0)
    print(f"worst size error {error * 1000:.2f} mm, squareness {squareness * 1000:.2f} mm")
    print(f"largest uncertainty {uncertainty * 1000:.2f} mm")
    print(f"the chip, and no other, found in {sum(row[-1] for row in rows)} of {len(rows)}")
    print(f"worst change of shade {shade:.2f}")


if __name__ == "__main__":
    main()
