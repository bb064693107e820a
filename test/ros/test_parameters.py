import pytest

pytest.importorskip("marble_line_ros.msg", reason="ROS 2 is not installed")

from rclpy.node import Node
from rclpy.parameter import Parameter

from marble_line.common.errors import UsageError
from marble_line.ros.parameters import declare_settings


def declared(overrides):
    given = [Parameter(name, value=value) for name, value in overrides.items()]
    node = Node(
        "conveyor", parameter_overrides=given, automatically_declare_parameters_from_overrides=True
    )
    return node, declare_settings(node, ("belt", "routing", "devices.camera"))


def test_overrides_are_checked_and_declared_with_help(observer):
    node, settings = declared({"belt.height": 1, "routing": '[{"grade": "A", "pallet": "best"}]'})
    assert repr(node.get_parameter("belt.height").value) == "1.0"
    assert settings.routing[0].pallet == "best"
    described = node.describe_parameter("belt.speed")
    assert (described.description, described.additional_constraints) == (
        "Speed while producing, m/s",
        "≥ 0.02, ≤ 2",
    )
    assert not node.has_parameter("layout.pick")


@pytest.mark.parametrize(
    ("overrides", "complaint"),
    [
        ({"belt.sped": 1.0}, "did you mean 'speed'"),
        ({"belt.speed": -1.0}, "belt.speed"),
        ({"belt.speed": 1.5}, "lower belt.speed"),
        ({"routing": "[{"}, "JSON"),
        ({"config": "/no/such.yaml"}, "No such file"),
    ],
)
def test_a_wrong_parameter_is_refused(observer, overrides, complaint):
    with pytest.raises(UsageError, match=complaint):
        declared(overrides)


def test_a_streams_password_reaches_the_driver_and_no_parameter(observer):
    node, settings = declared({"devices.camera.source": "rtsp://admin:sesame@127.0.0.1/live"})
    assert "sesame" in settings.devices.camera.source
    assert "sesame" not in node.get_parameter("devices.camera.source").value
