"""The shipped layouts, in upstream's rviz2 and rqt."""

import os

import pytest
from support.launches import including, launch_pytest

pytest.importorskip("rqt_gui", reason="the viewers come with a stock ROS 2 desktop install")
pytestmark = pytest.mark.skipif("DISPLAY" not in os.environ, reason="the viewers need a screen")

from support.graphs import STATIONS, Processes
from support.shifts import planned


@launch_pytest.fixture
def viewers(ros_domain, tmp_path, exits, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    _, plan = planned(tmp_path, slabs=1000)
    with Processes(plan.parameters) as graph:
        graph.start_together("line", [*STATIONS, "view", "world"], "-r", "__ns:=/east")
        yield including("view.launch.py", exits, {"rqt": "true", "namespace": "east"})


@pytest.mark.launch(fixture=viewers)
def test_every_panel_listens_to_the_line_in_its_namespace(observer, exits):
    wanted = {
        "rviz": "view/scene view/camera view/annotated view/robot_description",
        "robot_state_publisher": "view/joint_states",
        "transform_listener": "view/tf view/tf_static",
        "rqt_gui_cpp": "view/annotated",
        "rqt_gui_py": "belt/state line/state slab/grade",
    }

    def listens(viewer, topic):
        subscriptions = observer.get_subscriptions_info_by_topic(f"/east/{topic}")
        return any(each.node_name.startswith(viewer) for each in subscriptions)

    pairs = [(viewer, topic) for viewer, topics in wanted.items() for topic in topics.split()]
    observer.until(lambda: exits.codes or all(listens(*pair) for pair in pairs))
    assert exits.codes == {}
