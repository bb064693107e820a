import csv
import io
from collections import Counter
from datetime import datetime

import pytest
from support.records import RecordBuilder
from support.shifts import assert_sound, planned, played

from marble_line.line.slab import Decision, Place
from marble_line.records.database import reading
from marble_line.records.period import periods
from marble_line.records.report import report
from marble_line.records.views.document import as_csv, as_html
from marble_line.records.views.report_view import report_document, report_rows
from marble_line.sim.offline import OfflineLine

pytestmark = pytest.mark.usefixtures("athens")


def at(text):
    return datetime.fromisoformat(text).timestamp()


def made(folder, first, last="", shift="", now=0.0):
    with reading(folder) as database:
        return report(database, periods(first, last, shift, now), now)


@pytest.mark.parametrize(
    ("crossing", "asked"),
    [
        ("2027-01-02 00:00+02:00", [("2027-01-01", "", ""), ("2027-01-02", "", "")]),
        ("2027-03-28 03:00+02:00", [("2027-03-27", "", "22-4"), ("2027-03-28", "", "4-12")]),
        ("2027-10-31 04:00+03:00", [("2027-10-30", "", "22-6")]),
    ],
    ids=["midnight", "clocks forward", "clocks back"],
)
def test_totals_equal_the_referees(tmp_path, crossing, asked):
    faults = [{"kind": "jam", "slab": 5, "at": 1.5}, {"kind": "no_read", "slab": 14}]
    settings, plan = planned(tmp_path, slabs=24, faults=faults)
    plan = plan.model_copy(update={"start": at(crossing) - 90})
    assert_sound(result := played(OfflineLine(settings, plan)))
    assert result["seconds"] > 110
    assert min(result["review"], result["removed"]) > 0

    reports = [made(tmp_path / "record", *each).total for each in asked]
    totals = [each.summary() for each in reports]
    assert all(total["pieces"] for total in totals)
    for place in ("placed", "review", "removed"):
        assert sum(total[place] for total in totals) == result[place]
    placed = [row for row in plan.rows() if row["place"] == "placed"]
    grades = sum((Counter(total["grades"]) for total in totals), Counter())
    assert grades == Counter(row["pallet"] for row in placed)
    area = sum(int(row["size"][:2]) * int(row["size"][3:]) for row in placed) / 1e4
    assert sum(each.places["placed", ""].square_metres for each in reports) == pytest.approx(area)
    down = sum((Counter(total["downtime_seconds"]) for total in totals), Counter())
    assert set(down) == {"start-up", "tracking lost"}
    running = sum(total["running_seconds"] for total in totals)
    assert running + down.total() == pytest.approx(result["seconds"], abs=0.5)


def test_a_slab_on_the_stroke_of_midnight_counts_once(tmp_path):
    midnight = at("2027-01-02")
    with RecordBuilder(tmp_path, midnight - 60) as builder:
        for offset in (-0.001, 0, 0.001):
            builder.stack(midnight + offset, "extra")
        builder.stack(midnight + 1, "extra", place=Place.VOID)
    days = made(tmp_path, "2027-01-01", "2027-01-02")
    assert [day.summary()["pieces"] for day in days.periods] == [1, 2]
    assert days.total.summary()["square_metres"] == 0.72


def test_downtime_goes_to_what_first_stopped_the_line(tmp_path):
    start = at("2027-01-01 23:00")
    with RecordBuilder(tmp_path, start) as builder:
        builder.note(start + 60, "state", "EXECUTE")
        builder.note(start + 3000, "state", "ABORTING", "EMERGENCY_STOP")
        builder.note(start + 3900, "state", "CLEARING", "operator")
        builder.note(start + 4000, "state", "EXECUTE")
        builder.stack(start + 5000, "extra")
    with RecordBuilder(tmp_path, start + 5500) as builder:  # after a crash
        builder.note(start + 5600, "state", "EXECUTE")
        builder.shut_down(start + 6000)
    with RecordBuilder(tmp_path, start + 9000) as builder:
        builder.note(start + 9010, "state", "EXECUTE")
        builder.note(start + 9100, "state", "HOLDING", "PALLET_NEEDED")  # and it is held still
    days = made(tmp_path, "2027-01-01", "2027-01-02", now=start + 9400)
    assert [day.summary()["downtime_seconds"] for day in days.periods] == [
        {"start-up": 60, "emergency stop": 600},
        {"emergency stop": 400, "power cut or crash": 600, "start-up": 10, "pallet needed": 300},
    ]
    assert days.total.downtime["emergency stop", ""].count == 1
    assert days.total.summary()["running_seconds"] == 2940 + 1000 + 400 + 90


def test_peoples_grades_are_counted_beside_the_machines_and_stay_text(tmp_path):
    now, typed = at("2027-01-01 12:00"), '=HYPERLINK("x");@<b>'
    with RecordBuilder(tmp_path, now) as builder:
        sure, doubtful, _ = (builder.stack(now, grade) for grade in ("extra", "", ""))
        builder.note(now, "review", sure.slab_id, "low", "Q")
        builder.note(now, "review", doubtful.slab_id, "low", "Q")
        builder.note(now, "review", doubtful.slab_id, typed, "Q")
    day = made(tmp_path, "2027-01-01")
    summary = day.total.summary()
    assert (summary["grades"], summary["overridden"]) == ({"extra": 1}, 1)
    assert summary["reviews"] == {typed: 1, "not yet decided": 1}
    rows = csv.DictReader(io.StringIO(as_csv(report_rows(day)).decode("utf-8-sig")))
    names = [row["Name"] for row in rows if row["Section"] == "reviews"]
    assert names == ["'=HYPERLINK(\"x\");'@<b>", "not yet decided"]
    page = as_html(report_document(day))
    assert b"&lt;b&gt;" in page
    assert b"<b>" not in page


def test_a_defective_slab_sorted_without_a_grade_is_reported(tmp_path):
    noon = at("2027-01-01 12:00+02:00")
    with RecordBuilder(tmp_path, noon) as builder:
        builder.stack(noon, "extra")
        chipped = builder.stack(noon, "", place=Place.PLACED)
        chipped.decision = Decision("recut", "defect: chip; not sure")
        builder.note(noon, "review", chipped.slab_id, "low", "night shift")
    day = made(tmp_path, "2027-01-01")
    summary = day.total.summary()
    assert (summary["grades"], summary["overridden"]) == ({"extra": 1, "no grade": 1}, 0)
    assert b"no grade" in as_html(report_document(day))
    assert b"no grade" in as_csv(report_rows(day))
