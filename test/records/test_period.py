from datetime import datetime

import pytest

from marble_line.common.errors import UsageError
from marble_line.records.period import local, periods

pytestmark = pytest.mark.usefixtures("athens")


def spans(first="", last="", shift="", now="2027-01-15 05:00"):
    found = periods(first, last, shift, datetime.fromisoformat(now).timestamp())
    return [(local(each.start, False), (each.end - each.start) / 3600) for each in found]


def test_a_day_is_as_long_as_the_clock_makes_it():
    assert [hours for _, hours in spans("2027-03-27", "2027-03-29")] == [24, 23, 24]
    assert spans("2027-10-31") == [("2027-10-31 00:00", 25)]


@pytest.mark.parametrize("shift", ["22:00-06:00", "22-6", " 22.00 \N{EN DASH} 6.00 "])
def test_a_night_shift_belongs_to_the_day_that_it_begins_on(shift):
    assert spans("2027-10-30", shift=shift) == [("2027-10-30 22:00", 9)]


@pytest.mark.parametrize("day", ["2027-03-27", "2027-10-30"])
def test_shifts_that_meet_inside_the_changed_hour_leave_no_gap(day):
    (night,) = periods(day, day, "19:30-03:30", 0)
    (morning,) = periods(local(night.end)[:10], "", "03:30-11:30", 0)
    assert night.end == morning.start


def test_with_no_day_it_is_the_latest_that_has_begun():
    assert spans() == [("2027-01-15 00:00", 24)]
    assert spans(shift="16:00-24:00") == [("2027-01-14 16:00", 8)]


@pytest.mark.parametrize(
    ("asked", "complaint"),
    [
        (("01/02/2027",), "write year-month-day"),
        (("0001-01-01",), "is not a day"),
        (("2027-02-30",), "is not a day"),
        (("2027-02-02", "2027-02-01"), "comes before"),
        (("1990-01-01", "2027-01-01"), "at most 3,660 days"),
        (("", "", "night"), "as in 22:00-06:00"),
        (("", "", "24:30-06:00"), "is not a shift"),
    ],
)
def test_what_is_unclear_is_refused(asked, complaint):
    with pytest.raises(UsageError, match=complaint):
        spans(*asked)
