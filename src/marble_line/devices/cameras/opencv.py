"""Any camera or live stream that OpenCV can open."""

import os
import threading
import time
from pathlib import Path

import cv2
import numpy as np

from marble_line.devices.frame_grabber import FrameGrabber
from marble_line.devices.protocols import DeviceError, Frame
from marble_line.devices.settings import CameraSettings

# A lost camera is reported once, as an alarm. These would add lines to the log at every retry.
os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
if "OPENCV_LOG_LEVEL" not in os.environ:
    getattr(cv2.utils, "logging", cv2).setLogLevel(0)  # it moved in OpenCV 4.13

REOPEN_AFTER = 0.5
OPEN_TIME = 5.0


class OpenCvCamera:
    """A thread drains the capture, which would otherwise hand out a picture of the last slab."""

    def __init__(self, settings: CameraSettings) -> None:
        self._settings = settings
        self._stream: FrameGrabber[np.ndarray | None] = FrameGrabber(settings.timeout)
        self._closed = threading.Event()
        self._reader = threading.Thread(target=self._read, name="camera", daemon=True)

    def check(self) -> None:
        if Path(self._settings.source).is_file():
            raise DeviceError(
                f"camera.source {self._settings.source} is a recording; name a camera"
            )
        if not self._reader.ident:
            self._reader.start()
        if not self._stream.flows():
            raise self._no_frames()

    def capture(self) -> Frame:
        trigger = time.monotonic()
        self.check()
        pixels, delay = self._stream.take(trigger) or (None, 0.0)
        if pixels is None:
            raise self._no_frames()
        return Frame(np.ascontiguousarray(pixels[..., ::-1]), delay)

    def close(self) -> None:
        self._closed.set()
        if self._reader.ident:
            self._reader.join(2 * self._settings.timeout)

    def _read(self) -> None:
        capture = cv2.VideoCapture()
        while not self._closed.is_set():
            self._open(capture)
            while not self._closed.is_set() and capture.grab():
                exposed = time.monotonic() - self._settings.latency
                self._stream.offer(exposed, lambda: capture.retrieve()[1])
            capture.release()
            self._closed.wait(REOPEN_AFTER)

    def _open(self, capture: cv2.VideoCapture) -> None:
        source = self._settings.source
        if "://" in source:
            limits = [cv2.CAP_PROP_OPEN_TIMEOUT_MSEC, round(OPEN_TIME * 1000)]
            limits += [cv2.CAP_PROP_READ_TIMEOUT_MSEC, round(self._settings.timeout * 1000)]
            capture.open(source, cv2.CAP_FFMPEG, limits)
        elif source.isdecimal():
            capture.open(int(source))
        else:
            capture.open(source)
        # Its largest picture: a camera left to itself gives 640 x 480.
        capture.set(cv2.CAP_PROP_FRAME_WIDTH, 10_000)
        capture.set(cv2.CAP_PROP_FRAME_HEIGHT, 10_000)

    def _no_frames(self) -> DeviceError:
        # The source is left out because a stream's address may hold a password.
        return DeviceError(
            "the camera sends no new frames; check its cable and camera.source, "
            "and that no other program uses it"
        )


DRIVER = OpenCvCamera
