"""Drivers and feature families from another package, and from one new file of ours."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from marble_line.common.images import write_image

ROOT = Path(__file__).parents[2]

DRIVE = """
from marble_line.common.schema import Schema, setting
from marble_line.devices.protocols import DeviceError

class Options(Schema):
    channel: int = setting(1, "Which output runs the belt")

class AcmeDrive:
    def __init__(self, settings):
        self.channel = settings.read_options(Options).channel

    def check(self):
        raise DeviceError(f"channel {self.channel} is switched off")

    def close(self):
        pass

DRIVER = AcmeDrive
"""
FAMILY = """
def measure(rgb, extractor):
    return {"red": rgb[..., 0].mean()}
"""
ENTRY_POINTS = """
[marble_line.drives]
acme = acme_drive:AcmeDrive

[marble_line.feature_families]
acme = acme_family:measure
"""
#: Runs whichever source comes first on the path, though an editable install has its own finder.
PROGRAM = """
import sys
if sys.argv.pop(1) == "copy":
    sys.meta_path[:] = [each for each in sys.meta_path if "editable" not in type(each).__module__]
    sys.path.insert(0, "src")
from marble_line.cli.main import main
main()
"""


@pytest.fixture(params=["installed", "copy"])
def with_acme(request, tmp_path):
    """Runs the command line with the two plugins added in one of the two ways."""
    if request.param == "installed":
        (tmp_path / "acme_drive.py").write_text(DRIVE)
        (tmp_path / "acme_family.py").write_text(FAMILY)
        (about := tmp_path / "acme-1.0.dist-info").mkdir()
        (about / "METADATA").write_text("Metadata-Version: 2.1\nName: acme\nVersion: 1.0\n")
        (about / "entry_points.txt").write_text(ENTRY_POINTS)
    else:
        for part in ("src", "config", "msg"):
            shutil.copytree(ROOT / part, tmp_path / part)
        (tmp_path / "src/marble_line/devices/drives/acme.py").write_text(DRIVE)
        (tmp_path / "src/marble_line/vision/features/families/acme.py").write_text(FAMILY)

    def run(*arguments):
        command = [sys.executable, "-c", PROGRAM, request.param, *arguments]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    return run


@pytest.mark.slow
@pytest.mark.parametrize(
    ("section", "said"),
    [
        ("backend: acme, options: {channel: 3}", "channel 3 is switched off"),
        ("backend: acme, options: {chanel: 3}", "did you mean 'channel'"),
        ("backend: acm", "did you mean 'acme'"),
    ],
)
def test_a_new_drive_is_named_in_the_settings_and_checked(with_acme, tmp_path, section, said):
    others = ", ".join(f"{kind}: {{backend: sim}}" for kind in OTHER_DEVICES)
    (tmp_path / "line.yaml").write_text(
        f"devices: {{{others}, drive: {{address: plc, {section}}}}}"
    )
    done = with_acme("check", "--config", "line.yaml")
    assert said in done.stdout + done.stderr


OTHER_DEVICES = ("sensors", "camera", "printer", "scanner", "robot")


@pytest.mark.slow
def test_a_new_feature_family_is_named_in_a_recipe_and_measured(with_acme, tmp_path):
    stone = np.random.default_rng(0).integers(150, 200, (96, 96, 3), np.uint8)
    write_image(tmp_path / "slab.png", stone)
    (tmp_path / "recipe.yaml").write_text("families: [acme]")
    done = with_acme("features", "slab.png", "--recipe", "recipe.yaml", "--json")
    assert json.loads(done.stdout)["features"] == {"acme/red": pytest.approx(stone[..., 0].mean())}
