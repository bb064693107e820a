"""Jobs, and the change from one to the next, on the simulated line."""

from pathlib import Path

import pytest
from support.shifts import (
    ONE_FORMAT,
    TWO_STONES,
    assert_sound,
    held_at_the_end,
    offline,
    played,
    query,
    step_until,
    take_over,
    with_jobs,
)

from marble_line.common.errors import ModelError
from marble_line.line.messages import LineState, OrderLine, State
from marble_line.sim.planning.scenario import Scenario

LOTS = (
    "SELECT product, order_name, block FROM slabs JOIN jobs ON jobs.id = job ORDER BY slabs.rowid"
)


def restart(line):
    conveyor = line.runners["conveyor"]
    conveyor.station.close()
    conveyor.station = conveyor.build(line.shift.world.now)


def test_slabs_on_the_belt_finish_under_the_old_job_and_the_line_never_holds(tmp_path):
    line, finishing = with_jobs(tmp_path, 9, (1, "crema", "A"), (5, "gris", "B", "7")), set()
    line.taps.append(lambda m, _: isinstance(m, LineState) and finishing.add(m.job.earlier_slabs))
    result = played(line)
    assert_sound(result)
    assert (result["placed"], result["alarms"]) == (9, [])
    assert query(tmp_path, LOTS) == [("crema", "A", "")] * 4 + [("gris", "B", "7")] * 5
    assert max(finishing) >= 2
    assert line.shift.line.job.first_slab.endswith("-000005")


def test_a_slab_waits_before_the_camera_for_a_model_that_is_slow_to_load(tmp_path):
    line = with_jobs(tmp_path, 6, (1, "crema"), (4, "gris"))
    step_until(line, lambda: line.shift.world.fed == 2)
    station, world = line.runners["classifier"].station, line.shift.world
    execute, ready = station.execute, world.now + 35
    station.execute = lambda command, now: execute(command, now) if now > ready else None
    step_until(line, lambda: world.now > ready - 1)
    assert (world.speed, line.shift.line.finished < 4) == (0, True)
    assert_sound(result := played(line))
    assert result["placed"] == 6


@pytest.mark.parametrize(("mix_blocks", "pallets"), [(False, 2), (True, 1)])
def test_blocks_share_a_pallet_only_if_the_product_allows_it(tmp_path, mix_blocks, pallets):
    crema = {"slabs": ONE_FORMAT, "routing": [{"pallet": "all"}], "mix_blocks": mix_blocks}
    jobs = (1, "crema", "A", "1"), (3, "crema", "A", "2")
    assert_sound(played(with_jobs(tmp_path, 4, *jobs, products={"crema": crema})))
    assert query(tmp_path, "SELECT count(*) FROM pallets") == [(pallets,)]


def test_a_forgotten_changeover_holds_the_line_and_names_the_product(tmp_path):
    line = offline(tmp_path, **Scenario.load("forgotten-changeover").model_dump())
    step_until(line, lambda: line.shift.line.state == State.HELD)
    (alarm,) = line.shift.line.alarms
    assert alarm.text.endswith("-000007 on, the slabs look like gris, and the job is crema")
    assert_sound(played(line))
    assert [row[0] for row in query(tmp_path, LOTS)] == ["crema"] * 6 + ["gris"] * 10


def test_another_format_of_the_same_stone_is_named_too(tmp_path):
    large = {"slabs": {"formats": [{"length": 0.6, "width": 0.4}]}}
    jobs = [{"slab": 1, "product": "crema"}, {"slab": 3, "product": "large", "forgotten": True}]
    line = offline(tmp_path, 7, products=TWO_STONES | {"large": large}, jobs=jobs)
    step_until(line, lambda: line.shift.line.state == State.HELD)
    assert "large" in line.shift.line.job.suspected
    assert "gris" not in line.shift.line.job.suspected
    assert_sound(played(line))


def test_the_operator_may_say_that_it_is_no_other_product(tmp_path):
    scenario = Scenario.load("forgotten-changeover").model_dump()
    line = offline(tmp_path, **scenario | {"products": {"crema": {}, "gris": {"stone": "grey"}}})
    step_until(line, lambda: line.shift.line.state == State.HELD)
    assert take_over(line)("start").success
    step_until(line, lambda: line.shift.line.finished == 16)
    assert line.shift.line.job.product == "crema"


@pytest.mark.parametrize(
    ("product", "more", "cause"),
    [
        ("griss", {}, "no product is called 'griss'; did you mean 'gris'?"),
        ("", {}, "name the product: default, crema, gris"),
        ("gris", {"items": ("12",)}, "a quantity needs the name of its order"),
        ("gris", {"order": "A", "items": ("best=12",)}, "no grade is called 'best'"),
    ],
)
def test_a_wrong_job_is_refused_and_changes_nothing(tmp_path, product, more, cause):
    ask = held_at_the_end(line := with_jobs(tmp_path, 1, (1, "crema")))
    before = query(tmp_path, "SELECT * FROM jobs")
    reply = ask("job", product, **more)
    line.step()
    assert not reply.success and cause in reply.message
    assert (query(tmp_path, "SELECT * FROM jobs"), line.shift.line.job.product) == (before, "crema")


def test_an_orders_progress_is_kept_over_jobs_and_restarts_and_it_says_when_it_is_met(tmp_path):
    jobs = [
        {"slab": 1, "product": "crema", "order": "Ab", "quantities": ["5", "0.48m2"]},
        {"slab": 3, "product": "gris", "order": "other"},
        {"slab": 5, "product": "crema", "order": "Ab", "block": "2"},
    ]
    line = offline(tmp_path, 7, products=TWO_STONES, jobs=jobs)
    step_until(line, lambda: line.shift.line.finished == 6)
    assert [each.met for each in line.shift.line.job.progress] == [False, True]
    assert "ORDER_MET" not in [alarm.name for alarm in line.shift.line.alarms]
    ask = held_at_the_end(line)
    restart(line)
    assert ask("job", "CREMA", order=" ab ").success
    line.step()
    assert line.shift.line.job.progress[0] == OrderLine("", "pieces", 5, 5)
    assert "order Ab is met" in [alarm.text for alarm in line.shift.line.alarms]


def test_a_product_whose_file_has_gone_holds_the_line_after_a_restart(tmp_path):
    ask = held_at_the_end(line := with_jobs(tmp_path, 1, (1, "gris")))
    Path(line.shift.world.settings.line.products, "gris.yaml").unlink()
    restart(line)
    line.step()
    assert "PRODUCT_REFUSED" in [alarm.name for alarm in line.shift.line.alarms]
    assert ask("job", "crema").success and ask("reset").success
    step_until(line, lambda: line.shift.line.state == State.IDLE)


def test_a_new_product_never_runs_with_the_old_model_when_its_own_is_refused(tmp_path):
    line = with_jobs(tmp_path, 6, (1, "crema"), (3, "gris"))
    station = line.runners["classifier"].station
    load = station._load

    def refuse_grey(path):
        if "grey" in path:
            raise ModelError("damaged")
        return load(path)

    station._load = refuse_grey
    step_until(line, lambda: "MODEL_REFUSED" in line.shift.operator.alarms)
    for _ in range(300):  # in which the operator tries again and again
        line.step()
    assert query(tmp_path, "SELECT count(*) FROM slabs WHERE status NOT NULL") == [(2,)]
    station._load = load
    assert_sound(result := played(line))
    assert result["placed"] == 6


def test_an_operators_model_lasts_until_the_settings_name_another(tmp_path):
    ask = held_at_the_end(line := offline(tmp_path, 1))
    conveyor = line.runners["conveyor"]
    assert ask("use_model", "", "retrained").success
    for configured, expected in [("", "retrained"), ("second", "second")]:
        conveyor.settings = conveyor.settings.changed({"classifier": {"model": configured}})
        restart(line)
        line.step()
        assert line.shift.line.model_path == expected


def test_another_stones_model_does_not_inherit_the_order(tmp_path):
    ask = held_at_the_end(line := with_jobs(tmp_path, 1, (1, "crema", "A", "1")))
    assert ask("use_model", "", "grey.marble").success
    step_until(line, lambda: line.shift.line.job.product != "crema")
    job = line.shift.line.job
    assert (job.product, job.order, job.block) == ("crema, model plain_gr", "", "")
    assert ask("job", "crema").success
    step_until(line, lambda: line.shift.line.model_digest == "plain")


def test_when_the_belt_is_cleared_it_says_which_slabs_are_of_the_earlier_job(tmp_path):
    death = {"kind": "node_death", "slab": 4, "at": 0.2, "duration": 1}
    line = with_jobs(tmp_path, 6, (1, "crema", "A"), (4, "gris"), faults=[death])
    step_until(line, lambda: line.shift.line.questions)
    assert "are of crema, order A: do not feed those" in line.shift.line.questions[-1].text
    assert_sound(played(line))


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_every_pallet_stays_pure_under_random_faults(tmp_path, seed):
    scenario = Scenario.load("changeover").model_dump() | {"stone": "plain", "random_faults": 0.15}
    assert_sound(played(offline(tmp_path, seed=seed, **scenario)))
