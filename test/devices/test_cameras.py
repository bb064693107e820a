import socket
import subprocess
import sys
import time

import numpy as np
import pytest
from support.bench import problem, until

from marble_line.common.images import encode_image
from marble_line.devices.drivers import open_device
from marble_line.devices.frame_grabber import FrameGrabber
from marble_line.devices.settings import DeviceSettings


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


def camera_info(focal_length=100.0, model="plumb_bob"):
    from sensor_msgs.msg import CameraInfo

    matrix = [focal_length, 0.0, 44.0, 0.0, focal_length, 29.0, 0.0, 0.0, 1.0]
    coefficients = [-0.3, 0.1, 0.0, 0.0, 0.0]
    return CameraInfo(width=88, height=59, k=matrix, d=coefficients, distortion_model=model)


def test_the_camera_info_beside_the_image_gives_the_lens(build):
    rig = build("ros-camera")
    assert rig.device.capture().lens is None
    rig.emulator.info = camera_info()
    until(lambda: rig.device.capture().lens)
    assert rig.device.capture().lens.coefficients[0] == -0.3
    rig.emulator.info = camera_info(focal_length=0.0)  # as an uncalibrated driver sends
    until(lambda: rig.device.capture().lens is None)
    rig.emulator.info = camera_info(model="omni")
    until(lambda: "distortion_model" in problem(rig.device.capture))


@pytest.mark.parametrize(
    ("settings", "topic"),
    [
        ({"topic": "/left/image_raw"}, "/left/camera_info"),
        ({"topic": "image"}, "camera_info"),
        ({"topic": "left/image_rect_color"}, ""),
        ({"info_topic": "none"}, ""),
        ({"topic": "image_rect", "info_topic": "lens"}, "lens"),
    ],
)
def test_a_rectified_image_is_not_straightened_twice(settings, topic):
    pytest.importorskip("rclpy")
    from marble_line.ros.backends.cameras.ros import _info_topic

    assert _info_topic(DeviceSettings(camera=settings).camera) == topic


def test_a_video_file_is_not_taken_for_a_camera(tmp_path):
    (tmp_path / "belt.avi").touch()
    section = {"backend": "opencv", "source": str(tmp_path / "belt.avi")}
    assert "is a recording" in problem(open_device(DeviceSettings(camera=section).camera).capture)


def test_a_stream_that_missed_a_trigger_does_not_flow_on_the_strength_of_an_old_frame(monkeypatch):
    stream = FrameGrabber(timeout=0.05)
    monkeypatch.setattr(time, "monotonic", lambda: 10.0)  # so that the frame stays recent
    stream.offer(9.9, lambda: "old")
    assert stream.flows()
    assert stream.take(10.0) is None
    assert not stream.flows()


@pytest.mark.slow
def test_a_stream_that_is_down_adds_nothing_to_the_log():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        source = f"rtsp://127.0.0.1:{closed.getsockname()[1]}/live"
        program = f"""if True:
            from marble_line.devices import drivers, protocols, settings
            section = settings.CameraSettings(backend="opencv", source="{source}")
            camera = drivers.open_device(section)
            try:
                camera.check()
            except protocols.DeviceError:
                print("reported")
            camera.close()
        """
        done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("reported\n", "")


def test_a_compressed_topic_is_read(build):
    topic = "camera/image_raw/compressed"
    rig = build("ros-camera", wait=False, topic=topic)
    from sensor_msgs.msg import CompressedImage

    rgb = np.full((8, 8, 3), (200, 120, 40), np.uint8)
    with rig.bench.lock:
        rig.emulator.picture = lambda: CompressedImage(format="png", data=encode_image(rgb, ".png"))
        rig.emulator.topic = topic
    until(lambda: not problem(rig.device.capture))
    assert (rig.device.capture().pixels == rgb).all()
