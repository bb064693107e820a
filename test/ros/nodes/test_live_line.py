"""A line on real time, as `run` starts it, beside a clock that is set and a bag that is played."""

import sys
from dataclasses import replace

import pytest
from support.bench import SLOW_BELT
from support.graphs import STATIONS, Processes, needs_ros
from support.shifts import planned, query
from support.topics import inlet

from marble_line.bringup.settings import Settings
from marble_line.bringup.startup import prepare_line
from marble_line.common.errors import UsageError
from marble_line.line.controller.machine.packml import PRODUCING
from marble_line.line.messages import BeltState, LineState, Request, SlabImage, State, StationStatus

pytestmark = needs_ros

#: Runs the program that follows `python -c`, with a wall clock that a file sets.
WITH_A_CLOCK_TO_SET = """
import pathlib, sys, time
true_time, file = time.time, pathlib.Path(sys.argv[1])
time.time = lambda: true_time() + float(file.read_text())
exec(sys.argv[-1])
"""


def test_neither_a_clock_step_nor_an_old_message_disturbs_it(observer, tmp_path):
    from marble_line_ros.srv import Operate

    from marble_line.common.files import write_atomically
    from marble_line.ros import convert
    from marble_line.ros.topics import OPERATE, TOPICS

    settings, plan = planned(
        tmp_path,
        slabs=4,
        settings={"slabs": {"formats": [{"length": 0.3, "width": 0.3}]}, "belt": SLOW_BELT},
    )
    plan = plan.model_copy(update={"lockstep": False, "attended": False})
    plan.save(settings)
    write_atomically(clock := tmp_path / "clock", b"0")
    states, belts, images = (inlet(observer, kind) for kind in (LineState, BeltState, SlabImage))
    statuses, operate = inlet(observer, StationStatus), observer.create_client(Operate, OPERATE)

    def ask(*fields):
        call = operate.call_async(convert.to_ros(Request(*fields), Operate.Request()))
        observer.until(call.done)
        return call.result().success

    def play(*messages):
        """As from a bag of a minute ago, in which each station had another boot."""
        for message in messages:
            topic = TOPICS[kind := type(message)]
            outlet = observer.create_publisher(convert.ros_type(kind), topic.name, topic.qos)
            observer.until(lambda outlet=outlet: outlet.get_subscription_count() > 1)
            outlet.publish(convert.to_ros(replace(message, stamp=message.stamp - 60)))

    with Processes(plan.parameters) as graph:
        prefix = [sys.executable, "-c", WITH_A_CLOCK_TO_SET, str(clock)]
        graph.start_together("line", [*STATIONS, "world"], prefix=prefix)
        observer.until(lambda: states and [each.code for each in states[-1].alarms] == [403])
        observer.until(operate.service_is_ready)
        assert ask("bays_empty", "", "yes") and ask("reset")
        observer.until(lambda: states[-1].state == State.IDLE)
        assert ask("start")
        for count, seconds in enumerate((b"-3600", b"86400"), 1):
            observer.until(lambda count=count: len(images) == count and belts[-1].speed > 0.1)
            write_atomically(clock, seconds)
        play(replace(belts[0], epoch="old.1"), replace(statuses[0], boot="old"), images[0])
        observer.until(lambda: states[-1].finished == 4 or states[-1].state not in PRODUCING)
        # This is read before the nodes end, since one that ends first is rightly missed.
        troubles = "SELECT kind, subject FROM events WHERE kind IN ('alarm', 'doubt')"
        assert query(tmp_path, troubles) == []
    assert query(tmp_path, "SELECT place FROM slabs") == [("placed",)] * 4
    steps = query(tmp_path, "SELECT round(detail) FROM events WHERE kind = 'clock'")
    assert steps == [(-3600,), (90000,)]


def test_run_refuses_a_model_of_another_calibration(tmp_path, synthetic_model):
    from marble_line.grading.model import Model

    model = Model.load(synthetic_model)
    card = model.card.model_copy(update={"calibration": "0123abcd"})
    replace(model, card=card).save(tmp_path / "other.marble")
    Settings.load().changed({"classifier": {"model": "other.marble"}}).save(tmp_path / "line.yaml")
    with pytest.raises(UsageError, match="taught under camera calibration 0123abcd"):
        prepare_line(tmp_path / "line.yaml", None, False, tmp_path, print)
