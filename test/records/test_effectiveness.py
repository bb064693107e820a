from support.records import RecordBuilder
from support.shifts import assert_sound, offline, played

from marble_line.line.slab import Place
from marble_line.records.database import reading
from marble_line.records.period import Period
from marble_line.records.report import report
from marble_line.records.views.report_view import report_document

START = 1_800_000_000.0
FACTORS = ("availability", "performance", "quality", "oee")


def made(folder, start=START):
    with reading(folder) as database:
        return report(database, [Period(start - 1, start + 1000)], start + 1000)


def test_oee_as_worked_out_on_paper(tmp_path):
    with RecordBuilder(tmp_path, START) as builder:
        builder.note(START, "pace", "", "6")
        builder.note(START + 20, "state", "EXECUTE")
        builder.stack(START + 30, "extra")
        builder.stack(START + 40, "")
        builder.note(START + 50, "pace", "", "12")
        builder.stack(START + 60, "extra")
        builder.stack(START + 70, "extra", place=Place.REMOVED)
        builder.shut_down(START + 100)
    summary = (whole := made(tmp_path)).total.summary()
    assert [summary[name] for name in FACTORS] == [80 / 100, (10 + 10 + 5 + 5) / 80, 2 / 4, 0.15]
    assert report_document(whole).facts["OEE"] == "15%"


def test_performance_is_not_guessed_for_slabs_with_no_pace_on_record(tmp_path):
    with RecordBuilder(tmp_path, START) as builder:
        builder.note(START + 50, "state", "EXECUTE")
        builder.stack(START + 60, "extra")
        builder.shut_down(START + 100)
    assert [made(tmp_path).total.summary()[name] for name in FACTORS] == [0.5, None, 1, None]


def test_each_outlet_is_reported_with_what_the_world_saw_it_take(tmp_path):
    faults = [{"kind": "gate_stuck_shut", "slab": 10, "outlet": 1, "duration": 10}]
    line = offline(tmp_path, 40, cell="gates", faults=faults)
    step, lanes = line.step, {}
    line.step = lambda: (step(), lanes.update(line.shift.world.stacks))
    assert_sound(played(line))
    whole = made(tmp_path / "record", line.shift.plan.start)
    assert whole.total.summary()["outlets"] == {f"gate {n}": len(s) for n, s in lanes.items() if s}
    table = next(each for each in report_document(whole).tables if each.title == "Outlets")
    assert [row[0] for row in table.rows if row[-1]] == ["gate 1"]
