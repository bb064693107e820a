"""A backup is made while the line runs, and a line is run from it once the original is gone."""

import shutil

import pytest
from support.shifts import assert_sound, played, step_until, take_over, with_jobs

from marble_line.bringup.assembly import StationRunner
from marble_line.bringup.catalogue import ProductFiles
from marble_line.bringup.settings import Settings
from marble_line.common.errors import UsageError
from marble_line.line.messages import Request
from marble_line.plant.backup import back_up
from marble_line.records import feed
from marble_line.records.database import reading


def test_a_line_goes_on_from_its_backup(tmp_path, synthetic_model):
    line = with_jobs(tmp_path / "plant", 8, (1, "gris", "4711"))
    step_until(line, lambda: line.shift.line.finished == 4)
    pallets = {(each.pallet_id, each.count) for each in line.shift.line.pallets}
    model = shutil.copy(synthetic_model, tmp_path / "plant/stone.marble")
    settings = line.shift.world.settings.changed({"classifier": {"model": str(model)}})
    back_up(settings, tmp_path / "backup")
    with pytest.raises(UsageError, match="exists already"):
        back_up(settings, tmp_path / "backup")
    assert_sound(played(line))
    shutil.rmtree(tmp_path / "plant")

    restored = Settings.load((tmp_path / "backup").rename(tmp_path / "new") / "line.yaml")
    assert (tmp_path / "new/models/stone.marble").read_bytes() == synthetic_model.read_bytes()
    assert set(ProductFiles(restored).products()) == {"default", "crema", "gris"}
    conveyor = StationRunner("conveyor", restored, line.shift.devices.__getitem__, 2e9)
    report = conveyor.step(2e9, [])[-1]
    assert (report.job.product, report.job.order) == ("gris", "4711")
    assert {(each.pallet_id, each.count) for each in report.pallets} == pallets
    filled = max(report.pallets, key=lambda each: each.count).pallet_id
    slab = conveyor.station.record.slabs_on(filled)[0].slab_id
    assert conveyor.request(Request("review", slab, "low", "Q"), 2e9).success
    conveyor.close()
    with reading(tmp_path / "new/production") as database:
        *_, before, after = feed.events(database)
        images = database.execute("SELECT image FROM slabs WHERE pallet NOT NULL").fetchall()
    assert (before["sequence"], after["sequence"] > 1000) == (4, True)  # so none is used twice
    assert all((tmp_path / "new/production" / image).is_file() for (image,) in images)


def test_a_model_that_an_operator_chose_stays_in_use(tmp_path):
    line = with_jobs(tmp_path / "plant", 8, (1, "crema"))
    step_until(line, lambda: line.shift.line.finished)
    settings, chosen = line.shift.world.settings, tmp_path / "retrained.marble"
    shutil.copy(ProductFiles(settings).find("crema")[1].model, chosen)
    assert take_over(line)("use_model", "", str(chosen)).success
    step_until(line, lambda: line.shift.line.finished == 6)
    back_up(settings, tmp_path / "backup")
    restored = ProductFiles(Settings.load(tmp_path / "backup/line.yaml"))
    assert restored.find("crema")[1].model == str(tmp_path / "backup/models/retrained.marble")
