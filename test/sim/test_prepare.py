"""What a shift writes, and what it must not."""

import pytest
from support.shifts import assert_sound, offline, played, query
from support.stone_jobs import tone_job, write_job

from marble_line.common.errors import UsageError
from marble_line.common.files import write_atomically
from marble_line.common.images import ReadOptions
from marble_line.sim.offline import OfflineLine
from marble_line.sim.planning.scenario import Scenario
from marble_line.sim.prepare import SimOptions, prepare
from marble_line.sim.rendering.stone import GRADES, synthetic_slab


@pytest.mark.parametrize("name", ["model.marble", "settings.yaml"])
def test_a_file_that_no_shift_wrote_is_not_overwritten(tmp_path, name):
    (tmp_path / name).write_text("the factory's own")
    with pytest.raises(UsageError, match=f"{name} would be overwritten"):
        prepare(SimOptions(tmp_path))
    assert [path.read_text() for path in tmp_path.iterdir()] == ["the factory's own"]


def test_a_shift_copies_no_password_from_the_lines_settings(tmp_path):
    config, out = tmp_path / "line.yaml", tmp_path / "out"
    config.write_text("devices: {camera: {source: 'rtsp://admin:sesame@127.0.0.1/live'}}")
    played(
        OfflineLine(*prepare(SimOptions(out, config, scenario=Scenario(stone="plain"), slabs=1)))
    )
    assert not [path for path in out.rglob("*.*") if b"sesame" in path.read_bytes()]


def test_headerless_raw_photos_are_fed_given_their_size(tmp_path, synthetic_model):
    for seed, grade in enumerate(GRADES):
        write_atomically(
            tmp_path / "raw" / grade / "1.raw", synthetic_slab(grade, (200, 300), seed).tobytes()
        )
    options = SimOptions(
        tmp_path,
        images=tmp_path / "raw",
        read_options=ReadOptions((300, 200)),
        model=synthetic_model,
    )
    _, plan = prepare(options)
    assert [photo.face().shape for photo in plan.photos] == [(200, 300, 3)] * 3


def test_a_model_taught_on_too_few_photos_comes_with_its_warning(tmp_path):
    write_job(tmp_path / "photos", tone_job(4))
    said = []
    prepare(SimOptions(tmp_path / "out", images=tmp_path / "photos"), said.append)
    assert said[1].startswith("warning: fewer than 5 slabs of dark (2), light (2)")


def test_tiles_of_305_mm_are_routed_and_judged_under_one_name(tmp_path):
    settings = {
        "slabs": {"formats": [{"length": 0.305, "width": 0.305}]},
        "routing": [{"size": "30.5x30.5", "pallet": "small"}],
    }
    assert_sound(played(offline(tmp_path, slabs=3, settings=settings)))
    assert query(tmp_path, "SELECT DISTINCT destination FROM pallets") == [("small",)]
