"""No device is simulated unasked, and no simulated run enters a real record."""

from contextlib import closing
from pathlib import Path

import pytest
import yaml
from support.graphs import ALL_SIMULATED

from marble_line.bringup.assembly import require_named_devices
from marble_line.bringup.settings import Settings
from marble_line.bringup.startup import prepare_line
from marble_line.common.errors import UsageError
from marble_line.records.writing.writer import ProductionRecord

DEVICES = yaml.safe_load(ALL_SIMULATED)["devices"]


@pytest.mark.parametrize("command", ["run", "check"])
def test_a_device_that_is_left_out_is_named(marble_line, tmp_path, command):
    if command == "run":
        pytest.importorskip("rclpy")
    named = {kind: DEVICES[kind] for kind in ("sensors", "drive", "camera", "printer")}
    (tmp_path / "line.yaml").write_text(yaml.safe_dump({"devices": named}))
    done = marble_line(command, "--config", tmp_path / "line.yaml")
    assert done.returncode == 2
    assert [kind for kind in DEVICES if f"devices.{kind}.backend" in done.stderr] == [
        "scanner",
        "robot",
    ]


def test_shadow_mode_needs_only_the_devices_that_it_opens():
    shadow = Settings().changed(
        {"line": {"mode": "shadow"}, "devices": {"sensors": DEVICES["sensors"]}}
    )
    with pytest.raises(UsageError, match=r"needs devices.camera.backend \([^;]*\)\. Name"):
        require_named_devices(shadow, "line.yaml")


def test_a_run_with_a_simulated_device_gets_a_record_of_its_own(tmp_path, synthetic_model):
    (tmp_path / "line.yaml").write_text(
        f"{ALL_SIMULATED}line: {{record: plant}}\nclassifier: {{model: {synthetic_model}}}"
    )
    _, parameters = prepare_line(tmp_path / "line.yaml", None, False, tmp_path, print)
    assert Settings.load(Path(parameters["config"])).line.record == f"{tmp_path}/plant-simulated"


@pytest.mark.parametrize("simulated", [False, True])
def test_no_record_takes_both_kinds_of_run(tmp_path, simulated):
    with closing(ProductionRecord(tmp_path, "{}", simulated=simulated)) as record:
        record.begin_run(0.0)
    with pytest.raises(UsageError, match="of a simulation" if simulated else "real production"):
        ProductionRecord(tmp_path, "{}", simulated=not simulated)
