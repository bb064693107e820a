from contextlib import suppress

import cv2
import numpy as np
import pytest
from support.camera_scenes import CREAM, frame_of, plain
from support.rig_photos import GROUNDS, broken_off, ground, overlap, photograph

from marble_line.common.images import find_images, read_image
from marble_line.grading.preprocessing import BadImage, prepare
from marble_line.sim.rendering.optics import Optics, SlabInView
from marble_line.sim.rendering.stone import synthetic_slab
from marble_line.vision.inspection.inspector import inspect_photo
from marble_line.vision.inspection.shade import ground_colour
from marble_line.vision.segmentation.finder import cut_out, find_slab
from marble_line.vision.segmentation.network import thumbnail
from marble_line.vision.segmentation.silhouette import NoSlab


def dark_stone(level, seed=3):
    """Ground at `level`, with light veins."""
    marks = synthetic_slab("low", (400, 600), seed).astype(float)
    marks = np.median(marks, axis=(0, 1)) - marks
    return np.clip(level + marks / 4 + 5 * np.maximum(marks - 14, 0), 0, 255).astype(np.uint8)


def resemblance(cut, face):
    small = [cv2.resize(rgb, (150, 100), interpolation=cv2.INTER_AREA) for rgb in (cut, face)]
    return np.corrcoef(small[0][..., 1].ravel(), small[1][..., 1].ravel())[0, 1]


@pytest.mark.parametrize("degrees", [0, 2, -7, 30])
def test_a_skewed_slab_comes_out_straight_and_without_belt(degrees):
    cut = cut_out(frame_of(SlabInView(CREAM, 0.45, 0.3, 0, x=0.03, skew=np.radians(degrees))))
    assert cut.shape[:2] == pytest.approx((299, 449), abs=2)
    assert cut.min() > 90
    assert resemblance(cut, CREAM) > 0.95


@pytest.mark.parametrize("level", [8, 38, 60])
def test_dark_stone_is_found_on_the_dark_belt(level):
    face = dark_stone(level)
    cut = cut_out(frame_of(SlabInView(face, 0.6, 0.4, 0, skew=0.03), optics=Optics(noise=2)))
    assert cut.shape[:2] == pytest.approx((398, 598), abs=3)
    assert resemblance(cut, face) > 0.9


@pytest.mark.parametrize("level", [0, 8, 25, 38, 60, 85])
def test_cropped_dark_stone_passes_through_whole(level):
    for seed in range(6):
        face = dark_stone(level, seed)
        assert cut_out(face) is face


def test_cropped_stone_with_a_black_band_at_its_rim_passes_through_whole():
    face = CREAM.copy()
    y, x = np.indices(face.shape[:2])
    face[y < 60 + 25 * np.sin(x / 40)] = 20
    assert cut_out(face) is face


@pytest.mark.parametrize("shape", [(1, 1), (2, 900), (900, 3), (17, 17)])
@pytest.mark.parametrize("level", [0, 30, 255])
def test_odd_blank_pictures_pass_through(shape, level):
    blank = np.full((*shape, 3), level, np.uint8)
    assert cut_out(blank) is blank


def test_belt_on_two_sides_only_is_removed():
    cut = cut_out(frame_of(SlabInView(CREAM, 0.6, 0.4, 0))[:, 200:700])
    assert cut.shape[:2] == pytest.approx((399, 499), abs=2)
    assert cut.min() > 90


def test_a_dusty_belt_and_a_slab_off_centre():
    frame = frame_of(SlabInView(CREAM, 0.3, 0.2, 0, x=0.22, y=-0.1, skew=0.05))
    rng = np.random.default_rng(0)
    dust = cv2.GaussianBlur(rng.normal(0, 90, frame.shape[:2]), (0, 0), 3).clip(0)
    cut = cut_out(cv2.add(frame, np.dstack([dust.astype(np.uint8)] * 3)))
    assert cut.shape[:2] == pytest.approx((199, 299), abs=2)


def test_the_shadow_of_a_dark_slab_is_not_part_of_it():
    shadow = SlabInView(plain(8), 0.6, 0.4, 0, x=0.012, y=0.012)
    cut = cut_out(frame_of(shadow, SlabInView(dark_stone(42), 0.6, 0.4, 0)))
    assert cut.shape[:2] == pytest.approx((399, 599), abs=2)


def test_cutting_twice_changes_nothing():
    cut = cut_out(frame_of(SlabInView(dark_stone(50), 0.3, 0.3, skew=0.02)))
    assert len(cut) < 310
    assert cut_out(cut) is cut


def test_every_real_photo_passes_through_whole(real_data):
    photos = [path for path in find_images(real_data) if path.parent.name != "masks"]
    assert len(photos) > 600
    assert [path for path in photos if cut_out(rgb := read_image(path)) is not rgb] == []


TILE = synthetic_slab("low", (390, 680), 5)


def photo(kind, seed=0, tile=TILE, **options):
    return photograph(tile, kind, np.random.default_rng(seed), **options)


def assert_sound(found, face, size):
    assert (found.found, found.cracks, found.chips) == ("whole", (), ())
    assert overlap(found.outline, face) > 0.98
    assert (found.size.length, found.size.width, found.size.squareness) == pytest.approx(
        (*size, 0), abs=found.size.uncertainty
    )


@pytest.mark.parametrize("kind", GROUNDS)
@pytest.mark.parametrize("barrel", [0.0, 0.2])
def test_a_sound_tile_on_any_ground_through_any_lens(kind, barrel):
    frame, face = photo(kind, barrel=barrel, turn=4)
    found = inspect_photo(frame, 0.001)
    assert_sound(found, face, (0.68, 0.39))
    assert found.size.uncertainty < 0.005 + 0.15 * barrel
    assert found.face.lab == pytest.approx(ground_colour(TILE), abs=4)
    assert (
        resemblance(*(rgb - cv2.blur(np.float32(rgb), (61, 61)) for rgb in (cut_out(frame), TILE)))
        > 0.85
    )


@pytest.mark.parametrize("kind", ["steel", "concrete", "planks"])
def test_dark_stone_on_a_light_ground(kind):
    frame, face = photo(kind, tile=dark_stone(40), barrel=0.1, turn=-20, shape=(700, 900))
    assert overlap(find_slab(frame).outline, face) > 0.97


@pytest.mark.parametrize("kind", ["plain belt", "green belt", "concrete"])
def test_ten_megapixels_with_a_margin_of_a_hundredth(kind):
    frame, face = photo(kind, tile=CREAM, zoom=6.37, shape=(2600, 3900), troubles=False)
    slab = find_slab(frame)
    assert (slab.found, slab.chips) == ("whole", ())
    assert overlap(slab.outline, face) > 0.995


def test_a_tile_that_runs_out_of_the_frame_is_partial_and_has_no_size():
    frame, face = (each[:, :700] for each in photo("dusty belt", barrel=0.15, turn=3))
    found = inspect_photo(frame, 0.001)
    assert (found.found, found.size, found.chips, found.cracks) == ("partial", None, (), ())
    assert overlap(found.outline, face) > 0.97


@pytest.mark.parametrize("seed", range(4))
def test_the_ground_beside_a_broken_tile_is_neither_graded_nor_searched(seed):
    present = broken_off(TILE.shape[:2], 0.7, np.random.default_rng(seed))
    frame, face = photo("green belt", seed, present=present, barrel=0.05)
    found = inspect_photo(frame, 0.001)
    assert (found.found, found.cracks) == ("partial", ())
    assert overlap(found.outline, face) > 0.97
    assert max(chip.depth for chip in found.chips) > 0.01
    for stone in (prepare(frame), prepare(find_slab(frame).pixels, cut=False)):
        assert (stone[..., 0] > 0.85 * stone[..., 1]).all()
        assert stone.min() > 40


@pytest.mark.parametrize("kind", ["rollers", "planks"])
def test_an_empty_ground_is_not_inspected_or_graded(kind):
    frame = np.uint8(ground(kind, (600, 900), np.random.default_rng(0)))
    found = inspect_photo(frame, 0.001)
    assert (found.found, found.outline, found.face) == ("none", (), None)
    with pytest.raises(BadImage, match=found.reason):
        prepare(frame)


def test_a_photo_of_stone_alone_says_so():
    found = inspect_photo(CREAM)
    assert found.found == "fills_frame"
    assert found.outline == ((0, 0), (599, 0), (599, 399), (0, 399))


@pytest.mark.parametrize("colour", [(255, 253, 248), (170, 110, 80), (150, 142, 130)])
@pytest.mark.parametrize("place", [(200, 0), (679, 150), (0, 389)])
def test_a_flake_off_the_edge_is_a_chip(colour, place):
    flaked = cv2.ellipse(TILE.copy(), (place, (36, 28), 0), colour, -1)
    found = inspect_photo(photo("dusty belt", tile=flaked, barrel=0.1)[0], 0.001)
    (chip,) = found.chips
    assert (found.found, found.cracks, chip.corner) == ("whole", (), place == (0, 389))
    assert 0.012 < chip.depth < 0.022


@pytest.mark.parametrize("kind", ["steel", "concrete"])
def test_the_empty_belt_shows_that_a_bare_ground_is_not_stone(kind):
    empty = np.uint8(ground(kind, (480, 720), np.random.default_rng(0)))
    assert find_slab(empty).found == "fills_frame"
    with pytest.raises(NoSlab, match="no slab"):
        find_slab(empty, empty_belt=thumbnail(empty))


@pytest.mark.parametrize("glaze", [(40, 70, 200), (230, 200, 40), (180, 30, 40), (250, 250, 250)])
def test_a_glazed_tile_of_one_colour(glaze):
    frame, face = photo("dusty belt", tile=np.full_like(TILE, glaze), barrel=0.1, troubles=False)
    assert overlap(find_slab(frame).outline, face) > 0.98


def test_the_shared_frames(real_data):
    folder = real_data.parent / "inputs" / "frames"
    if not folder.is_dir():
        pytest.skip("the sample frames are not beside MARBLE_LINE_DATA")
    bowed = inspect_photo(read_image(folder / "bowed-edges.jpg"), 0.0005)
    table = inspect_photo(read_image(folder / "grey-table.jpg"), 0.0006)
    for found in (bowed, table):
        assert (found.found, found.chips, found.cracks) == ("whole", (), ())
    assert (table.size.length, table.size.width) == pytest.approx((0.546, 0.312), abs=0.0015)


def test_cropped_marble_with_black_holes_is_still_all_stone(real_data):
    rng, whole = np.random.default_rng(0), []
    for path in find_images(real_data / "ddom")[::22]:
        rgb = read_image(path).copy()
        for _ in range(3):
            centre = (rng.uniform(0.15, 0.85, 2) * rgb.shape[1::-1]).astype(int).tolist()
            cv2.circle(rgb, centre, min(rgb.shape[:2]) // 30, (8, 8, 8), -1)
        with suppress(NoSlab):
            whole.append(cut_out(rgb).shape == rgb.shape)
    assert sum(whole) >= 18  # of 21
