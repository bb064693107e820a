from types import SimpleNamespace

import pytest

pytest.importorskip("rclpy")

from marble_line.line.messages import BeltState
from marble_line.ros.timing import BeltClock


def taken(*stamps_and_arrivals):
    clock, states = BeltClock(), enumerate(stamps_and_arrivals)
    return [
        clock.local(BeltState(stamp, "e", number, 0, 0.25, True, (), False), arrived).stamp
        for number, (stamp, arrived) in states
    ]


@pytest.mark.parametrize("step", [0, -3600, 3600, 1.5, -0.5])
def test_a_reading_is_as_old_as_it_is_whatever_the_senders_clock_does(step):
    readings = [(1000.0, 50.0), (1000.02, 50.02), (1000.04 + step, 50.04), (1000.06 + step, 50.06)]
    assert taken(*readings) == pytest.approx([50.0, 50.02, 50.04, 50.06], abs=0.001)


def test_readings_that_were_held_up_are_not_taken_for_fresh():
    readings = [(1000.0, 50.0), (1000.02, 55.0), (1000.04, 55.0)]
    assert taken(*readings) == pytest.approx([50.0, 50.02, 50.04], abs=0.001)


def test_a_thread_that_is_held_up_sees_no_step_of_the_wall_clock(monkeypatch):
    from marble_line.ros import timing

    steady, wall = iter([10.0, 11.0, 11.0, 11.0]), iter([1010.0, 1011.0])
    clocks = SimpleNamespace(monotonic=steady.__next__, time=wall.__next__)
    monkeypatch.setattr(timing, "time", clocks)
    assert timing.wall_clock_offset() == 1000.0
