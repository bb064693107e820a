import time

import numpy as np
import pytest
from support.bench import problem, until

from marble_line.devices.factory import open_device
from marble_line.devices.settings import Devices
from marble_line.devices.stream import Stream


@pytest.mark.parametrize(("error", "word"), [(3.0, "future"), (-3.0, "past")])
def test_frames_from_a_wrong_clock_are_never_used(build, error, word):
    rig = build("ros-camera")
    rig.emulator.clock_error = error
    until(lambda: word in problem(rig.device.capture))


def test_padded_big_endian_twelve_bit_bayer_arrives_as_rgb(build):
    rig = build("ros-camera", bits=12)
    from sensor_msgs.msg import Image

    mosaic = np.tile(np.array([[4095, 2048], [2048, 0]], ">u2"), (4, 5))  # 8 pixels and padding
    layout = {"height": 8, "width": 8, "step": 20, "is_bigendian": 1, "encoding": "bayer_rggb16"}
    rig.emulator.picture = lambda: Image(**layout, data=mosaic.tobytes())
    assert (rig.device.capture().pixels == np.full((8, 8, 3), (255, 128, 0))).all()


def test_a_video_file_is_not_taken_for_a_camera(tmp_path):
    (tmp_path / "belt.avi").touch()
    section = {"backend": "opencv", "source": str(tmp_path / "belt.avi")}
    assert "is a recording" in problem(open_device("camera", Devices(camera=section)).capture)


def test_a_stream_that_missed_a_trigger_does_not_flow_on_the_strength_of_an_old_frame(monkeypatch):
    stream = Stream(timeout=0.05)
    monkeypatch.setattr(time, "monotonic", lambda: 10.0)  # so that the frame stays recent
    stream.offer(9.9, lambda: "old")
    assert stream.flows()
    assert stream.take(10.0) is None
    assert not stream.flows()
