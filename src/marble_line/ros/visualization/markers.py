"""The scene's shapes as a `MarkerArray`."""

import math
from collections.abc import Iterable

from geometry_msgs.msg import Point, Vector3
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from marble_line.ros.convert import FRAME
from marble_line.ros.visualization.scene import Boxes, Label, Shape

_LETTERS = 0.075  # metres high


def to_markers(shapes: Iterable[Shape]) -> MarkerArray:
    """Draw the shapes as markers.

    Each array is the whole scene, so a viewer can join at any time.
    """
    markers = [Marker(action=Marker.DELETEALL)]
    for shape in shapes:
        marker = _boxes(shape) if isinstance(shape, Boxes) else _label(shape)
        marker.id = len(markers)
        markers.append(marker)
    for marker in markers:
        marker.header.frame_id = FRAME
    return MarkerArray(markers=markers)


def _boxes(boxes: Boxes) -> Marker:
    length, width, height = map(float, boxes.size)
    cos, sin = math.cos(boxes.yaw), math.sin(boxes.yaw)
    marker = Marker(
        ns=boxes.part,
        type=Marker.CUBE_LIST,
        scale=Vector3(x=length, y=width, z=height),
        color=_colour(boxes.colour, boxes.opacity),
        # The marker turns as a whole, so its points are turned back.
        points=[
            Point(x=cos * x + sin * y, y=cos * y - sin * x, z=z - height / 2)
            for x, y, z in boxes.tops
        ],
    )
    marker.pose.orientation.z = math.sin(boxes.yaw / 2)
    marker.pose.orientation.w = math.cos(boxes.yaw / 2)
    return marker


def _label(label: Label) -> Marker:
    marker = Marker(
        ns="labels",
        type=Marker.TEXT_VIEW_FACING,
        text=label.text,
        scale=Vector3(z=_LETTERS),
        color=_colour(label.colour, 1.0),
    )
    x, y, z = map(float, label.at)
    marker.pose.position = Point(x=x, y=y, z=z)
    return marker


def _colour(rgb: tuple[float, float, float], opacity: float) -> ColorRGBA:
    return ColorRGBA(r=rgb[0], g=rgb[1], b=rgb[2], a=opacity)
