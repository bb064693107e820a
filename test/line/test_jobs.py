import pytest

from marble_line.common.errors import UsageError
from marble_line.line.jobs import Quantity, tidy_name

GRADES = ("extra", "A=1", "low")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("extra=120m2", Quantity("extra", 0, 120)),
        (" EXTRA = 12,5 m² ", Quantity("extra", 0, 12.5)),
        ("low=40", Quantity("low", 40)),
        ("A=1=3 pcs", Quantity("A=1", 3)),
        ("300", Quantity("", 300)),
        ("0.125M2", Quantity("", 0, 0.125)),
    ],
)
def test_a_quantity_is_read_as_people_type_it(text, expected):
    assert Quantity.parse(text, GRADES) == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("extar=1", "did you mean 'extra'"),
        ("extra=1,200m2", "two ways"),
        ("extra=12.5", "whole numbers"),
        ("extra=0", "more than zero"),
        ("extra=-4", "not a quantity"),
        ("extra", "not a quantity"),
        ("extra=1.2.3m2", "whole numbers"),
    ],
)
def test_a_wrong_quantity_is_refused_with_the_cause(text, cause):
    with pytest.raises(UsageError, match=cause):
        Quantity.parse(text, GRADES)


def test_a_name_loses_its_stray_spaces_and_may_not_hide_anything():
    assert tidy_name(" 47\N{NO-BREAK SPACE} 11\n", "order") == "47 11"
    for name in ("x" * 101, "a\0b", "\x1b[2J"):
        with pytest.raises(UsageError, match="printable"):
            tidy_name(name, "order")
