"""The line as one process a node, over real DDS."""

import socket
import subprocess
import sys
from contextlib import suppress

import httpx
import pytest
from support.graphs import STATIONS, Processes, needs_ros
from support.shifts import assert_sound, planned, query
from support.topics import inlet

from marble_line.bringup.graph import nodes_of
from marble_line.line.controller.machine.packml import PRODUCING
from marble_line.line.messages import LineState, SlabGrade, SlabImage

pytestmark = needs_ros


def subscribe_with_unsuitable_qos(observer, topic):
    """Such a listener hears nothing, and must not keep the line from starting."""
    from marble_line.ros.convert import ros_type
    from marble_line.ros.topics import TOPICS

    observer.create_subscription(ros_type(SlabImage), topic, print, TOPICS[LineState].qos)


def test_a_shift_with_a_real_model_runs_and_every_process_ends_cleanly(
    observer, tmp_path, synthetic_model
):
    from diagnostic_msgs.msg import DiagnosticArray

    from marble_line.sim.prepare import SimOptions, prepare

    settings, plan = prepare(SimOptions(tmp_path, model=synthetic_model, slabs=5))
    nodes, grades, reporting = nodes_of(settings, simulated=True), inlet(observer, SlabGrade), set()
    observer.create_subscription(
        DiagnosticArray, "/diagnostics", lambda report: reporting.add(report.status[0].name), 100
    )
    with Processes(plan.parameters) as graph:
        for name in nodes:
            graph.start(name)
        observer.until(lambda: graph.running["world"].poll() is not None)
        assert graph.stop() == dict.fromkeys(nodes, 0)
    assert_sound(plan.result())
    assert plan.result()["placed"] + plan.result()["review"] == 5
    assert [grade.slab_id for grade in grades] == [
        row[0] for row in query(tmp_path, "SELECT id FROM slabs")
    ]
    assert reporting == set(nodes)


@pytest.mark.timeout(900)
def test_each_node_and_then_all_of_them_are_killed_in_mid_run(observer, tmp_path):
    victims = [*([name] for name in STATIONS), list(STATIONS)]
    _, plan = planned(tmp_path, slabs=42)
    states = inlet(observer, LineState)

    def stacked():
        return query(tmp_path, "SELECT count(*) FROM slabs WHERE place = 'placed'")[0][0]

    def producing_beyond(count):
        return states[-1].state in PRODUCING and len(states[-1].slabs) > 1 and stacked() > count

    with Processes(plan.parameters) as graph:
        for name in [*STATIONS, "world"]:
            graph.start(name)
        observer.until(lambda: states)
        for names in victims:
            before = stacked()
            observer.until(lambda count=before: producing_beyond(count))
            graph.kill(*names)
            for name in names:
                graph.start(name)
        observer.until(lambda: graph.running["world"].poll() is not None)
    result = plan.result()
    assert_sound(result)
    assert result["placed"] > result["fed"] / 2
    assert query(tmp_path, "SELECT count(*) FROM runs") == [(3,)]


def test_a_dead_node_holds_the_line_until_it_is_back(observer, tmp_path):
    _, plan = planned(tmp_path, slabs=5)
    states = inlet(observer, LineState, "/north/")
    in_north = ("-r", "__ns:=/north")
    subscribe_with_unsuitable_qos(observer, "/north/slab/image")
    with Processes(plan.parameters) as graph:
        others = [name for name in [*STATIONS, "world"] if name != "scanner"]
        graph.start_together("world", others, *in_north)
        graph.start("scanner", *in_north)
        observer.until(lambda: states and states[-1].slabs)
        graph.kill("scanner")
        observer.until(lambda: states[-1].state.name == "HELD")
        assert ("STATION_SILENT", "scanner") in [(a.name, a.place) for a in states[-1].alarms]
        graph.start("scanner", *in_north)
        observer.until(lambda: graph.running["world"].poll() is not None)
    assert_sound(plan.result())


def test_the_line_runs_on_when_its_view_and_console_are_killed_and_both_come_back(
    observer, tmp_path
):
    from visualization_msgs.msg import MarkerArray

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    _, plan = planned(tmp_path, slabs=1000, settings={"console": {"port": port}})
    plan = plan.model_copy(update={"speed": 2.0})  # which leaves the others a core to start on
    plan.file.write_text(plan.model_dump_json())
    states, scenes = inlet(observer, LineState), []
    observer.create_subscription(MarkerArray, "view/scene", scenes.append, 1)

    def both_show_the_line():
        with suppress(httpx.TransportError):
            page = httpx.get(f"http://127.0.0.1:{port}/live", trust_env=False).json()
            return page["heard"] and scenes and "slabs" in {each.ns for each in scenes[-1].markers}

    with Processes(plan.parameters) as graph:
        graph.start_together("world", [*STATIONS, "world"])
        for _ in range(2):
            scenes.clear()
            graph.start("view")
            graph.start("console")
            observer.until(both_show_the_line)
            graph.kill("view", "console")
            observer.until(lambda: states)
            stacked = states[-1].finished
            observer.until(lambda before=stacked: states[-1].finished > before)
    assert query(tmp_path, "SELECT subject FROM events WHERE kind = 'alarm'") == []
    assert plan.result()["misrouted"] == 0


def test_ctrl_c_ends_a_starting_node_though_a_library_would_swallow_it(ros_domain):
    program = """if True:
        import runpy, signal, sys

        class Careless:
            def find_spec(self, name, *_):
                if name == "rclpy":
                    try:
                        signal.raise_signal(signal.SIGINT)
                    except BaseException:
                        pass

        sys.meta_path.insert(0, Careless())
        runpy.run_module("marble_line.ros")
    """
    assert subprocess.run([sys.executable, "-c", program, "view"], timeout=60).returncode == 0
