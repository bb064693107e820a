"""The GenICam driver against Aravis's fake GigE camera, each in a network of its own."""

import json
import subprocess
import sys
from pathlib import Path

from support.plants import needs

pytestmark = needs("arv-fake-gv-camera-0.8", "unshare", "ip")

SCRIPT = Path(__file__).parents[1] / "support/genicam_session.py"


def session(name):
    inside = 'ip link set lo up && exec "$@"'
    command = ["unshare", "--net", "--map-root-user", "sh", "-c", inside, "-", sys.executable]
    done = subprocess.run([*command, SCRIPT, name], capture_output=True, text=True, timeout=200)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_each_trigger_gives_one_new_frame_and_a_lost_camera_is_found_again():
    seen = session("software")
    assert "no GenICam camera is found" in seen["absent"]
    assert (seen["shapes"], seen["different"]) == ([[512, 512, 3]] * 3, 4)
    assert "GenICam camera" in seen["unplugged"]
    assert seen["back"] == ""


def test_a_hardware_trigger_gives_a_recent_frame_or_waits_for_the_next():
    seen = session("hardware")
    assert (seen["different"], seen["early"]) == (4, False)
    assert "no frame" in seen["unpulsed"]


def test_a_frame_with_a_lost_packet_is_never_delivered():
    outcomes = session("lossy")
    assert all("were lost" in each or "no frame" in each for each in outcomes)
    assert any("were lost" in each for each in outcomes)
