"""Reviewed slabs go to their pallets, and the record and the robot stay right."""

import pytest
from support.shifts import (
    TWO_STONES,
    assert_sound,
    held_at_the_end,
    played,
    query,
    step_until,
    take_over,
    with_jobs,
)

from marble_line.records import trace
from marble_line.records.database import reading

DESK = {"devices": {"desk_printer": {"backend": "sim"}}}
TWO_FORMATS = {"formats": [{"length": 0.4, "width": 0.3}, {"length": 0.3, "width": 0.3}]}


class Floor:
    """A held line, with three crema slabs in review and pallets of crema and of gris."""

    def __init__(self, folder):
        faults = [{"kind": "lost_frame", "slab": 2}]
        faults += [{"kind": "no_read", "slab": slab} for slab in (3, 5)]
        products = TWO_STONES | {"crema": {"slabs": TWO_FORMATS}}
        jobs = (1, "crema", "A"), (17, "gris", "A")
        self.line = with_jobs(folder, 20, *jobs, products=products, faults=faults, settings=DESK)
        self.ask, self.folder = held_at_the_end(self.line), folder
        self.unmeasured, self.doubtful, self.top = self.slabs_on(self.pallet("crema", "review"))

    def pallet(self, product, destination=None, length=None):
        return next(
            each.pallet_id
            for each in self.line.shift.line.pallets
            if each.product == product and destination in (None, each.destination)
            if length in (None, each.slab_length)
        )

    def slabs_on(self, pallet):
        return [slab["id"] for slab in self.trace(pallet)["pallet"]["slabs"]]

    def trace(self, code):
        with reading(self.folder / "record") as database:
            return trace.trace(database, code)

    def everything(self):
        return [
            query(self.folder, f"SELECT * FROM {t}")
            for t in ("slabs", "pallets", "moves", "contents")
        ]


@pytest.fixture
def floor(tmp_path):
    return Floor(tmp_path)


def test_a_review_names_the_pallet_prints_a_label_and_the_scanned_move_is_recorded(floor):
    pile, slab = floor.pallet("crema", "review"), floor.doubtful
    before = floor.trace(slab)["slab"]
    advice = floor.ask("review", before["label"].lower(), "LOW", "Q")
    assert advice.subject == floor.pallet("crema", "low", round(before["length"], 1))
    number = len(floor.slabs_on(advice.subject)) + 1
    assert f"put {slab} on {advice.subject} (bay" in advice.message
    assert f"as number {number}, in layer" in advice.message
    step_until(floor.line, lambda: slab in floor.line.shift.world.storage.labels)
    label = floor.line.shift.world.storage.labels[slab]
    assert label.lines[0] == "low"

    assert floor.ask("move", label.barcode, f"{advice.subject}\n", "Q").success
    after = floor.trace(slab)["slab"]
    assert (after["pallet"], after["position"], after["verdict"]) == (advice.subject, number, "low")
    assert [after[key] for key in ("place", "grade", "label")] == [
        before[key] for key in ("place", "grade", "label")
    ]
    assert [(move["from_pallet"], move["from_position"]) for move in after["moves"]] == [(pile, 2)]
    assert floor.slabs_on(pile) == [floor.unmeasured, floor.top]
    assert floor.trace(floor.top)["slab"]["position"] == 2
    assert "stays on" in floor.ask("where", slab).message


def test_a_move_onto_the_wrong_pallet_is_refused_with_the_cause_and_changes_nothing(floor):
    slab = floor.doubtful
    length = round(floor.trace(slab)["slab"]["length"], 1)
    assert "needs a person's grade" in floor.ask("move", slab, "new").message
    floor.ask("review", slab, "low", "Q")
    before = floor.everything()
    causes = {
        floor.pallet("gris"): "holds the product gris, not crema",
        floor.pallet("crema", "extra"): "holds the grade extra, not low",
        floor.pallet("crema", "low", round(0.7 - length, 1)): "holds the format",
        floor.pallet("crema", "review"): "already",
        "NO-SUCH": "no pallet 'NO-SUCH'",
        floor.top: "no pallet",
    }
    for pallet, cause in causes.items():
        reply = floor.ask("move", slab, pallet, "Q")
        assert not reply.success and cause in reply.message
    assert floor.everything() == before


def test_nobody_reaches_into_a_bay_while_the_line_runs(floor):
    floor.ask("review", floor.doubtful, "low", "Q")
    floor.ask("start")
    assert "hold the line first" in floor.ask("move", floor.doubtful, "new").message
    assert "hold the line first" in floor.ask("scrap", floor.doubtful).message


def test_a_slab_that_was_never_measured_needs_its_format_and_may_begin_a_pallet(floor):
    slab = floor.unmeasured
    floor.ask("add_grade", "", "rustic")
    assert "size of" in floor.ask("review", slab, "rustic", "Q").message
    assert not floor.ask("move", slab, "new").success
    assert "did you mean '40x30'" in floor.ask("correct_format", slab, "40 x 30").message
    assert floor.ask("correct_format", slab, "40X30", "Q").subject == "new"
    pallet = floor.trace(floor.ask("move", slab, "new", "Q").subject)["pallet"]
    assert (pallet["state"], pallet["destination"], pallet["order"]) == ("set aside", "rustic", "A")
    assert pallet["summary"]["square_metres"] == 0.12
    assert pallet["mass"] == pytest.approx(6.48)


def test_a_scrapped_slab_leaves_its_pallet_and_the_last_one_fills_its_place(floor):
    pallet = max(
        floor.line.shift.line.pallets, key=lambda each: each.count * bool(each.slab_length)
    )
    first, *middle, last = floor.slabs_on(pallet.pallet_id)
    assert "fill its place" in floor.ask("scrap", first, "dropped", "Q").message
    assert floor.slabs_on(pallet.pallet_id) == [last, *middle]
    assert floor.trace(first)["slab"]["scrapped"] and not floor.trace(first)["pallet"]
    assert "has been scrapped" in floor.ask("scrap", first).message
    floor.line.step()
    (now,) = (each for each in floor.line.shift.line.pallets if each.bay == pallet.bay)
    assert (now.count, now.mass) == (
        pallet.count - 1,
        pytest.approx(pallet.mass * (1 - 1 / pallet.count)),
    )


def test_a_slab_of_another_job_is_corrected_and_then_belongs_with_that_job(floor):
    job = floor.line.shift.line.job.job_id
    floor.ask("review", floor.top, "low", "Q")
    assert floor.ask("correct_job", floor.top, job, "Q").success
    slab = floor.trace(floor.top)["slab"]
    assert slab["product"] == "gris"
    assert ("was", "crema, order A") in [(each["kind"], each["detail"]) for each in slab["events"]]
    graded = floor.slabs_on(floor.pallet("crema", "extra"))[0]
    assert "review it first" in floor.ask("correct_job", graded, job, "Q").message


def test_the_robot_goes_on_at_the_right_height_after_moves_and_a_pallet_put_back(tmp_path):
    jobs = (1, "crema"), (9, "gris"), (15, "crema")
    bays = {"pallets": {"bays": [[1.85, 1], [2.85, 1], [0.85, 1], [1.85, -1], [2.85, -1]]}}
    line = with_jobs(
        tmp_path,
        24,
        *jobs,
        faults=[{"kind": "no_read", "slab": slab} for slab in (2, 6, 7, 17, 20)],
        operator={"reviews": True, "sets_aside": True},
        settings=DESK | bays,
    )
    assert_sound(played(line))
    done = {kind for (kind,) in query(tmp_path, "SELECT kind FROM events")}
    assert {"move", "pallet_put_back", "printed"} <= done


def test_a_slab_that_is_still_on_the_line_cannot_be_moved(tmp_path):
    line = with_jobs(tmp_path, 2, (1, "crema"))
    step_until(line, lambda: line.shift.line.in_gripper)
    assert "still on the line" in take_over(line)("scrap", line.shift.line.in_gripper).message
