"""What rviz and rqt show, in standard types. Nothing is heard or drawn while nobody looks."""

from collections import deque
from dataclasses import astuple
from typing import Any

import cv2
from rclpy.publisher import Publisher
from rclpy.subscription import Subscription
from sensor_msgs.msg import Image, JointState
from visualization_msgs.msg import MarkerArray

from marble_line.devices.protocols import Spot
from marble_line.line.messages import BeltState, GripperState, LineState, SlabGrade, SlabImage
from marble_line.ros import convert, images
from marble_line.ros.markers import to_markers
from marble_line.ros.node import Endings, LineNode
from marble_line.ros.scene import Scene
from marble_line.vision.annotate import annotate
from marble_line.vision.findings import Pixels

#: Of `config/gantry.urdf`. Their positions are the suction face's, in the `line` frame.
JOINTS = ("gantry_x", "gantry_y", "gantry_z", "gantry_yaw")

#: Pixels along a picture's longer side. rqt subscribes with best effort, which loses large ones.
PICTURE_SIDE = 960

LOOK_EVERY = 0.5
DRAW_EVERY = 0.1


class ViewNode(LineNode):
    sections = ("belt", "layout", "slabs", "pallets", "camera.height")

    def __init__(self, name: str, endings: Endings, **options: Any) -> None:
        super().__init__(name, endings, **options)
        self._markers = self.create_publisher(MarkerArray, "view/scene", 1)
        self._joints = self.create_publisher(JointState, "view/joint_states", 1)
        self._pictures = self.create_publisher(Image, "view/annotated", 1)
        self._needs: dict[Publisher, set[type]] = {
            self._markers: {LineState, BeltState, GripperState},
            self._joints: {GripperState},
            self._pictures: {SlabImage, SlabGrade},
        }
        self._inlets: dict[type, Subscription] = {}
        self._scene = Scene(self.settings)
        self._tool = Spot(self.settings.layout.pick, 0, self.settings.devices.robot.travel_height)
        self._images: deque[SlabImage] = deque(maxlen=4)
        self._grade: SlabGrade | None = None
        self._drawing = self.create_timer(DRAW_EVERY, self._draw, clock=self._steady)
        self._drawing.cancel()
        self.every(LOOK_EVERY, self._follow_the_viewers)

    def _follow_the_viewers(self) -> None:
        watched = [outlet for outlet in self._needs if outlet.get_subscription_count()]
        needed = {kind for outlet in watched for kind in self._needs[outlet]}
        for kind in self._inlets.keys() - needed:
            self.destroy_subscription(self._inlets.pop(kind))
        for kind in needed - self._inlets.keys():
            self._inlets[kind] = self.listen(kind, self._hear)
        if GripperState not in needed:
            self._drawing.cancel()
        elif self._drawing.is_canceled():
            self._drawing.reset()

    def _hear(self, message: object) -> None:
        self._scene.hear(message)
        match message:
            case GripperState():
                self._tool = message.tool
            case SlabImage():
                self._images.append(message)
                self._annotate()
            case SlabGrade():
                self._grade = message
                self._annotate()

    def _draw(self) -> None:
        if self._markers.get_subscription_count():
            self._markers.publish(to_markers(self._scene.shapes()))
        if self._joints.get_subscription_count():
            joints = JointState(name=JOINTS, position=list(map(float, astuple(self._tool))))
            joints.header.stamp = self.get_clock().now().to_msg()
            self._joints.publish(joints)

    def _annotate(self) -> None:
        """Once the newest grade's picture is here, whichever of the two came first."""
        grade = self._grade
        slab = next((s for s in self._images if grade and s.slab_id == grade.slab_id), None)
        if grade and slab:
            self._grade = None
            verdict = f"{grade.grade} {grade.confidence:.0%}" if grade.grade else grade.reason
            picture = annotate(slab.image, f"{slab.slab_id}: {verdict}", grade.cracks, grade.chips)
            self._pictures.publish(for_a_screen(picture, slab.stamp))


def for_a_screen(rgb: Pixels, stamp: float) -> Image:
    scale = min(PICTURE_SIDE / max(rgb.shape), 1.0)
    size = [max(1, round(side * scale)) for side in rgb.shape[1::-1]]
    small: Any = cv2.resize(rgb, size, interpolation=cv2.INTER_AREA)
    message = images.to_message(small)
    message.header = convert.header(stamp, "camera")
    return message
