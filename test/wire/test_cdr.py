import json
from pathlib import Path
from typing import get_args

import numpy as np
import pytest
from support.graphs import needs_ros
from support.shifts import said_in_shifts

from marble_line.line.messages import Message
from marble_line.wire import cdr
from marble_line.wire.fields import PACKAGE, type_name


@pytest.fixture(scope="module")
def said(tmp_path_factory):
    messages = said_in_shifts(tmp_path_factory.mktemp("shifts"))
    assert set(map(type, messages)) == set(get_args(Message))
    return messages


def test_everything_said_in_a_shift_comes_back_from_its_bytes(said):
    for message in said:
        np.testing.assert_equal(vars(cdr.decode(type(message), cdr.encode(message))), vars(message))


@needs_ros
def test_rclpy_reads_our_bytes_and_we_read_its(said):
    from rclpy.serialization import deserialize_message, serialize_message

    from marble_line.ros.convert import from_ros, ros_type, to_ros

    for message in said:
        kind = type(message)
        theirs = from_ros(kind, deserialize_message(bytes(cdr.encode(message)), ros_type(kind)))
        ours = cdr.decode(kind, serialize_message(to_ros(message)))
        np.testing.assert_equal([vars(theirs), vars(ours)], [vars(message)] * 2)


@needs_ros
@pytest.mark.parametrize("kind", get_args(Message))
def test_type_hashes_are_those_of_ros_s_own_generator(kind):
    import marble_line_ros

    folders = (each / "share" / PACKAGE for each in Path(marble_line_ros.__file__).parents)
    share = next(folder for folder in folders if folder.is_dir())
    hashes = json.loads((share / "msg" / f"{kind.__name__}.json").read_text())["type_hashes"]
    assert {"type_name": type_name(kind), "hash_string": cdr.type_hash(type_name(kind))} in hashes
