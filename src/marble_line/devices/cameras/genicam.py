"""Any GigE Vision or USB3 Vision camera, through Aravis, with a software or a hardware trigger."""

import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from types import SimpleNamespace

from marble_line.common.errors import ImageError
from marble_line.devices import aravis
from marble_line.devices.aravis import RawFrame, call
from marble_line.devices.protocols import DeviceError, Frame
from marble_line.devices.settings import CameraSettings
from marble_line.vision.camera.pixel_formats import to_rgb

SOFTWARE = "Software"

#: ROS's name and the channels for each layout that GenICam names.
_LAYOUTS = {
    "Mono": ("mono", 1),
    "RGB": ("rgb", 3),
    "BGR": ("bgr", 3),
    "BayerRG": ("bayer_rggb", 1),
    "BayerGR": ("bayer_grbg", 1),
    "BayerGB": ("bayer_gbrg", 1),
    "BayerBG": ("bayer_bggr", 1),
}


class GenICamCamera:
    """Takes one frame for each trigger, at a fixed exposure, gain and white balance."""

    def __init__(self, settings: CameraSettings) -> None:
        self._settings = settings
        self._camera = self._stream = 0
        self._format = ("", 0, 0)  # ROS's name for it, its bytes a pixel, and its bits
        self._newest: RawFrame | None = None  # that has arrived, and is not used yet

    def check(self) -> None:
        with self._opened():
            # Aravis may answer a read from its cache, but a write has to reach the camera.
            self._set("TriggerSource", self._settings.trigger)
            self._drain()

    def capture(self) -> Frame:
        if self._settings.trigger == SOFTWARE:
            return self.capture_now()
        asked = time.time()
        with self._opened():
            self._drain()
            frame, self._newest = self._newest, None
            if frame is None or not 0 <= asked - frame.arrived <= self._settings.latency:
                frame = self._await_frame()
        return self._converted(frame, max(frame.arrived - asked, 0.0))

    def capture_now(self) -> Frame:
        """Expose one frame now, whatever the trigger's source is otherwise."""
        asked, wired = time.monotonic(), self._settings.trigger != SOFTWARE
        with self._opened():
            if wired:
                self._set("TriggerSource", SOFTWARE)
            self._drain()
            self._newest = None
            call("camera_software_trigger", self._camera)
            delay = time.monotonic() - asked
            frame = self._await_frame()
            if wired:
                self._set("TriggerSource", self._settings.trigger)
        return self._converted(frame, delay)

    def close(self) -> None:
        if self._stream:
            with suppress(DeviceError):
                call("camera_stop_acquisition", self._camera)
        aravis.release(self._stream)
        aravis.release(self._camera)
        self._camera, self._stream, self._newest = 0, 0, None

    def _drain(self) -> None:
        while frame := aravis.next_frame(self._stream, 0.0):
            self._newest = frame

    def _await_frame(self) -> RawFrame:
        if frame := aravis.next_frame(self._stream, self._settings.timeout):
            return frame
        raise DeviceError("the GenICam camera sent no frame; check its cable and its trigger")

    def _converted(self, frame: RawFrame, delay: float) -> Frame:
        if frame.data is None:
            raise DeviceError(
                "packets of the camera's frame were lost; give it a network port of its own, "
                "with jumbo frames"
            )
        encoding, size, bits = self._format
        step = frame.width * size + frame.padding
        image = SimpleNamespace(**frame._asdict(), encoding=encoding, step=step, is_bigendian=False)
        try:
            return Frame(to_rgb(image, bits), delay)
        except ImageError as error:
            raise DeviceError(f"the GenICam camera's frame cannot be read: {error}") from error

    @contextmanager
    def _opened(self) -> Iterator[None]:
        """Any failure closes the camera, so that a late frame cannot answer the next trigger."""
        try:
            if not self._stream:
                self._open()
            yield
        except DeviceError:
            self.close()
            raise

    def _open(self) -> None:
        settings = self._settings
        self._camera = call("camera_new", settings.address or self._chosen())
        call("camera_stop_acquisition", self._camera)  # a crash may have left it streaming
        for automatic in ("ExposureAuto", "GainAuto", "BalanceWhiteAuto"):
            if call("camera_is_feature_available", self._camera, automatic):
                self._set(automatic, "Off")
        if settings.pixel_format:
            self._set("PixelFormat", settings.pixel_format)
        self._format = _ros_format(call("camera_get_string", self._camera, "PixelFormat"))
        self._set("AcquisitionMode", "Continuous")
        call("camera_set_exposure_time", self._camera, settings.exposure * 1e6)
        call("camera_set_trigger", self._camera, settings.trigger)
        self._stream = aravis.open_stream(self._camera)
        call("camera_start_acquisition", self._camera)

    def _chosen(self) -> str:
        found = aravis.cameras_found()
        chosen = [
            name for number, name in found.items() if self._settings.serial_number in ("", number)
        ]
        if len(chosen) != 1:
            fix = f"set camera.serial_number to one of {', '.join(found)}"
            raise DeviceError(fix if found else "no GenICam camera is found; check its cable")
        return chosen[0]

    def _set(self, feature: str, value: str) -> None:
        call("camera_set_string", self._camera, feature, value)


def _ros_format(name: str) -> tuple[str, int, int]:
    """ROS's name, the bytes of a pixel and the bits of a sample, for a GenICam pixel format."""
    found = re.fullmatch(rf"({'|'.join(_LAYOUTS)})(8(?:Packed)?|1[0246])", name)
    if not found:
        raise DeviceError(
            f"cannot read the pixel format {name}; set camera.pixel_format to another"
        )
    (layout, channels), bits = _LAYOUTS[found[1]], int(found[2].removesuffix("Packed"))
    depth = 8 if bits == 8 else 16
    return f"{layout}{depth}", channels * depth // 8, bits


DRIVER = GenICamCamera
