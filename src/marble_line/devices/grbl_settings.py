"""The settings of GRBL and grblHAL on which the gantry's safety depends."""

import re
from collections.abc import Iterable
from typing import NamedTuple


class Requirement(NamedTuple):
    """Of setting `number`, the bits in `mask` must equal those of `value`."""

    number: int
    value: int
    purpose: str
    mask: int = -1


_OF_BOTH = (
    Requirement(1, 255, "keep its motors on, or a loaded Z axis sinks"),
    Requirement(13, 0, "report in millimetres"),
    Requirement(20, 1, "refuse moves beyond its travel"),
)
_OF_GRBL = (
    Requirement(10, 1, "report machine positions", mask=0b1),
    Requirement(22, 1, "find its zero by homing"),
)
_OF_GRBLHAL = (
    Requirement(10, 0b10001, "report machine positions and the vacuum switch", mask=0b10001),
    # Its soft limits guard only homed axes. Bit 6 would let a reset skip the homing.
    Requirement(22, 0b101, "be homed before it moves", mask=0b1000101),
    Requirement(40, 0, "refuse a jog beyond its travel, and not shorten it"),
)
_TRAVELS = (130, 131, 132)


def unsafe_settings(listing: Iterable[str], is_grblhal: bool) -> list[str]:
    """Each requirement that the answer to `$$` fails, with the command that puts it right."""
    matches = (
        re.fullmatch(r"\$(\d{1,5})=(-?\d{1,9}(?:\.\d+)?)", line, re.ASCII) for line in listing
    )
    values = {int(match[1]): float(match[2]) for match in matches if match}
    values.setdefault(40, 0)  # some builds lack it
    problems = []
    for number, wanted, purpose, mask in _OF_BOTH + (_OF_GRBLHAL if is_grblhal else _OF_GRBL):
        value = int(values.get(number, 0))
        if number not in values or value & mask != wanted:
            problems.append(f"{purpose}: set ${number}={value & ~mask | wanted}")
    # grblHAL leaves an axis without a travel unguarded.
    unlimited = (number for number in _TRAVELS if not values.get(number))
    return problems + [f"know each axis's travel: set ${number}" for number in unlimited]
