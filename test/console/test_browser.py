"""An operator's day, on a touch screen."""

import csv
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from support.consoles import Floor, assert_finishes_soundly, go, start, state_is, tablet, tap
from support.graphs import needs_ros, wait_until
from support.shifts import planned, query

from marble_line.grading.model import Model
from marble_line.sim.planning.scenario import Scenario
from marble_line.sim.prepare import SimOptions, prepare

expect = pytest.importorskip("playwright.sync_api").expect

ONE_SIZE = {"slabs": {"formats": [{"length": 0.4, "width": 0.3}]}}
MARKUP = "<img src=x onerror=boom()>"


def test_a_full_pallet_is_swapped_and_its_manifest_read(page, tmp_path):
    small = ONE_SIZE | {"pallets": {"max_count": 2, "bays": [[1.85, 1], [2.85, 1]]}}
    floor = Floor(*planned(tmp_path, settings=small | {"routing": [{"pallet": "stock"}]}, slabs=4))
    with floor.serving() as address:
        page.goto(address)
        expect(page.locator(".simulated")).to_contain_text("not real production")
        tap(page, "Start")
        expect(page.locator("#toast")).to_contain_text("the line is stopped; reset it next")
        start(page)
        expect(page.locator(".alarm.hold")).to_contain_text("Swap the pallet for an empty one")
        expect(page.locator(".pallet")).to_contain_text("2 of 2")
        state_is(page, "Held")
        tap(page, "Yes, it is swapped")
        expect(page.locator(".question")).to_have_count(0)
        tap(page, "Start")
        expect(page.locator(".pace")).to_contain_text("4 stacked")
        expect(page.locator(".mix")).to_contain_text("100%")
        tap(page, "Swap")
        tap(page, "Cancel")
        tap(page, "Swap")
        tap(page, "Confirm")
        expect(page.locator(".pallet")).to_have_count(0)
        assert [each.action for each in floor.requests].count("pallet_swapped") == 2
        assert_finishes_soundly(floor)

        go(page, "Trace")
        page.get_by_role("link", name=re.compile("P001")).tap()
        expect(page.locator("h1")).to_contain_text("Manifest of pallet")
        with page.expect_download() as download:
            page.get_by_role("link", name="CSV").tap()
        with Path(download.value.path()).open(encoding="utf-8-sig", newline="") as file:
            assert [row["Slab"][-1] for row in csv.DictReader(file)] == ["1", "2"]
        go(page, "Report")
        page.locator("[name=first]").fill("2020-01-01")
        page.locator("[name=last]").fill("2020-01-02")
        tap(page, "Show")
        expect(page.locator(".document")).to_contain_text("No slab left the line in this period")


def test_a_jam_is_cleared(page, tmp_path):
    floor = Floor(*planned(tmp_path, slabs=5, faults=[{"kind": "jam", "slab": 2, "at": 1.5}]))
    with floor.serving() as address:
        page.goto(address)
        start(page)
        expect(page.locator(".alarm.hold")).to_contain_text("Take every slab off the belt")
        page.get_by_label("Slabs taken off").fill(str(wait_until(floor.lifted)))
        tap(page, "The belt is clear")
        expect(page.locator(".question")).to_have_count(0)
        tap(page, "Start")
        assert_finishes_soundly(floor)


def test_the_lines_questions_after_a_power_cut_are_answered(page, tmp_path):
    cut = {"kind": "power_cut", "slab": 2, "at": 1.6, "duration": 2}
    floor = Floor(*planned(tmp_path, slabs=3, faults=[cut]))
    with floor.serving() as address:
        page.goto(address)
        start(page)
        expect(page.locator(".question")).to_contain_text("Where is")
        wait_until(lambda: floor.shift.world.unreported)
        tap(page, "Removed: I took it away")
        page.get_by_label("Slabs taken off").fill(str(wait_until(floor.lifted) - 1))
        tap(page, "The belt is clear")
        expect(page.locator(".question")).to_have_count(0)
        assert_finishes_soundly(floor)


def test_a_lost_connection_is_shown(page, tmp_path):
    floor, lost = Floor(*planned(tmp_path)), page.locator("#lost")
    with floor.serving() as address:
        page.goto(address)
        state_is(page, "Stopped")
        floor.heard = False
        expect(lost).to_contain_text("Nothing is heard from the conveyor")
        floor.heard = True
        expect(lost).to_be_hidden()
        page.route("**/live*", lambda _: None)  # a cable pulled: no answer, and no refusal
        expect(lost).to_be_visible()
        expect(lost).to_contain_text("No connection")
        page.unroute("**/live*")
        expect(lost).to_be_hidden()
    expect(lost).to_be_visible()


def test_the_page_works_behind_a_password(browser, tmp_path, monkeypatch):
    monkeypatch.setenv("MARBLE_LINE_PASSWORD", "long enough")
    credentials = {"username": "", "password": "long enough"}
    floor = Floor(*planned(tmp_path))
    with floor.serving() as address, tablet(browser, http_credentials=credentials) as page:
        page.goto(address)
        start(page)
        state_is(page, "Running")
        tap(page, "Stop")
        state_is(page, "Stopped")


def test_a_slab_is_reviewed_taught_traced_and_matched(page, tmp_path, synthetic_model):
    doubt_all = Scenario(settings=ONE_SIZE | {"routing": [{"pallet": "review"}]})
    floor = Floor(
        *prepare(SimOptions(tmp_path, model=synthetic_model, scenario=doubt_all, slabs=4))
    )
    first = Model.load(synthetic_model).digest
    with floor.serving() as address:
        page.goto(address)
        start(page)
        expect(page.locator("#waiting")).to_have_text("4")
        machines = query(tmp_path, "SELECT id, grade, label, image FROM slabs")
        slab_id, _, label, image = machines[-1]

        go(page, "Review")
        expect(page.locator("#examples img")).to_have_count(6)
        tap(page, "low")
        expect(page.locator("#toast")).to_contain_text("Enter your name first")
        page.get_by_label("Your name").fill(MARKUP)
        tap(page, "low")
        expect(page.locator("#waiting")).to_have_text("3")

        go(page, "Teach")
        page.get_by_role("checkbox").nth(1).tap()
        page.get_by_role("checkbox").nth(3).tap()
        page.get_by_label("Another grade").fill(" EXTRA ")
        tap(page, "Give")
        expect(page.locator(".way").first).to_contain_text("extra: 3")
        tap(page, "Retrain")
        expect(page.locator("#models")).to_contain_text("Newly graded by people")
        tap(page, "Switch to this")
        tap(page, "Confirm")
        wait_until(lambda: floor.state().model_digest != first)
        tap(page, "Roll back to this")
        tap(page, "Confirm")
        wait_until(lambda: floor.state().model_digest == first)

        go(page, "Trace")
        page.get_by_label("Barcode or ID").fill(label)
        page.keyboard.press("Enter")
        expect(page.locator("dl")).to_contain_text(f"low, by {MARKUP}")
        expect(page.locator("dl")).to_contain_text(first)
        expect(page.locator(".lead img")).not_to_have_js_property("naturalWidth", 0)
        page.get_by_role("link", name="Find look-alikes").tap()
        expect(page.locator("figure")).to_have_count(4)
        page.wait_for_load_state()
        page.locator("#photo").set_input_files(tmp_path / "record" / image)
        expect(page.locator("figure")).to_have_count(5)
        expect(page.locator("figure").nth(1)).to_contain_text(slab_id)
    assert query(tmp_path, "SELECT id, grade, label, image FROM slabs") == machines
    assert query(tmp_path, "SELECT operator FROM events WHERE kind = 'model'") == [(MARKUP,)] * 2


@needs_ros
def test_the_real_graph_is_run_through_an_emergency_stop(page, tmp_path, ros_domain):
    (tmp_path / "shift.yaml").write_text(
        "stone: plain\nslabs: 2\nsettings: {console: {port: 0}}\n"
        "faults: [{kind: emergency_stop, slab: 1, at: 0.3, duration: 2}]\n"
    )
    command = [sys.executable, "-m", "marble_line", "sim", "--console", "--speed", "4"]
    log = tmp_path / "log"
    with log.open("w") as output:
        sim = subprocess.Popen(
            [*command, "--scenario", tmp_path / "shift.yaml"], stdout=output, stderr=output
        )
    try:
        page.goto(wait_until(lambda: re.search(r"http://\S+", log.read_text()))[0])
        start(page)
        state_is(page, "Aborted")
        expect(page.locator(".alarm.abort.over")).to_contain_text("Alarm 101")
        tap(page, "Reset")
        start(page)
        expect(page.locator(".pace")).to_contain_text("2 stacked")
        sim.send_signal(signal.SIGINT)
        assert sim.wait(60) == 0, log.read_text()
    finally:
        sim.kill()
    assert "2 on a grade's pallet" in log.read_text()


def test_one_of_three_robots_is_paused_and_resumed_while_the_line_runs(page, tmp_path):
    floor = Floor(*planned(tmp_path, 10_000, cell="three-gantries"))
    with floor.serving() as address:
        page.goto(address)
        start(page)
        expect(page.locator(".outlet")).to_have_count(4)
        tap(page, "Pause")
        expect(page.locator(".outlet").first).to_contain_text("paused")
        expect(page.locator(".outlet").nth(1)).to_contain_text(re.compile(r"· [1-9]\d* taken"))
        state_is(page, "Running")
        tap(page, "Resume")
        tap(page, "Confirm")
        expect(page.locator(".outlet").first).to_contain_text("working")
