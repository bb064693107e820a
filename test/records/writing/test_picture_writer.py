import threading
from contextlib import closing

import numpy as np
import pytest
from support.shifts import assert_sound, offline, played, query, step_until, take_over

from marble_line.line.messages import Command, SlabImage, State, Task
from marble_line.line.slab import Slab
from marble_line.records.writing import picture_writer
from marble_line.records.writing.writer import ProductionRecord


def test_pictures_are_encoded_off_the_control_thread_and_saved_before_a_label(
    tmp_path, monkeypatch
):
    threads, encode, saved = set(), picture_writer.encode_image, []

    def noting_the_thread(*arguments):
        threads.add(threading.current_thread())
        return encode(*arguments)

    def check(message, _):
        if isinstance(message, Command) and message.task == Task.LABEL:
            saved.append(
                (tmp_path / "record" / picture_writer.image_path(message.slab_id)).exists()
            )

    monkeypatch.setattr(picture_writer, "encode_image", noting_the_thread)
    line = offline(tmp_path, 4)
    line.taps.append(check)
    assert_sound(played(line))
    assert threads and threading.current_thread() not in threads
    assert saved and all(saved)


@pytest.mark.parametrize("repaired", [False, True])
def test_a_picture_that_cannot_be_saved_holds_the_line_and_is_tried_again(tmp_path, repaired):
    line = offline(tmp_path, 3)
    (blocker := tmp_path / "record/images").write_text("a file where the folder belongs")
    step_until(line, lambda: line.shift.line.state == State.HELD)
    assert line.shift.line.alarms[0].name == "RECORD_FAILED"
    assert query(tmp_path, "SELECT count(image), count(label) FROM slabs") == [(0, 0)]
    if repaired:
        blocker.unlink()
        assert_sound(played(line))
    else:
        assert not take_over(line)("start").success


def test_a_picture_that_was_saved_just_before_a_crash_is_found_again(tmp_path):
    image = SlabImage(1.0, "RUN-000001", 0.0, np.zeros((8, 8, 3), np.uint8))
    for entries in ([image, Slab(image.slab_id, 1.0, image_stamp=1.0)], []):
        with closing(ProductionRecord(tmp_path / "record", "{}")) as record:
            record.begin_run(2.0)
            record.write(entries)
    assert query(tmp_path, "SELECT image FROM slabs") == [("images/RUN-000/RUN-000001.jpg",)]
