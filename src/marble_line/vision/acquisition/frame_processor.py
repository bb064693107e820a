"""From a camera frame to the slab at its centre: cut out, corrected, measured and checked."""

from collections import deque
from contextlib import suppress
from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import NDArray

from marble_line.common.errors import UsageError
from marble_line.vision.camera.calibration import Calibration
from marble_line.vision.camera.camera_info import CameraInfo
from marble_line.vision.camera.lamp import LampMonitor, LampStore, Patch
from marble_line.vision.camera.lens import LensModel, size_mismatch
from marble_line.vision.camera.light import level_gain, relight
from marble_line.vision.findings import Capture, Pixels, Size
from marble_line.vision.inspection import size
from marble_line.vision.segmentation.chips import in_metres
from marble_line.vision.segmentation.face import Face
from marble_line.vision.segmentation.finder import find_slab
from marble_line.vision.segmentation.gaps import NO_STONE, marked_gaps
from marble_line.vision.segmentation.network import thumbnail
from marble_line.vision.segmentation.outline import Outline
from marble_line.vision.segmentation.silhouette import NoSlab

SOFT_EDGE, BLURRED_EDGE = 3.3, 5.0  # pixels from ground to stone...
BLUR_FRAME = 1500  # ...in a frame up to this many pixels long, and in proportion beyond
SOME_GLARE, TOO_MUCH_GLARE = 0.15, 0.30  # of the face, clipped to white
TILT_SLABS = 5  # whole slabs from which an uncalibrated camera's tilt can be told


class FrameProcessor:
    """Cuts the central slab from each frame, corrects it for lens and lamp, and measures it.

    The belt runs along the frame's +x, `camera_height` metres below the lens.
    """

    def __init__(
        self,
        calibration: Calibration | CameraInfo | None,
        grey_patch: Patch | None,
        camera_height: float = 1.0,
        lamp_store: LampStore | None = None,
    ) -> None:
        self._calibration = calibration if isinstance(calibration, Calibration) else None
        self._lens = calibration.lens if calibration else None
        self._camera_height = camera_height
        self._lamp = None
        if grey_patch:
            self._lamp = LampMonitor(
                grey_patch, _patch_light(self._calibration, grey_patch), lamp_store
            )
        self._empty_belt: Pixels | None = None
        self._keystones: deque[NDArray] = deque(maxlen=3 * TILT_SLABS)

    def learn_empty_belt(self, frame: Pixels) -> None:
        """Keep a frame to compare later ones with, unless it shows a slab or is spoilt."""
        if self._frame_problem(frame, None):
            return
        with suppress(NoSlab):
            if find_slab(frame).face:
                return
        self._empty_belt = thumbnail(frame)

    def process(
        self,
        frame: Pixels,
        metres_per_pixel: float,
        thickness: float,
        lens: LensModel | None = None,
    ) -> Capture:
        """Find and measure the slab, `thickness` metres thick, in a height x width x 3 `uint8`
        frame.

        `metres_per_pixel` is at the belt's surface. A calibration overrides it, and `lens`.
        """
        frame, lens = np.ascontiguousarray(frame), self._lens or lens
        if problem := self._frame_problem(frame, lens):
            return Capture(None, problem=problem)
        if self._calibration:
            metres_per_pixel = self._calibration.metres_per_pixel
        on_face = metres_per_pixel * (1 - thickness / self._camera_height)
        if not self._lamp:
            return self._capture(frame, lens, on_face, None)
        correction = self._lamp.correction(frame)
        if not correction.correctable:
            return Capture(None, problem=correction.fault, fault=correction.fault)
        capture = self._capture(frame, lens, on_face, correction.gain)
        return replace(
            capture,
            warning=correction.warning or capture.warning,
            fault=correction.fault or capture.fault,
        )

    def _frame_problem(self, frame: Pixels, lens: LensModel | None) -> str:
        height, width, _ = frame.shape
        if lens and (problem := size_mismatch(lens, frame)):
            return problem
        if not frame.size:
            return "the frame is empty"
        samples = frame[:, :: width // 16 + 1].reshape(height, -1)
        brightest = samples.max(axis=1)
        if brightest.max() < 8:
            return "the frame is black"
        # Black rows are lost rows, unless the belt is that black beside the slab as well.
        if not brightest.all() and np.median(samples[brightest > 0].min(axis=1)) > 0:
            return "rows of the frame were lost"
        # A JPEG that breaks off ends in rows of exactly middle grey.
        if (samples[-8:] == 128).all() and not (samples[0] == 128).all():
            return "rows of the frame were lost"
        return ""

    def _capture(
        self, frame: Pixels, lens: LensModel | None, scale: float, lamp_gain: NDArray | None
    ) -> Capture:
        try:
            slab = find_slab(frame, lens, self._empty_belt)
        except NoSlab as error:
            return Capture(None, problem=str(error))
        if slab.face is None:
            return Capture(None, problem="no slab's edge is in view")
        outline = slab.face.outline
        if problem := _placement_problem(outline, slab.pixels):
            return Capture(None, problem=problem)
        warning, fault = _lens_trouble(outline, slab.pixels)
        if fault:
            return Capture(None, problem=fault, fault=fault)
        pixels = self._correct_light(slab.pixels, slab.face, lamp_gain)
        if slab.chips and (gaps := marked_gaps(slab.pixels)) is not None:
            pixels[gaps > 0] = NO_STONE
        return Capture(
            pixels=pixels,
            metres_per_pixel=scale,
            size=self._measure(outline, scale),
            chips=in_metres(slab.chips, scale),
            lateral=float((len(frame) - 1) / 2 - outline.corners[:, 1].sum() / 4) * scale,
            skew=size.skew(outline),
            warning=warning,
        )

    def _measure(self, outline: Outline, scale: float) -> Size:
        """A tilted camera narrows every slab alike, so a slab that differs is out of square."""
        if self._calibration:
            return size.measure(outline, scale, self._calibration.scale_error, tilt=0.0)
        if not outline.is_broken:
            self._keystones.append(size.keystone(outline))
        if len(self._keystones) < TILT_SLABS:
            return size.measure(outline, scale)
        tilt = float(np.median(np.abs(self._keystones), axis=0).max())
        return size.measure(outline, scale, tilt=tilt)

    def _correct_light(self, pixels: Pixels, face: Face, lamp_gain: NDArray | None) -> Pixels:
        if calibration := self._calibration:
            lamp = 1.0 if lamp_gain is None else lamp_gain
            return relight(pixels, face.field(lambda at: level_gain(calibration.gain(at) * lamp)))
        return pixels if lamp_gain is None else relight(pixels, level_gain(lamp_gain))


def _placement_problem(outline: Outline, face: Pixels) -> str:
    if outline.cut_by_frame:
        return "the slab is cut by the edge of the frame"
    if outline.touches_another or size.has_joint(face):
        return "a joint crosses the slab: two slabs are touching, or one is broken in two"
    centre = (outline.lens.width / 2, outline.lens.height / 2)
    if cv2.pointPolygonTest(outline.corners.astype(np.float32), centre, False) < 0:
        return "no slab is at the centre of the frame"
    return ""


def _patch_light(calibration: Calibration | None, patch: Patch) -> NDArray[np.float64] | None:
    if calibration is None:
        return None
    if calibration.grey_patch is None or not np.allclose(calibration.grey_patch.place, patch):
        place = " ".join(map(str, patch))
        raise UsageError(
            f"the calibration has not seen this grey patch: calibrate with --grey-patch {place}"
        )
    return np.array(calibration.grey_patch.light)


def _lens_trouble(outline: Outline, face: Pixels) -> tuple[str, str]:
    """A warning and a fault about blur or clipping; either may be empty."""
    white = cv2.inRange(face, (254, 254, 254), (255, 255, 255))  # type: ignore[call-overload]
    glare = cv2.countNonZero(white) / white.size
    clipped = f"{glare:.0%} of the slab is clipped to white: shorten the exposure"
    blur = outline.edge_width / max(
        outline.lens.width / BLUR_FRAME, outline.lens.height / BLUR_FRAME, 1
    )
    if blur > BLURRED_EDGE:
        return "", "the picture is blurred: clean and focus the lens"
    if glare > TOO_MUCH_GLARE:
        return "", clipped
    if blur > SOFT_EDGE:
        return "the picture is going soft: clean the lens", ""
    return (clipped if glare > SOME_GLARE else ""), ""
