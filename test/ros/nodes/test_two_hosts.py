"""Nodes on two hosts, in network namespaces joined by a cable of their own."""

import os
import shutil
import subprocess
import sys
from contextlib import ExitStack

import pytest
from support.graphs import STATIONS, Processes, needs_ros, wait_until
from support.shifts import assert_sound, planned, query

pytestmark = [
    needs_ros,
    pytest.mark.skipif(
        not shutil.which("ip") or os.geteuid() != 0, reason="network namespaces need root and `ip`"
    ),
]


def ip(*words):
    return subprocess.run(["ip", *words], check=True, capture_output=True).stdout


def on(host, peer):
    return ("ip", "netns", "exec", host, "env", f"ROS_STATIC_PEERS=10.77.0.{peer}")


@pytest.fixture
def hosts():
    names = [f"marble-{role}-{os.getpid()}" for role in ("line", "grader")]
    try:
        for name in names:
            ip("netns", "add", name)
    except subprocess.CalledProcessError as error:
        pytest.skip(f"network namespaces cannot be made here: {error.stderr}")
    ip("-n", names[0], "link", "add", "cable", "type", "veth", "peer", "cable", "netns", names[1])
    for number, name in enumerate(names, 1):
        ip("-n", name, "address", "add", f"10.77.0.{number}/24", "dev", "cable")
        ip("-n", name, "link", "set", "lo", "up")
        ip("-n", name, "link", "set", "cable", "up")
    # Fast DDS lists the interfaces once, and a new one takes up to a second to count as running.
    wait_until(
        lambda: all(b"state UP" in ip("-n", each, "link", "show", "cable") for each in names)
    )
    yield names
    for name in names:
        ip("netns", "delete", name)


TALKING = """
import select, sys, rclpy
from std_msgs.msg import String
from marble_line.ros.runtime import ros_context
with ros_context():
    hello = rclpy.create_node(sys.argv[1]).create_publisher(String, "hello", 1)
    print("up", flush=True)
    while not select.select([sys.stdin], [], [], 0.1)[0]:
        hello.publish(String(data=sys.argv[1]))
"""

#: For long enough that every node has announced itself several times.
LISTENING = """
import rclpy
from std_msgs.msg import String
rclpy.init()
node, heard = rclpy.create_node("stranger"), []
node.create_subscription(String, "hello", lambda message: heard.append(message.data), 9)
while min(heard.count("opened"), heard.count("invited")) < 30:
    rclpy.spin_once(node)
print(*sorted(set(heard)))
"""


def test_on_stock_ros_another_host_finds_only_nodes_that_were_opened_to_it(hosts, ros_domain):
    def python(host, *settings):
        stock = ("ROS_DISTRO=jazzy", "ROS_AUTOMATIC_DISCOVERY_RANGE=SUBNET")
        return ["ip", "netns", "exec", host, "env", *stock, *settings, sys.executable, "-c"]

    nodes = {
        "by_default": (),
        "opened": ("ROS_AUTOMATIC_DISCOVERY_RANGE=SYSTEM_DEFAULT",),
        "invited": ("ROS_STATIC_PEERS=10.77.0.2",),
    }
    with ExitStack() as running:
        for name, settings in nodes.items():
            command = [*python(hosts[0], *settings), TALKING, name]
            node = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
            assert running.enter_context(node).stdout.readline() == b"up\n"
        seen = subprocess.check_output([*python(hosts[1]), LISTENING], timeout=120)
    assert seen.split() == [b"invited", b"opened"]


def test_the_belt_holds_while_the_link_is_cut_and_the_run_completes_after(
    hosts, ros_domain, tmp_path
):
    _, plan = planned(tmp_path, slabs=10)
    line, grader = hosts

    def state():
        sql = "SELECT subject FROM events WHERE kind = 'state' ORDER BY rowid DESC LIMIT 1"
        return query(tmp_path, sql)[0][0]

    def stacked():
        return (tmp_path / "record" / "images").exists() and query(
            tmp_path, "SELECT id FROM slabs WHERE place = 'placed'"
        )

    with Processes(plan.parameters) as graph:
        others = [name for name in [*STATIONS, "world"] if name != "classifier"]
        graph.start_together("world", others, prefix=on(line, peer=2))
        graph.start("classifier", prefix=on(grader, peer=1))
        wait_until(stacked)
        ip("-n", grader, "link", "set", "cable", "down")
        wait_until(lambda: state() == "HELD")
        alarms = query(tmp_path, "SELECT subject, detail FROM events WHERE kind = 'alarm'")
        assert alarms[-1] == ("STATION_SILENT", "classifier: nothing is heard from the classifier")
        ip("-n", grader, "link", "set", "cable", "up")
        wait_until(lambda: graph.running["world"].poll() is not None)
    assert_sound(plan.result())
    assert plan.result()["placed"] >= 8
