import os

import pytest

from marble_line.ros import discovery


@pytest.mark.parametrize(
    ("given", "used"),
    [
        ({}, "LOCALHOST"),
        ({discovery.RANGE: ""}, "LOCALHOST"),
        ({discovery.RANGE: "SUBNET"}, "SUBNET"),
        ({discovery.RANGE: "SUBNET", "ROS_DISTRO": "jazzy"}, "LOCALHOST"),
        ({discovery.RANGE: "SYSTEM_DEFAULT", "ROS_DISTRO": "jazzy"}, "SYSTEM_DEFAULT"),
        ({discovery.RANGE: "OFF", "ROS_DISTRO": "jazzy"}, "OFF"),
    ],
)
def test_only_a_users_own_choice_opens_the_line_to_other_machines(monkeypatch, given, used):
    monkeypatch.setattr(os, "environ", dict(given))
    discovery.stay_on_this_machine_by_default()
    assert os.environ[discovery.RANGE] == used
