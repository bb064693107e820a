"""The camera: photographs each slab as it passes, and cuts it from the belt."""

import zlib
from contextlib import suppress

import numpy as np

from marble_line.devices.protocols import Camera, DeviceError, Frame, look
from marble_line.line.messages import BeltState, Command, CommandResult, Message, SlabImage
from marble_line.line.settings import LineSettings
from marble_line.line.stations.base import DeviceStation, Station
from marble_line.vision.acquisition.frame_processor import FrameProcessor
from marble_line.vision.camera.calibration import Calibration
from marble_line.vision.camera.camera_info import CameraInfo
from marble_line.vision.camera.lamp import LampStore
from marble_line.vision.camera.lens import Lens
from marble_line.vision.findings import Pixels


class CameraStation(DeviceStation[Camera]):
    """Takes a frame when a slab is centred, and publishes the slab's straightened face."""

    name = "camera"
    subscribes = (Command, BeltState)
    publishes = (*Station.publishes, SlabImage)

    def __init__(
        self,
        settings: LineSettings,
        camera: Camera,
        calibration: Calibration | CameraInfo | None,
        boot: str,
        lamp: LampStore | None = None,
    ) -> None:
        super().__init__(camera, boot)
        self._settings = settings
        self._calibration = calibration
        patch = settings.camera.grey_patch
        self._processor = FrameProcessor(
            calibration,
            (patch[0], patch[1], patch[2], patch[3]) if patch else None,
            camera_height=settings.camera.height,
            lamp_store=lamp,
        )
        self._last_frame: int | None = None  # its checksum
        self._fault = ""
        self._empty_from = float("inf")  # the belt position at which the last slab leaves the view
        self._unviewed: Frame | None = None  # the newest frame, until a viewer takes it

    def execute(self, command: Command, now: float) -> CommandResult | None:
        tracked = command.latest > command.earliest  # or else a PLC has said that it is there
        if tracked and not self.reached(command, now):
            return None
        frame = self._unviewed = self.device.capture()
        position = self.belt.position_at(now + frame.delay) if self.belt and tracked else 0.0
        self._refuse_stale(frame)
        if position > command.latest:
            raise DeviceError("the frame was exposed after the slab had passed")
        scale = frame.metres_per_pixel or self._settings.camera.metres_per_pixel
        seen = self._processor.process(frame.pixels, scale, command.placement.thickness, frame.lens)
        self.warning, self._fault = seen.warning, seen.fault
        if seen.pixels is None or seen.problem or seen.fault:
            raise DeviceError(seen.problem or seen.fault)
        self.outbox.append(
            SlabImage(
                stamp=now,
                slab_id=command.slab_id,
                belt_position=position,
                image=seen.pixels,
                metres_per_pixel=seen.metres_per_pixel,
                calibration=self._calibration.digest if self._calibration else "",
                size=seen.size,
                chips=seen.chips,
                lateral=seen.lateral,
                skew=seen.skew,
            )
        )
        return CommandResult(command.number)

    def take_frame_for_viewers(self) -> tuple[Pixels, CameraInfo] | None:
        """The newest slab's whole frame and the camera's geometry, once for each frame."""
        frame, self._unviewed = self._unviewed, None
        if frame is None:
            return None
        camera, calibration = self._settings.camera, self._calibration
        scale = frame.metres_per_pixel or camera.metres_per_pixel
        if isinstance(calibration, Calibration):
            scale = calibration.metres_per_pixel
        lens = calibration.lens if calibration else frame.lens
        if not isinstance(lens, Lens | CameraInfo):
            lens = Lens(*frame.pixels.shape[1::-1])
        return frame.pixels, CameraInfo.from_lens(lens, camera.height / scale)

    def _refuse_stale(self, frame: Frame) -> None:
        before, self._last_frame = self._last_frame, _checksum(frame)
        if frame.delay < 0:
            raise DeviceError("the frame was exposed before its trigger")
        if before is None:
            raise DeviceError("the camera's first frame may be an old one")
        if before == self._last_frame:
            raise DeviceError("the camera sent its previous frame again")

    def check(self) -> None:
        if self._fault:
            raise DeviceError(self._fault)
        super().check()
        if self._last_frame is None:
            # Whatever the camera still holds from before this station started goes to no slab.
            self._look_at_empty_belt()

    def receive(self, message: Message, now: float) -> None:
        super().receive(message, now)
        if isinstance(message, BeltState) and message.blocked[0]:
            layout = self._settings.layout
            # Whatever the product, a slab ends before the second eye when it is under the camera.
            view = max(self._settings.slabs.longest, 1.5 * (layout.second_eye - layout.camera))
            self._empty_from = message.position + layout.camera - layout.first_eye + view

    def work(self, now: float) -> None:
        """Look at the belt once in each long gap, since it gathers dust and the light changes."""
        super().work(now)
        if self.belt and self.belt.position > self._empty_from and not self.problem:
            self._empty_from = float("inf")
            with suppress(DeviceError):  # the next check reports it
                self._look_at_empty_belt()

    def _look_at_empty_belt(self) -> None:
        frame = look(self.device)
        self._last_frame = _checksum(frame)
        self._processor.learn_empty_belt(frame.pixels)

    def reset(self) -> None:
        self._fault = ""
        super().reset()


def _checksum(frame: Frame) -> int:
    return zlib.crc32(np.ascontiguousarray(frame.pixels).data)
