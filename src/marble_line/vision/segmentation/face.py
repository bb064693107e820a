"""Straighten the face of a slab, in one resampling."""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.typing import NDArray

from marble_line.vision.camera.lens import Points
from marble_line.vision.findings import Pixels
from marble_line.vision.segmentation.edges import colours_at
from marble_line.vision.segmentation.outline import Outline

KNOT_SPACING = 16  # pixels between the places where a smooth field is worked out
_CORNERS = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
_SHARES = np.linspace(0, 1, 33)


class Face:
    """The upright rectangle inside an outline, at the resolution of the frame's centre."""

    def __init__(self, outline: Outline) -> None:
        self.outline = outline
        self._size = np.array(outline.size)
        self.columns, self.rows = (max(int(side - 2 * outline.margin), 1) for side in self._size)
        self._origin = (np.array([self.columns - 1, self.rows - 1]) - self._size) / 2
        corners = (self._origin + _CORNERS * self._size).astype(np.float32)
        self._to_ideal = cv2.getPerspectiveTransform(corners, outline.corners.astype(np.float32))
        ends = np.linspace(corners[[0, 1, 3, 0]], corners[[1, 2, 2, 3]], len(_SHARES), axis=1)
        chords = cv2.perspectiveTransform(ends, self._to_ideal)
        self._bows = [side.depth(chord) for side, chord in zip(outline.sides, chords, strict=True)]

    def pixels(self, frame: Pixels) -> Pixels:
        """Resample the face from its frame, as height x width x 3 `uint8`."""
        places, edge = self.field(lambda in_frame: in_frame), cv2.BORDER_REPLICATE
        return np.asarray(cv2.remap(frame, places, None, cv2.INTER_CUBIC, borderMode=edge))  # type: ignore[call-overload]

    def in_frame(self, places: Points) -> Points:
        """Where places on the face, as rows x columns x 2, are in the frame."""
        ideal = cv2.perspectiveTransform(places, self._to_ideal) + self._bend(places)
        return self.outline.lens.distort(np.asarray(ideal, np.float64))

    def on_face(self, ideal: Points) -> Points:
        """Where ideal pixels, as rows x columns x 2, are on the face."""
        back = np.linalg.inv(self._to_ideal)
        bend = self._bend(np.asarray(cv2.perspectiveTransform(ideal, back)))
        return np.asarray(cv2.perspectiveTransform(ideal - bend, back), np.float64)

    def _bend(self, places: Points) -> Points:
        """The shift that makes the face follow what bow the lens has left in each side."""
        x, y = np.moveaxis((places - self._origin) / self._size, -1, 0)
        shifts = [
            np.interp(along, _SHARES, bow) * nearness
            for bow, along, nearness in zip(
                self._bows, (x, y, x, y), (1 - y, x, y, 1 - x), strict=True
            )
        ]
        return np.stack(shifts, axis=-1) @ np.array([-side.axes[1] for side in self.outline.sides])

    def field(self, at: Callable[[Points], NDArray]) -> NDArray[np.float32]:
        """A smooth function of the place in the frame, for every pixel of the face."""
        spacing = KNOT_SPACING
        x, y = (
            (np.arange(-1, count // spacing + 2) + 0.5) * spacing - 0.5
            for count in (self.columns, self.rows)
        )
        values = at(self.in_frame(np.dstack(np.meshgrid(x, y)))).astype(np.float32)
        dense = np.asarray(cv2.resize(values, None, fx=spacing, fy=spacing), np.float32)
        return dense[spacing : spacing + self.rows, spacing : spacing + self.columns]

    def colours(self, frame: Pixels, places: Points) -> Pixels:
        """The frame's colours at a row of places, which may lie outside the face."""
        return colours_at(frame, self.in_frame(places[None]))[0]

    def gaps(self) -> NDArray[np.uint8] | None:
        """255 where the stone is broken away or out of the frame; None if it is nowhere."""
        outline = self.outline
        if not outline.in_gap.any():
            return None
        edge = self.on_face(outline.edge[None])[0]
        last = np.array([self.columns - 1, self.rows - 1])
        beyond = np.sign(edge - last / 2) * ((edge < 1) | (edge > last - 1))
        edge += 2 * beyond  # so that no sliver along a sawn side counts
        # A break's outermost points lie on the face's border, with ground just beside them.
        broken = [not side.sawn for side in outline.sides]
        mask = np.full((self.rows, self.columns), 255, np.uint8)
        cv2.fillPoly(mask, [np.rint(edge * 8).astype(np.int32)], (0,), shift=3)
        for turns in np.flatnonzero(broken).tolist():
            np.rot90(mask, turns)[0] = 255
        return mask

    def out_of_frame(self) -> NDArray[np.uint8]:
        """255 where the face is beyond the frame's rim, or too near it to be judged."""
        lens, near = self.outline.lens, self.outline.cell
        far = (lens.width - 1 - near, lens.height - 1 - near)
        within = cv2.inRange(self.field(lambda in_frame: in_frame), (near, near), far)  # type: ignore[call-overload]
        return ~np.asarray(within, np.uint8)

    def put_back(self, mask: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """Map a mask of the face back into the frame."""
        drawn = np.zeros((self.outline.lens.height, self.outline.lens.width), np.uint8)
        contours, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
        moved = [
            np.rint(self.in_frame(each.astype(np.float64))).astype(np.int32) for each in contours
        ]
        cv2.fillPoly(drawn, moved, (1,))
        return drawn.view(np.bool_)
