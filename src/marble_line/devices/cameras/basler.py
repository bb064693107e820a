"""A Basler camera through pylon, exposed by a software trigger."""

import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version

from pypylon import genicam, pylon

from marble_line.devices.protocols import DeviceError, Frame
from marble_line.devices.settings import CameraSettings

#: Stock ROS 2 does not install our extras, so their lower bound is checked here too.
OLDEST_PYPYLON = (26, 9)


class BaslerCamera:
    """Takes one frame for each trigger, at a fixed exposure, gain and white balance."""

    def __init__(self, settings: CameraSettings) -> None:
        self._settings = settings
        self._camera = pylon.InstantCamera()
        self._to_rgb = pylon.ImageFormatConverter()
        self._to_rgb.OutputPixelFormat = pylon.PixelType_RGB8packed

    def check(self) -> None:
        with self._grabbing() as camera:
            if camera.IsCameraDeviceRemoved():
                raise genicam.RuntimeException("it was unplugged")

    def capture(self) -> Frame:
        asked, limit = time.monotonic(), round(self._settings.timeout * 1000)
        with self._grabbing() as camera:
            if camera.CanWaitForFrameTriggerReady():  # or it may miss the trigger
                self._wait_until_ready(asked + self._settings.timeout)
            camera.ExecuteSoftwareTrigger()
            delay = time.monotonic() - asked
            if not camera.GetGrabResultWaitObject().Wait(limit):
                raise genicam.RuntimeException("no frame followed the trigger")
            with camera.RetrieveResult(0, pylon.TimeoutHandling_ThrowException) as result:
                if not result.GrabSucceeded():
                    raise genicam.RuntimeException(result.GetErrorDescription())
                return Frame(self._to_rgb.Convert(result).GetArray(), delay)

    def close(self) -> None:
        self._camera.DestroyDevice()

    def _wait_until_ready(self, deadline: float) -> None:
        """pylon's own wait can spin on for ever, past its timeout."""
        while not self._camera.WaitForFrameTriggerReady(0, pylon.TimeoutHandling_Return):
            if time.monotonic() > deadline:
                raise genicam.RuntimeException("it is not ready for a trigger")
            time.sleep(0.001)

    @contextmanager
    def _grabbing(self) -> Iterator[pylon.InstantCamera]:
        """Any failure closes the camera, so that a late frame cannot answer the next trigger."""
        try:
            if not self._camera.IsGrabbing():
                self._open()
            yield self._camera
        except genicam.GenericException as error:
            self.close()
            cause = str(error).partition(" : ")[0].strip(". ")
            raise DeviceError(
                f"the Basler camera failed: {cause}; check its cable, and close the pylon Viewer"
            ) from error

    def _open(self) -> None:
        if tuple(map(int, re.findall(r"\d+", version("pypylon"))[:2])) < OLDEST_PYPYLON:
            raise DeviceError(
                f"pypylon {version('pypylon')} can crash; run: pip install -U pypylon"
            )
        factory, camera, wanted = (
            pylon.TlFactory.GetInstance(),
            self._camera,
            self._settings.serial_number,
        )
        found = {device.GetSerialNumber(): device for device in factory.EnumerateDevices()}
        chosen = [device for number, device in found.items() if wanted in ("", number)]
        if len(chosen) != 1:
            fix = f"set camera.serial_number to one of {', '.join(found)}"
            raise DeviceError(
                fix if found else "no Basler camera is found; check its cable and power"
            )
        camera.Attach(factory.CreateDevice(chosen[0]))
        camera.RegisterConfiguration(
            pylon.SoftwareTriggerConfiguration(),
            pylon.RegistrationMode_ReplaceAll,
            pylon.Cleanup_Delete,
        )
        camera.Open()
        for automatic in ("ExposureAuto", "GainAuto", "BalanceWhiteAuto"):
            self._set_if_present(automatic, "Off")
        for exposure in ("ExposureTime", "ExposureTimeAbs"):  # newer and older models
            self._set_if_present(exposure, self._settings.exposure * 1e6)
        camera.StartGrabbing(pylon.GrabStrategy_OneByOne)

    def _set_if_present(self, name: str, value: str | float) -> None:
        feature = getattr(self._camera, name)
        if feature.IsWritable():
            feature.SetValue(value)


DRIVER = BaslerCamera
