"""Works the GenICam driver against Aravis's fake camera, and prints what it saw as JSON."""

import json
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from pathlib import Path

from marble_line.devices.aravis import call
from marble_line.devices.drivers import open_device
from marble_line.devices.protocols import DeviceError, look
from marble_line.devices.settings import CameraSettings


def problem(call):
    try:
        call()
    except DeviceError as error:
        return str(error)
    return ""


def driver(**settings):
    return closing(
        open_device(CameraSettings(backend="genicam", timeout=1.25, exposure=0.01, **settings))
    )


@contextmanager
def fake_camera(camera, *options, unplug=False):
    """Unless it is to be unplugged, the driver lets go first, which spares it many retries."""
    command = ["arv-fake-gv-camera-0.8", "-i", "127.0.0.1", *options]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        try:
            deadline = time.monotonic() + 30
            while ":0F74" not in Path("/proc/net/udp").read_text():  # GigE Vision's port
                assert time.monotonic() < deadline
                time.sleep(0.02)
            while failure := problem(camera.check):
                assert time.monotonic() < deadline, failure
            yield
            if not unplug:
                camera.close()
        finally:
            process.kill()


def whole_frame(take):
    """On a busy computer even loopback loses packets."""
    for _ in range(10):
        try:
            return take()
        except DeviceError as error:
            failure = error
    raise failure


def different(frames):
    return len({frame.pixels.tobytes() for frame in frames})


def software():
    with driver() as camera, driver(address="127.0.0.1") as named:
        seen = {"absent": problem(camera.check), "shapes": []}
        with fake_camera(camera, unplug=True):
            seen["different"] = different(whole_frame(camera.capture) for _ in range(4))
            camera.close()
            for name in ("RGB8", "BayerRG8", "Mono16"):
                with driver(address="127.0.0.1", pixel_format=name) as other:
                    seen["shapes"].append(whole_frame(other.capture).pixels.shape)
            named.check()
        seen["unplugged"] = problem(named.check)
        with fake_camera(named):
            return seen | {"back": problem(lambda: whole_frame(named.capture))}


def hardware():
    """The fake has no input line, so running free stands for a wire that keeps pulsing."""
    with driver(address="127.0.0.1", trigger="Line0") as camera, fake_camera(camera):
        frames = [whole_frame(lambda: look(camera))]
        unpulsed = problem(camera.capture)

        def pulsed():
            camera.check()
            call("camera_set_string", camera._camera, "TriggerMode", "Off")
            return camera.capture()

        frames += [whole_frame(pulsed) for _ in range(3)]
    early = any(frame.delay < 0 for frame in frames)
    return {"different": different(frames), "early": early, "unpulsed": unpulsed}


def lossy():
    with driver(address="127.0.0.1") as camera, fake_camera(camera, "-r", "200"):
        return [problem(camera.capture) for _ in range(4)]


print(json.dumps(globals()[sys.argv[1]]()))
