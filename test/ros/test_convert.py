import dataclasses
from enum import IntEnum
from typing import get_args, get_type_hints

import numpy as np
import pytest
from support.shifts import said_in_shifts

pytest.importorskip("marble_line_ros.msg", reason="ROS 2 is not installed")

from rclpy.serialization import deserialize_message, serialize_message

from marble_line.line import messages
from marble_line.line.messages import Message, SlabGrade, Status
from marble_line.ros.convert import from_ros, ros_type, to_ros
from marble_line.vision.findings import Chip, Crack


def over_the_wire(value):
    kind = type(value)
    return from_ros(kind, deserialize_message(serialize_message(to_ros(value)), ros_type(kind)))


def test_everything_said_in_a_shift_survives_the_wire(tmp_path):
    said = said_in_shifts(tmp_path)
    assert {type(message) for message in said} == set(get_args(Message))
    for message in said:
        np.testing.assert_equal(vars(over_the_wire(message)), vars(message))


def test_numpy_scalars_and_ints_keep_their_values():
    grade = SlabGrade(
        *(3, "S", Status.GRADED, np.str_("A"), np.float32(0.5), ("A",), (3,)),
        chips=(Chip(1, 2, 3, 4, np.True_),),
        cracks=(Crack(1, 2, 3, 4, (np.float32(1.5), 2)),),
    )
    assert over_the_wire(grade) == grade


@pytest.mark.parametrize(
    "kind", [kind for kind in vars(messages).values() if dataclasses.is_dataclass(kind)]
)
def test_each_dataclass_has_exactly_the_fields_and_constants_of_its_interface(kind):
    from marble_line_ros.srv import Operate

    special = {messages.Request: Operate.Request, messages.Reply: Operate.Response}
    interface, hints = special.get(kind) or ros_type(kind), get_type_hints(kind)
    names = ["header" if name == "stamp" else name for name in hints]
    assert names == list(interface.get_fields_and_field_types())
    for hint in hints.values():
        if type(hint) is type(IntEnum):
            assert all(getattr(interface, member.name) == member for member in hint)
