import json

import pytest

pytest.importorskip("marble_line_ros.msg", reason="ROS 2 is not installed")

from std_srvs.srv import Trigger

from marble_line.ros.visualization import rqt

NAMES = "belt/state line/state slab/grade view/annotated line/start line/stop line/reset"


@pytest.mark.parametrize(("namespace", "prefix"), [("/", "/"), ("/hall/east", "/hall/east/")])
def test_the_layout_follows_the_namespace(namespace, prefix):
    perspective, names = rqt.layout(namespace)
    assert names == {prefix + name for name in NAMES.split()}
    assert f"'{prefix}belt/state/speed'" in json.dumps(json.loads(perspective))


def test_it_waits_for_what_the_panels_need_and_names_what_never_came(observer):
    observer.create_service(Trigger, "line/start", lambda _, response: response)
    assert rqt.missing_after(60, observer, {"/line/start", "/rosout"}) == set()
    assert rqt.missing_after(0, observer, {"/line/start", "/line/stop"}) == {"/line/stop"}
