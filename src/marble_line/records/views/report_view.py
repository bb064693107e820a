"""A production report as people read it, and as a spreadsheet takes it."""

from marble_line.common.tables import Cell, Table
from marble_line.records.period import local
from marble_line.records.report import (
    DEFECTIVE,
    SCRAPPED,
    UNDECIDED,
    Amount,
    Report,
    Section,
    Tally,
    total,
)
from marble_line.records.views.document import Document, marked_if_simulated

_PLACES = {
    "placed": "On a grade's pallet",
    "review": "On the review pallet",
    "removed": "Taken off by hand",
    "passed": "Watched in shadow mode",
}
_AMOUNT = ["Pieces", "m²"]


def report_document(report: Report) -> Document:
    """Lay out a production report for people."""
    whole = report.total
    made = total(whole.places)
    facts: dict[str, Cell] = {"Pieces": made.count, "Square metres": made.square_metres}
    facts |= {title: count for place, title in _PLACES.items() if (count := _count(whole, place))}
    if report.only:
        facts = {kind.title(): name for kind, name in report.only.items()} | facts
    else:
        facts["Running"] = _duration(total(whole.running))
        facts["Down"] = _duration(total(whole.downtime))
        for name, share in whole.effort.shares().items():
            if share is not None:
                facts["OEE" if name == "oee" else name.title()] = f"{share:.0%}"
    stops = sorted(whole.downtime.items(), key=lambda stop: -stop[1].seconds)
    tables = [
        _yields(report),
        Table("Grades", ["Machine's grade", *_AMOUNT, "Share"], _grades(whole.grades)),
        Table("Grades by size", ["Machine's grade", "Size", *_AMOUNT], _rows(whole.grades, 2)),
        Table("Reviews", ["Person's grade", *_AMOUNT], _rows(whole.reviews, 1)),
        Table("Overrides", ["Machine's", "Person's", *_AMOUNT], _rows(whole.overrides, 2)),
        Table("Outlets", ["Outlet", *_AMOUNT, "For review", "Stops"], _outlets(whole)),
        Table(
            "Downtime by cause",
            ["Cause", "Stops", "Minutes"],
            [[cause, amount.count, amount.seconds / 60] for (cause, _), amount in stops],
        ),
    ]
    if len(report.periods) > 1:
        header = ["From", "To", *_AMOUNT, "To review", "Minutes down"]
        tables.append(Table("Day by day", header, [_day(tally) for tally in report.periods]))
    notices = ["This includes simulated production."] * report.simulated
    notices += ["No slab left the line in this period."] * (not made.count)
    return Document(
        "Production from {} to {}".format(*_span(whole)), notices, "", facts, (), tables
    )


def _yields(report: Report) -> Table:
    """Each product, order or block, with the share of its area that came to each outcome."""
    lots = report.total.lots()
    lost = (DEFECTIVE, SCRAPPED, UNDECIDED)
    seen = {outcome for lot in lots for outcome in lot["outcomes"]}
    outcomes = sorted(seen, key=lambda outcome: (outcome in lost, outcome))
    rows = [
        [lot["name"], lot["pieces"], lot["square_metres"], f"{lot['yield']:.0%}"]
        + [f"{lot['outcomes'].get(each, 0) / (lot['square_metres'] or 1):.0%}" for each in outcomes]
        for lot in lots
    ]
    return Table(f"Yield by {report.by}", [report.by.title(), *_AMOUNT, "Yield", *outcomes], rows)


def report_rows(report: Report) -> Table:
    """One long table with no totals, so that any section can be summed or pivoted."""
    header = ["From", "To", "Section", "Name", "Detail", "Count", "m²", "Minutes"]
    rows: list[list[Cell]] = [
        [*_span(tally), name, *key, amount.count, amount.square_metres, amount.seconds / 60]
        for tally in report.periods
        for name, section in tally.sections().items()
        for key, amount in sorted(section.items())
    ]
    return marked_if_simulated(Table("Production", header, rows), report.simulated)


def _span(tally: Tally) -> tuple[str, str]:
    return local(tally.period.start, seconds=False), local(tally.period.end, seconds=False)


def _count(tally: Tally, place: str) -> int:
    return total(tally.places, place).count


def _duration(amount: Amount) -> str:
    return "{} h {:02} min".format(*divmod(round(amount.seconds / 60), 60))


def _rows(section: Section, names: int) -> list[list[Cell]]:
    ordered = sorted(section.items())
    return [[*key[:names], amount.count, amount.square_metres] for key, amount in ordered]


def _grades(section: Section) -> list[list[Cell]]:
    amounts = {grade: total(section, grade) for grade, _ in sorted(section)}
    graded = total(section).count
    return [
        [grade, amount.count, amount.square_metres, f"{amount.count / graded:.0%}"]
        for grade, amount in amounts.items()
    ]


def _outlets(tally: Tally) -> list[list[Cell]]:
    """Nothing for a line whose one outlet took every slab."""
    names = {name for name, _ in (*tally.outlets, *tally.outlet_stops)}
    return [
        [name, taken.count, taken.square_metres, doubtful.count, stops.count]
        for name in sorted(names, key=lambda each: (each.split()[0], len(each), each))
        for taken, stops in [(total(tally.outlets, name), total(tally.outlet_stops, name))]
        for doubtful in [tally.outlets.get((name, "review"), Amount())]
        if len(names) > 1
    ]


def _day(tally: Tally) -> list[Cell]:
    made, down = total(tally.places), total(tally.downtime).seconds / 60
    return [*_span(tally), made.count, made.square_metres, total(tally.reviews).count, down]
