"""Simulated frames with known answers, and second photos of real tiles."""

import cv2
import numpy as np

from marble_line.sim.rendering.optics import GREY_PATCH, Optics, SlabInView, render
from marble_line.sim.rendering.stone import synthetic_slab
from marble_line.vision.acquisition import calibrator

#: A lens and a lamp that need calibrating.
HARSH = Optics(distortion=-0.08, uneven_light=0.3, noise=2.0, yellowing=0.08)
REFERENCE_RGB, REFERENCE_LAB = (200, 200, 200), (80.6, 0.0, 0.0)
SQUARE, BOARD_THICKNESS = 0.025, 0.005

CREAM = synthetic_slab("commercial", (400, 600), 1)


def plain(colour):
    return np.full((1, 1, 3), colour, np.uint8)


def frame_of(*slabs, optics=None, scale=0.001, seed=0):
    return render(optics or Optics(), slabs, scale, np.random.default_rng(seed))


def checkerboard(**place):
    squares = np.pad(np.indices((13, 18)).sum(axis=0) % 2, 1, constant_values=1)
    face = np.kron(squares * 190 + 30, np.ones((100, 100))).astype(np.uint8)
    return SlabInView(np.dstack([face] * 3), 20 * SQUARE, 15 * SQUARE, BOARD_THICKNESS, **place)


def calibration_frames(optics, scale):
    slabs = {
        "board-1": checkerboard(x=-0.17, y=-0.08, skew=0.04),
        "board-2": checkerboard(x=0.17, y=0.08, skew=-0.06),
        "white": SlabInView(plain((235, 235, 235)), 0.76, 0.48),
        "reference": SlabInView(plain(REFERENCE_RGB), 0.3, 0.3),
    }
    return {name: frame_of(slab, optics=optics, scale=scale) for name, slab in slabs.items()}


def calibrated(optics, scale):
    frames = calibration_frames(optics, scale)
    *boards, white, reference = (calibrator.Photo(*named) for named in frames.items())
    board = calibrator.Board(SQUARE, BOARD_THICKNESS)
    calibration = calibrator.calibrate(boards, board, white, GREY_PATCH)
    return calibrator.with_colour(calibration, reference, REFERENCE_LAB)


def photographed_again(rgb, rng):
    """Turned by quarters and up to 4 degrees, cropped by up to 6% a side, and lit differently."""
    height, width, _ = rgb.shape
    turn = cv2.getRotationMatrix2D((width / 2, height / 2), rng.uniform(-4, 4), 1)
    turned = cv2.warpAffine(rgb, turn, (width, height), borderMode=cv2.BORDER_REFLECT)
    top, bottom, left, right = (rng.uniform(0, 0.06, 4) * (height, height, width, width)).astype(
        int
    )
    cropped = np.rot90(turned[top : height - bottom, left : width - right], rng.integers(4))
    slope = 1 + rng.uniform(-0.06, 0.06) * np.linspace(-1, 1, cropped.shape[1])[:, None]
    light = (rng.uniform(0.8, 1.12) * rng.uniform(0.96, 1.04, 3) * slope).astype(np.float32)
    return cv2.convertScaleAbs((cropped / np.float32(255)) ** rng.uniform(0.9, 1.1) * light * 255)
