"""The machine's states and the operator's requests, on the simulated line."""

from dataclasses import replace

import pytest
from support.shifts import assert_sound, offline, planned, played, query, step_until, take_over

from marble_line.line.controller.journal import MOST_PICTURES
from marble_line.line.controller.machine.alarms import AlarmType
from marble_line.line.controller.machine.packml import PRODUCING
from marble_line.line.messages import Command, ModelFile, Request, SlabImage, State, Status, Task
from marble_line.records.database import reading
from marble_line.records.downtime import state_intervals
from marble_line.sim.offline import OfflineLine
from marble_line.sim.world.supply import PlainGrader


def reaches(line, *states):
    step_until(line, lambda: line.shift.line.state in states)


def stays_still(line, steps=50):
    before = line.shift.world.encoder
    for _ in range(steps):
        line.step()
    return line.shift.world.encoder == before


@pytest.fixture
def running(tmp_path):
    line = offline(tmp_path)
    step_until(line, lambda: line.shift.line.finished == 2 and line.shift.world.speed > 0.2)
    return line


def test_states_have_their_standard_numbers():
    names = (
        "CLEARING STOPPED STARTING IDLE SUSPENDED EXECUTE STOPPING ABORTING ABORTED HOLDING HELD"
    )
    assert [State[name] for name in names.split()] == list(range(1, 12))


def test_every_alarm_has_its_own_code_a_place_and_a_remedy():
    assert len({kind.code for kind in AlarmType}) == len(AlarmType)
    assert all(kind.place and kind.remedy.endswith(".") for kind in AlarmType)


def test_it_starts_stopped_and_needs_reset_then_start(tmp_path):
    line = offline(tmp_path)
    ask = take_over(line)
    assert stays_still(line)
    assert line.shift.line.state == State.STOPPED
    assert ask("start").message == "the line is stopped; reset it next"
    assert ask("reset").success
    reaches(line, State.IDLE)
    assert stays_still(line)
    assert ask("start").success
    assert not stays_still(line)


def test_hold_finishes_the_placement_and_start_resumes(running):
    ask = take_over(running)
    step_until(running, lambda: running.shift.line.in_gripper)
    assert ask("hold").success
    reaches(running, State.HELD)
    assert not running.shift.world.gantry.moving
    assert stays_still(running)
    assert ask("start").success
    result = played(running)
    assert_sound(result)
    assert result["placed"] == 12


def test_releasing_the_emergency_stop_moves_nothing(tmp_path):
    line = offline(tmp_path, faults=[{"kind": "emergency_stop", "slab": 1, "at": 0.5}])
    reaches(line, *PRODUCING)
    ask = take_over(line)
    reaches(line, State.ABORTED)
    assert "emergency stop is pressed" in ask("clear").message
    line.shift.world.faults.repair()
    assert stays_still(line)
    (alarm,) = line.shift.line.alarms
    assert (alarm.name, alarm.active) == ("EMERGENCY_STOP", False)
    assert not ask("start").success
    assert ask("clear").success
    assert stays_still(line)
    assert line.shift.line.state == State.STOPPED


@pytest.mark.parametrize(
    "station", ["presence_sensor", "camera", "classifier", "labeler", "scanner", "palletizer"]
)
def test_the_belt_moves_only_while_every_station_is_heard(running, station):
    ask = take_over(running)
    running.runners[station].step = lambda now, inbox: []
    reaches(running, State.HELD)
    step_until(running, lambda: not running.shift.world.speed)
    assert station in [alarm.place for alarm in running.shift.line.alarms]
    assert not ask("start").success
    assert stays_still(running)


def test_a_label_and_a_pick_are_on_record_before_they_are_commanded(tmp_path):
    line, checked = offline(tmp_path, 4), set()

    def check(message, now):
        if isinstance(message, Command) and message.task in (Task.LABEL, Task.PLACE):
            column = "label" if message.task == Task.LABEL else "position"
            assert query(tmp_path, f"SELECT {column} FROM slabs WHERE id = ?", message.slab_id)[0][
                0
            ]
            checked.add((message.task, message.slab_id))

    line.taps.append(check)
    played(line)
    assert len(checked) == 8


def test_with_a_full_disk_nothing_is_labelled_or_picked(tmp_path):
    line = offline(tmp_path, faults=[{"kind": "full_disk", "slab": 3, "at": 0.5}])
    step_until(line, lambda: "full_disk" in line.shift.world.faults.active)
    ask, commands = take_over(line), set()
    old = set(line.runners["conveyor"].station.stations._pending)
    line.taps.append(
        lambda message, _: (
            isinstance(message, Command)
            and message.number not in old
            and commands.add(message.task)
        )
    )
    reaches(line, State.HELD)
    assert not commands & {Task.LABEL, Task.PLACE}
    assert "disk is full" in ask("belt_cleared", "", "0").message


def test_an_old_command_played_back_moves_nothing(tmp_path):
    line, commands = offline(tmp_path, 45), []
    line.taps.append(lambda message, _: isinstance(message, Command) and commands.append(message))
    step_until(line, lambda: line.shift.line.finished == 40)
    take_over(line)("hold")
    reaches(line, State.HELD)
    for command in [each for each in commands if each.task == Task.PLACE][:3]:
        line.publish(command)
        line.step()
        assert not line.shift.world.gantry.moving


def test_after_a_power_cut_it_asks_and_keeps_its_pallets(tmp_path):
    line = offline(tmp_path, faults=[{"kind": "power_cut", "slab": 6, "at": 1.0, "duration": 5}])
    step_until(line, lambda: "power_cut" in line.shift.world.faults.active)
    ask, before = take_over(line), line.shift.line
    reaches(line, State.STOPPED)
    assert stays_still(line)
    after = line.shift.line
    assert {each.pallet_id: each.count for each in after.pallets} == {
        each.pallet_id: each.count for each in before.pallets
    }
    assert after.questions[-1].action == "belt_cleared"
    assert not ask("belt_cleared", "", "several").success
    assert not ask("slab_found", "NO-SUCH", "placed").success


def test_a_pallet_in_use_is_swapped_only_on_a_held_line(running):
    ask = take_over(running)
    step_until(running, lambda: not running.runners["conveyor"].station.sequencer.picking)
    pallet = running.shift.line.pallets[0]
    assert "hold the line" in ask("pallet_swapped", pallet.pallet_id).message
    ask("hold")
    reaches(running, State.HELD)
    assert ask("pallet_swapped", pallet.pallet_id).success
    running.step()
    assert pallet.pallet_id not in [each.pallet_id for each in running.shift.line.pallets]


def test_it_warns_early_and_counts_slabs_in_flight(tmp_path):
    settings = {"pallets": {"max_count": 3, "warn_at": 1}}
    line = offline(tmp_path, 60, settings=settings)
    step_until(line, lambda: any(each.name == "PALLET_FILLING" for each in line.shift.line.alarms))
    (pallet,) = [each for each in line.shift.line.pallets if each.count + each.in_flight >= 3]
    assert pallet.count < 3


def test_a_review_is_attributed_and_leaves_the_machine_grade(running, tmp_path):
    ask = take_over(running)
    ((slab, grade),) = query(tmp_path, "SELECT id, grade FROM slabs LIMIT 1")
    assert not ask("review", slab, "other").success
    assert not ask("review", "NO-SUCH", "other", "night shift").success
    assert "did you mean 'extra'" in ask("review", slab, "extrax", "night shift").message
    assert not ask("review", slab, "other", "night shift").success
    assert ask("add_grade", "", "other", "night shift").success
    assert ask("review", slab, "OTHER", "night shift").success
    reviews = query(tmp_path, "SELECT subject, detail, operator FROM events WHERE kind = 'review'")
    assert reviews == [(slab, "other", "night shift")]
    assert query(tmp_path, "SELECT grade FROM slabs LIMIT 1") == [(grade,)]


@pytest.mark.parametrize(
    ("fields", "complaint"),
    [
        (("speed", "", "1.5"), "lower belt.speed"),
        (("speed", "", "nan"), "finite"),
        (("strat",), "did you mean 'start'"),
        (("review", "x" * 5000), "longer than"),
    ],
)
def test_a_wrong_request_is_refused_with_the_reason(running, fields, complaint):
    reply = take_over(running)(*fields)
    assert not reply.success
    assert complaint in reply.message


class OtherStoneGrader(PlainGrader):
    file = ModelFile("other stone", b"")

    def grade(self, slab):
        return replace(super().grade(slab), grade="onyx")


def test_a_restarted_classifier_routes_nothing_before_it_has_the_chosen_model_again(tmp_path):
    line = offline(tmp_path, 4)
    runner = line.runners["classifier"]
    runner.grader = lambda model: OtherStoneGrader() if model == "onyx" else PlainGrader()
    runner.station = runner.build(0)
    step_until(line, lambda: line.shift.line.model_digest)
    line.runners["conveyor"].request(Request("use_model", "", "onyx"), line.shift.world.now)

    def restart_with_the_second_picture_waiting(message, now):
        if isinstance(message, SlabImage) and message.slab_id.endswith("2"):
            runner.station = runner.build(now)

    line.taps.append(restart_with_the_second_picture_waiting)
    assert_sound(played(line))
    pallets = [row[0] for row in query(tmp_path, "SELECT destination FROM slabs ORDER BY id")]
    assert pallets == ["onyx", "review", "onyx", "onyx"]


def test_the_line_runs_on_while_a_model_loads_but_not_for_ever(running):
    assert take_over(running)("use_model", "", "a large one").success
    stations = running.runners["conveyor"].station.stations
    running.runners["classifier"].station.execute = lambda command, now: None
    step_until(running, lambda: stations.is_pending(Task.LOAD_MODEL))
    running.runners["classifier"].step = lambda now, inbox: []
    world = running.shift.world
    began, settings = world.now, world.settings
    reaches(running, State.HOLDING, State.HELD)
    allowed = settings.line.silence + settings.classifier.timeout
    assert world.now - began == pytest.approx(allowed, abs=1)


def in_shadow(folder, slabs, **scenario):
    settings, plan = planned(folder / "plan", slabs, **scenario)
    changes = {"line": {"mode": "shadow", "record": str(folder / "record")}}
    return OfflineLine(settings.changed(changes), plan)


def let_pass(line, slabs):
    def all_have_passed():
        line.shift.world.drive(0.25)  # somebody else's controller
        return len(line.shift.world.floor) == slabs

    step_until(line, all_have_passed)


def test_in_shadow_mode_nothing_piles_up_behind_a_dead_camera(tmp_path):
    death = {"kind": "node_death", "node": "camera", "slab": 2, "duration": 1000}
    line = in_shadow(tmp_path, 40, faults=[death])
    let_pass(line, 40)
    assert len(line.shift.line.slabs) <= 5
    assert len(line.runners["conveyor"].station.stations._pending) <= 5


def test_in_shadow_mode_a_full_disk_costs_the_oldest_pictures_and_no_slab(tmp_path):
    line = in_shadow(tmp_path, MOST_PICTURES + 3, faults=[{"kind": "full_disk", "slab": 1}])
    take_over(line)
    let_pass(line, MOST_PICTURES + 3)
    line.shift.world.faults.repair()
    line.step()
    pictures = [row[0] for row in query(tmp_path, "SELECT image FROM slabs ORDER BY id")]
    kept = [bool(picture) and (tmp_path / "record" / picture).exists() for picture in pictures]
    assert kept == [False] * 3 + [True] * MOST_PICTURES


def test_shadow_mode_grades_and_commands_nothing_that_moves(tmp_path):
    line = in_shadow(tmp_path, 8)
    ask, tasks = take_over(line), set()
    line.taps.append(lambda message, _: isinstance(message, Command) and tasks.add(message.task))
    let_pass(line, 8)
    assert tasks == {Task.CAPTURE}
    assert not ask("start").success
    recorded = query(tmp_path, "SELECT place, grade FROM slabs ORDER BY entered")
    assert recorded == [("passed", slab.truth) for slab in line.shift.world.floor]


def test_shadow_mode_counts_an_outage_as_downtime(tmp_path):
    death = {"kind": "node_death", "node": "camera", "slab": 3, "duration": 30}
    line = in_shadow(tmp_path, 20, faults=[death])
    let_pass(line, 20)
    assert line.shift.line.state == State.EXECUTE
    with reading(tmp_path / "record") as database:
        (outage,) = (
            each for each in state_intervals(database, 0) if each.cause == "station silent"
        )
    assert outage.end - outage.start == pytest.approx(30, abs=4)


@pytest.mark.parametrize("seconds", [-86400, -3600, -2, 2, 3600, 10**8])
def test_setting_the_wall_clock_costs_no_slab_no_stop_and_no_running_time(tmp_path, seconds):
    faults = [{"kind": "clock_step", "slab": 3, "at": 0.7, "seconds": seconds}]
    assert_sound(result := played(offline(tmp_path, 6, faults=faults)))
    assert (result["placed"], result["alarms"]) == (6, [])
    (first,), (last,) = query(tmp_path, "SELECT entered FROM slabs ORDER BY rowid")[::5]
    assert last - first - seconds == pytest.approx(28, abs=15)
    with reading(tmp_path / "record") as database:
        lasted = sum(each.end - each.start for each in state_intervals(database, 0))
    assert lasted == pytest.approx(result["seconds"], abs=0.5)


class BlindGrader(PlainGrader):
    def grade(self, slab):
        return replace(super().grade(slab), status=Status.BAD_IMAGE, grade="", reason="too coarse")


def test_a_classifier_that_calls_every_picture_bad_holds_the_line(tmp_path):
    line = offline(tmp_path)
    runner = line.runners["classifier"]
    runner.grader = lambda model: BlindGrader()
    runner.station = runner.build(0)
    reaches(line, State.HELD)
    (alarm,) = line.shift.line.alarms
    assert (alarm.name, alarm.text) == (
        "STATION_FAILING",
        "4 slabs in a row: bad image: too coarse",
    )


def test_a_model_of_another_calibration_is_not_taken_into_use(running):
    class OtherCamera(OtherStoneGrader):
        calibration = "0123abcd"

    running.runners["classifier"].station._load = lambda model: OtherCamera()
    take_over(running)("use_model", "", "other.marble")
    reaches(running, State.HELD)
    assert "calibration 0123abcd" in running.shift.line.alarms[0].text
    assert running.shift.line.model_digest == "plain"


def test_a_speed_that_the_camera_is_too_slow_for_is_refused(tmp_path):
    settings, plan = planned(tmp_path)
    camera = {"devices": {"camera": {"backend": "opencv", "latency": 0.24}}}
    line = OfflineLine(settings.changed(camera), plan)
    assert "devices.camera.latency" in take_over(line)("speed", "", "0.28").message


def test_a_new_record_asks_whether_the_bays_are_empty(tmp_path):
    settings, plan = planned(tmp_path)
    line = OfflineLine(settings, plan.model_copy(update={"lockstep": False}))  # a real record
    ask = take_over(line)
    step_until(line, lambda: line.shift.line.questions)
    assert line.shift.line.questions[0].action == "bays_empty"
    ask("reset")
    assert stays_still(line)
    assert not ask("start").success
    assert not ask("bays_empty", "", "no").success
    assert ask("bays_empty", "", "yes").success
    reaches(line, State.IDLE)


def test_a_belt_that_runs_on_after_a_stop_raises_an_alarm(running, monkeypatch):
    ask, world = take_over(running), running.shift.world
    monkeypatch.setattr("marble_line.sim.world.world.RAMP", 0.02)
    world.settings = world.settings.changed({"belt": {"braking": 0.02}})
    assert ask("stop").success
    step_until(running, lambda: any("runs on" in each.text for each in running.shift.line.alarms))


def test_a_slab_that_is_found_after_a_restart_keeps_all_of_its_findings(tmp_path):
    faults = [{"kind": "node_death", "slab": 2, "at": 1.5, "duration": 2}]
    assert_sound(played(offline(tmp_path, 3, faults=faults)))
    graded = query(tmp_path, "SELECT confidence, scores != '{}' FROM slabs WHERE grade NOT NULL")
    assert set(graded) == {(1.0, 1)}
