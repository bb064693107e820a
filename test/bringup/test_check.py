import json

import pytest
from support.graphs import needs_ros
from support.rigs import ros_emulator, wire_up

from marble_line.bringup.check import OK, check_line
from marble_line.bringup.settings import Settings

pytest.importorskip("pymodbus")


@pytest.fixture
def check(bench, marble_line, tmp_path):
    def run(**changes):
        bench.settings.changed(changes).save(tmp_path / "line.yaml")
        result = marble_line("check", "--config", tmp_path / "line.yaml", "--json")
        rows = map(json.loads, result.stdout.splitlines())
        return result.returncode, {row["part"]: f"{row['status']}: {row['detail']}" for row in rows}

    return run


def test_a_good_line_passes_and_nothing_moves(bench, check, synthetic_model):
    ports, devices = {}, {}
    for name in ("modbus-rtu", "toshiba-tcp", "opencv", "zpl", "line-serial", "gcode"):
        ports[name], section = wire_up(bench, name)
        devices |= section
    model = {"model": str(synthetic_model)}
    code, found = check(devices=devices, classifier=model, pallets={"turn": False})
    statuses = [text[:2] for text in found.values()]
    assert (code, statuses) == (0, ["ok"] * 8 + ["no", "no", "no", "ok"]), found
    assert "first eye clear" in found["sensors"]
    assert not ports["toshiba-tcp"].emulator.writes
    assert ports["gcode"].emulator.lines == ["$I+", "", "$$"]


def test_every_problem_is_listed_with_its_fix(bench, check):
    (drive, first), (printer, second), (_, third) = (
        wire_up(bench, name) for name in ("abb", "zpl", "modbus-tcp")
    )
    drive.emulator.registers[3017], printer.mishap = 0, "unplugged"
    bench.strike("emergency_stop")
    code, found = check(devices=first | second | third | {"scanner": {"backend": "none"}})
    assert code == 1
    assert "set parameter 3018" in found["drive"]
    assert "cable" in found["printer"]
    assert "release it" in found["sensors"]
    assert "marble-line train" in found["model"]
    assert (found["scanner"], found["robot"]) == ("not used: ", "simulated: ")


def test_a_belt_too_fast_for_the_layout_is_refused(check):
    code, found = check(belt={"speed": 0.7})
    assert code == 2
    assert "lower belt.speed" in found["layout"]


@needs_ros
def test_shadow_mode_checks_only_what_watches(bench, stack, check):
    from marble_line.ros.runtime import ros_context

    stack.enter_context(ros_context())
    ros_emulator(bench, stack, "CameraNode")
    _, found = check(line={"mode": "shadow"}, devices={"camera": {"backend": "ros"}})
    assert found["camera"].startswith("ok: ")
    assert found["drive"] == found["robot"] == "not used: "


def test_a_routing_rule_for_a_misspelt_grade_is_named(synthetic_model):
    rules = [{"grade": "EXTRA", "uniform": 2}, {"grade": "comercial", "pallet": "trade"}]
    settings = Settings().changed({"classifier": {"model": str(synthetic_model)}, "routing": rules})
    status, detail = next(rest for part, *rest in check_line(settings, None) if part == "model")
    assert status == OK
    assert detail.split("; ")[1:] == [
        "the routing rule for 'comercial' fits none, did you mean 'commercial'?"
    ]
