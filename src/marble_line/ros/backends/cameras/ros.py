"""Any camera whose ROS driver publishes a stream of `Image` or `CompressedImage` messages."""

import time

from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy, qos_profile_sensor_data
from sensor_msgs.msg import CameraInfo, CompressedImage, Image

from marble_line.common.errors import MarbleLineError
from marble_line.devices.frame_grabber import FrameGrabber
from marble_line.devices.protocols import DeviceError, Frame
from marble_line.devices.settings import CameraSettings
from marble_line.ros.images import to_rgb
from marble_line.vision.camera import camera_info
from marble_line.vision.camera.pixel_formats import COMPRESSED
from marble_line.wire.fields import from_time

#: How far ahead of ours a driver's clock may be. Further, and old frames would pass for new.
CLOCK_SKEW = 0.02


def _info_topic(settings: CameraSettings) -> str:
    """Empty if there is none. A rectified image has had the lens's distortion undone already."""
    if settings.info_topic:
        return "" if settings.info_topic == "none" else settings.info_topic
    namespace, slash, name = settings.topic.removesuffix(COMPRESSED).rpartition("/")
    return "" if "rect" in name.split("_") else f"{namespace}{slash}camera_info"


class TopicCamera:
    """Takes the first frame on an image topic that was exposed after the trigger."""

    def __init__(self, settings: CameraSettings, node: Node) -> None:
        self._settings, self._node = settings, node
        self._stream: FrameGrabber[Image | CompressedImage] = FrameGrabber(settings.timeout)
        self._proven = False
        self._age: float | None = None  # of the last frame, when it arrived
        reliability = (
            ReliabilityPolicy.RELIABLE if settings.reliable else ReliabilityPolicy.BEST_EFFORT
        )
        self._subscription = node.create_subscription(
            CompressedImage if settings.topic.endswith(COMPRESSED) else Image,
            settings.topic,
            self._receive,
            QoSProfile(depth=1, reliability=reliability),
        )
        self._info: CameraInfo | None = None
        self._info_subscription = None
        if topic := _info_topic(settings):
            self._info_subscription = node.create_subscription(
                CameraInfo, topic, self._on_info, qos_profile_sensor_data
            )

    def check(self) -> None:
        if not self._proven:
            self.capture()
        elif not self._stream.flows():
            raise self._no_frames()

    def capture(self) -> Frame:
        self._proven = False
        if not (taken := self._stream.take(time.monotonic())):
            raise self._no_frames()
        try:
            pixels = to_rgb(taken[0], self._settings.bits)
        except MarbleLineError as error:
            raise DeviceError(f"{self._subscription.topic_name}: {error}") from error
        frame = Frame(pixels, delay=taken[1], lens=self._lens())
        self._proven = True
        return frame

    def close(self) -> None:
        self._node.destroy_subscription(self._subscription)
        if self._info_subscription:
            self._node.destroy_subscription(self._info_subscription)

    def _on_info(self, info: CameraInfo) -> None:
        self._info = info

    def _lens(self) -> camera_info.CameraInfo | None:
        """The lens from `CameraInfo`. Its absence is an error only if `info_topic` is set."""
        named, topic = self._settings.info_topic not in ("", "none"), _info_topic(self._settings)
        if self._info is None or not self._info.k[0]:  # zeros mean that it is not calibrated
            if named:
                raise DeviceError(f"no calibrated CameraInfo on {topic}; calibrate the camera")
            return None
        try:
            return (
                camera_info.CameraInfo.from_message(self._info, topic)
                if named or any(self._info.d)
                else None
            )
        except MarbleLineError as error:
            raise DeviceError(f"{error}; or set camera.info_topic to none") from error

    def _now(self) -> float:
        return self._node.get_clock().now().nanoseconds / 1e9

    def _receive(self, image: Image | CompressedImage) -> None:
        """A stamp counts only for the frame's age, so that setting the clock costs one frame."""
        self._age = self._now() - from_time(image.header.stamp)
        if self._age > -CLOCK_SKEW:
            exposed = time.monotonic() - self._age - self._settings.latency
            self._stream.offer(exposed, lambda: image)

    def _no_frames(self) -> DeviceError:
        topic, age, self._age = self._subscription.topic_name, self._age, None
        if age is not None and not -CLOCK_SKEW < age < self._settings.timeout / 2:
            return DeviceError(
                f"frames on {topic} are stamped {abs(age):.2f} s in the "
                f"{'past' if age > 0 else 'future'}; stamp them, and synchronise the clocks"
            )
        return DeviceError(
            f"no new frames on {topic}; start the camera's driver, free running, "
            "and set camera.reliable to false if it publishes best effort"
        )


DRIVER = TopicCamera
