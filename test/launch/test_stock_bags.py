"""Bags pass both ways between our recorder and replay and upstream's `ros2 bag`."""

import json
import signal
import subprocess

import pytest

pytest.importorskip("ros2bag", reason="`ros2 bag` comes with stock ROS 2 and is in no registry")

from support.bag_files import slabs
from support.graphs import Processes
from support.topics import inlet, outlet

from marble_line.line.messages import SlabGrade, SlabImage
from marble_line.sim.offline import OfflineLine
from marble_line.sim.prepare import SimOptions, prepare


def ros2_bag(*arguments):
    return subprocess.Popen(["ros2", "bag", *map(str, arguments)], stdout=subprocess.PIPE)


@pytest.mark.parametrize("storage", ["mcap", "sqlite3"])
def test_our_bag_plays_to_a_classifier_and_what_they_record_of_that_replays(
    observer, tmp_path, synthetic_model, marble_line, storage
):
    ours, theirs = tmp_path / "ours", tmp_path / "theirs"
    settings, plan = prepare(SimOptions(tmp_path, model=synthetic_model, slabs=3, record=ours))
    OfflineLine(settings, plan).run()
    info, _ = ros2_bag("info", ours).communicate()
    assert b"/slab/image | Type: marble_line_ros/msg/SlabImage | Count: 3 " in info

    def listeners(topic):
        return {each.node_name for each in observer.get_subscriptions_info_by_topic(topic)}

    grades = inlet(observer, SlabGrade)
    outlet(observer, SlabImage)  # it records only topics that have a publisher
    with Processes({"config": str(plan.settings_file)}) as graph:
        graph.start("classifier")
        graph.running["record"] = ros2_bag("record", "-a", "-s", storage, "-o", theirs)
        observer.until(lambda: listeners("/slab/image") == {"classifier", "rosbag2_recorder"})
        observer.until(lambda: "rosbag2_recorder" in listeners("/line/model"))
        patient = ("--delay", 3, "--wait-for-all-acked", 60_000)
        assert ros2_bag("play", ours, "--topics", "/slab/image", "--rate", 9, *patient).wait() == 0
        observer.until(lambda: len(grades) == 3)
        graph.running["record"].send_signal(signal.SIGINT)
        assert graph.running["record"].wait() == 0

    recorded = [slab.grade for slab in slabs(ours)]
    assert [(each.slab_id, each.scores) for each in grades] == [
        (each.slab_id, pytest.approx(each.scores, abs=1e-6)) for each in recorded
    ]
    replayed = json.loads(marble_line("replay", theirs, "--json").stdout)
    assert (replayed["slabs"], replayed["changed"], replayed["problems"]) == (3, 0, [])
