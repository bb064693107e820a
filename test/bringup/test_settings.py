import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from marble_line.bringup.settings import SHIPPED, Settings
from marble_line.common.errors import UsageError
from marble_line.line.layout import problems


def load(folder, text, encoding="utf-8"):
    (folder / "line.yaml").write_bytes(text.encode(encoding))
    return Settings.load(folder / "line.yaml")


def test_the_shipped_file_is_the_defaults_and_can_work():
    shipped = Settings.load(SHIPPED)
    used = (device for kind, device in shipped.devices if kind not in ("gates", "plc"))
    assert {device.backend for device in used} == {"sim", "none"}
    unnamed = {kind: {"backend": ""} for kind, each in shipped.devices if each.backend == "sim"}
    unnamed["robot"]["lift"] = "full"  # a rig that is not known is not skimmed over
    paths = {"record": "production", "products": "products"}
    assert (
        shipped.changed({"line": paths, "belt": {"speed": 0.25}, "devices": unnamed}) == Settings()
    )
    assert problems(shipped) == []


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_numbers_are_numbers_and_names_stay_text(tmp_path, encoding):
    text = "belt: {speed: 1}\r\nlayout:\r\nrouting:\r\n"
    text += "- {grade: no, pallet: 01}\r\n- {grade: 1.0, pallet: é}"
    loaded = load(tmp_path, text, encoding)
    assert repr(loaded.belt.speed) == "1.0"
    assert [(rule.grade, rule.pallet) for rule in loaded.routing] == [("no", "01"), ("1.0", "é")]


def test_a_list_whose_items_are_all_commented_out_is_empty(tmp_path):
    assert load(tmp_path, "routing:\n#  - {grade: A}\n").routing == ()


def test_paths_count_from_the_file(tmp_path):
    loaded = load(tmp_path, "classifier: {model: models/a.marble}")
    assert loaded.classifier.model == str(tmp_path / "models/a.marble")
    assert loaded.line.record == str(tmp_path / "production")


def test_saved_settings_load_unchanged(tmp_path):
    loaded = load(
        tmp_path, "routing: [{grade: '😀: \"x\"', uniform: 2}]\ncamera: {metres_per_pixel: 1e-5}"
    )
    loaded.save(tmp_path / "saved.yaml")
    assert Settings.load(tmp_path / "saved.yaml") == loaded


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("belt: {sped: 1}", "belt: unknown key 'sped'; did you mean 'speed'"),
        ("Belt: {speed: 1}", "did you mean 'belt'"),
        ("belt: {speed: fast}", "belt.speed: .*number.*'fast'"),
        ("belt:\n  speed: 0,25", "belt.speed: .*write 0.25"),
        ("belt: {speed: 250}", "belt.speed: .*less than or equal to 2"),
        ("belt: {speed: .nan}", "belt.speed"),
        ("belt: {speed: 1, speed: 2}", "line 1.*duplicate key"),
        ("belt:\n\tspeed: 1", "line 2"),
        ("", "empty"),
        ("belt:\n  speed:\xa01", "line 2: a no-break space"),
        ("routing: [{defect: chip, pallet: }]", "routing.0: .*must name its pallet"),
        ("belt: 3", "belt: expected keys"),
        ("layout: {camera: 1.5}", "second_eye .* must come after camera"),
        ("routing: [{size: 60x41}]", "routing.0.size: .*did you mean '60x40'"),
        ("pallets: {bays: [[1, 1], [1.2, 1]]}", "bays 1 and 2 overlap"),
        ("a: &a [1, 1]\nb: [*a, *a]", "unknown key 'a'"),
        ("#" * 1_000_001, "larger than the limit"),
    ],
    ids=lambda text: text[:30],
)
def test_a_mistake_is_named_with_file_key_and_fix(tmp_path, text, complaint):
    with pytest.raises(UsageError, match=f"line.yaml.*{complaint}"):
        load(tmp_path, text)


@pytest.mark.parametrize(
    ("changes", "complaint"),
    [
        ({"belt": {"speed": 0.6}}, "layout.labeler must be at least 1.53 m"),
        ({"layout": {"camera": 0.3}}, "layout.camera must be at least"),
        ({"layout": {"pick": 2.1}}, "overhangs"),
        ({"pallets": {"length": 0.5, "width": 0.5}}, "no 60x30 slab fits"),
    ],
)
def test_a_layout_that_cannot_work_is_refused(changes, complaint):
    assert complaint in problems(Settings().changed(changes))[0]


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(st.integers(0, 1400), st.integers(0, 12), st.text(":-{}[],&*!#\"'\n\t 0.e%?|a", max_size=6))
def test_a_garbled_file_loads_or_is_refused_in_words(tmp_path_factory, start, cut, typed):
    text = SHIPPED.read_text()
    try:
        loaded = load(tmp_path_factory.getbasetemp(), text[:start] + typed + text[start + cut :])
    except UsageError as error:
        assert "line.yaml" in str(error)
    else:
        assert 0 < loaded.belt.speed <= 2


def test_a_forgotten_camera_never_lets_a_real_robot_sort_by_simulated_pictures():
    real = {"sensors": {"backend": "ros"}, "robot": {"backend": "action"}}
    with pytest.raises(UsageError, match="both real, or both sim"):
        Settings().changed({"devices": real}).require_workable("line.yaml")
