import json
import subprocess
import sys

import cv2
import numpy as np
import pytest
from support.camera_scenes import CREAM, HARSH, REFERENCE_LAB, calibration_frames, frame_of

from marble_line.common.images import read_image, write_image
from marble_line.sim.rendering.optics import GREY_PATCH, Notch, Optics, SlabInView
from marble_line.sim.rendering.stone import add_crack
from marble_line.vision.camera.calibration import Calibration


def test_inspect_reports_each_photo_and_carries_on_past_a_bad_file(marble_line, tmp_path):
    lying = SlabInView(add_crack(CREAM, 1), 0.6, 0.4, 0, skew=0.1, chips=(Notch(0, 0.2, 0.005),))
    frame = frame_of(lying)
    write_image(tmp_path / "on belt.png", frame)
    write_image(tmp_path / "sound.jpg", CREAM)
    (tmp_path / "bad.png").write_text("not a photo")
    photos = ["on belt.png", "bad.png", "sound.jpg"]
    options = ["--masks", "masks", "--pictures", "drawn", "--mm-per-pixel", 1, "--json"]
    run = marble_line("inspect", *photos, *options, cwd=tmp_path)

    assert run.returncode == 1
    assert "bad.png" in run.stderr
    cracked, sound = map(json.loads, run.stdout.splitlines())
    assert (sound["file"], sound["cracks"], sound["size"]) == ("sound.jpg", [], None)
    assert (cracked["found"], sound["found"]) == ("whole", "fills_frame")
    assert cv2.contourArea(np.float32(cracked["outline"])) == pytest.approx(240_000, rel=0.01)
    assert cracked["lab"] == pytest.approx(sound["lab"], abs=1)
    assert cracked["size"]["length"] == pytest.approx(0.6, abs=0.001)
    (chip,), (crack,) = cracked["chips"], cracked["cracks"]
    assert (chip["x"], chip["y"]) == pytest.approx((430, 103), abs=3)
    mask = read_image(tmp_path / "masks/on belt.png")[..., 0] > 0
    assert mask.shape == frame.shape[:2]
    assert mask[round(crack["y"]), round(crack["x"])]
    assert np.quantile(frame[mask], 0.1) < 150
    assert not read_image(tmp_path / "masks/sound.png").any()
    assert read_image(tmp_path / "drawn/on belt.found.png").shape == frame.shape


def test_a_photo_without_a_slab_says_so_and_a_lens_must_fit_its_photo(marble_line, tmp_path):
    write_image(tmp_path / "empty.png", frame_of(optics=Optics(ground="rollers")))
    write_image(tmp_path / "small.png", CREAM)
    (tmp_path / "camera_info.yaml").write_text(
        "{image_width: 900, image_height: 600, distortion_coefficients: {data: [0, 0, 0, 0, 0]},"
        "camera_matrix: {data: [900, 0, 450, 0, 900, 300, 0, 0, 1]}}"
    )
    options = ["--calibration", "camera_info.yaml", "--masks", "m", "--pictures", "p", "--json"]
    run = marble_line("inspect", "empty.png", "small.png", *options, cwd=tmp_path)
    found = json.loads(run.stdout)
    assert (found["found"], found["outline"], found["lab"], found["cracks"]) == (
        "none",
        [],
        None,
        [],
    )
    assert "no slab" in found["reason"]
    assert "small.png: the frame is 600x400, but the calibration is for 900x600" in run.stderr


def test_a_photo_that_does_not_fit_in_memory_is_named_and_the_batch_goes_on(tmp_path):
    write_image(tmp_path / "huge.jpg", cv2.resize(CREAM, (9000, 7000)))
    write_image(tmp_path / "small.png", CREAM)
    with_little_room = (
        "import resource, numpy; from marble_line.cli.main import main;"
        "from marble_line.vision.inspection.inspector import inspect_photo;"
        "inspect_photo(numpy.full((400, 600, 3), 200, 'uint8'));"
        "used = int(open('/proc/self/statm').read().split()[0]) * resource.getpagesize();"
        "resource.setrlimit(resource.RLIMIT_AS, (used + (300 << 20),) * 2); main()"
    )
    command = [sys.executable, "-c", with_little_room, "inspect", "huge.jpg", "small.png"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (run.returncode, run.stdout.partition(":")[0]) == (1, "small.png")
    assert "huge.jpg: does not fit in memory" in run.stderr
    assert "Traceback" not in run.stderr


@pytest.mark.parametrize(("photos", "masks"), [(["a/x.png", "b/x.png"], "out"), (["a/x.png"], "a")])
def test_masks_overwrite_neither_a_photo_nor_each_other(marble_line, tmp_path, photos, masks):
    for name in photos:
        write_image(tmp_path / name, CREAM)
    run = marble_line("inspect", *photos, "--masks", masks, cwd=tmp_path)
    assert run.returncode == 2
    assert np.array_equal(read_image(tmp_path / "a/x.png"), CREAM)
    assert not (tmp_path / "out").exists()


def test_calibrate_writes_a_file_that_loads(marble_line, tmp_path):
    for name, rgb in calibration_frames(HARSH, 0.001).items():
        write_image(tmp_path / f"{name}.png", rgb)
    words = "board-1.png board-2.png --square-mm 25 --board-thickness-mm 5 --white white.png"
    command = ["calibrate", *words.split(), "-o", "camera.json", "--reference", "reference.png"]
    refused = marble_line(*command, cwd=tmp_path)
    assert (refused.returncode, len(refused.stderr.splitlines())) == (2, 1)

    more = ["--reference-lab", *REFERENCE_LAB, "--grey-patch", *GREY_PATCH]
    run = marble_line(*command, *more, cwd=tmp_path)
    calibration = Calibration.load(tmp_path / "camera.json")
    assert calibration.digest in run.stdout
    assert calibration.metres_per_pixel == pytest.approx(0.001, rel=2e-4)
