from dataclasses import replace

import numpy as np
import pytest
from support.camera_scenes import CREAM, frame_of, plain

from marble_line.sim.rendering.optics import Optics, SlabInView

PERFECT = Optics(distortion=0, noise=0, uneven_light=0, grey_patch=False)


def stone_box(frame):
    y, x = np.nonzero(frame[..., 0] > 140)
    return x.min(), y.min(), x.max() + 1, y.max() + 1


def test_a_perfect_camera_returns_the_face_itself():
    assert np.array_equal(
        frame_of(SlabInView(CREAM, 0.6, 0.4, 0), optics=PERFECT)[100:500, 150:750], CREAM
    )


def test_left_of_travel_is_up_and_a_thick_slab_looks_larger():
    frame = frame_of(SlabInView(plain(200), 0.18, 0.09, 0.1, x=0.09, y=0.09), optics=PERFECT)
    assert stone_box(frame) == (450, 150, 650, 250)


def test_skew_is_anticlockwise():
    stone = frame_of(SlabInView(plain(200), 0.6, 0.02, skew=0.3), optics=PERFECT)[..., 0] > 140
    assert np.flatnonzero(stone[:, 700]).max() < 300 < np.flatnonzero(stone[:, 200]).min()


def test_barrel_distortion_pulls_the_ends_in():
    frame = frame_of(SlabInView(plain(200), 0.8, 0.02, 0), optics=replace(PERFECT, distortion=-0.1))
    assert stone_box(frame)[2] == pytest.approx(450 + 400 * (1 - 0.1 * 0.4**2), abs=1)


def test_the_lamp_scales_light_not_levels():
    frame = frame_of(SlabInView(plain(255), 0.3, 0.3), optics=replace(PERFECT, lamp_gain=0.5))
    assert frame[300, 450].tolist() == [188] * 3


def test_a_slab_out_of_view_leaves_the_belt_bare():
    away = [SlabInView(CREAM, 0.3, 0.3, x=x) for x in (-2, -0.61, 0.61, 2)]
    assert np.array_equal(frame_of(*away), frame_of())
