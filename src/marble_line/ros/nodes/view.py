"""The `view` node, which publishes what rviz and rqt show, in standard message types."""

from collections import deque
from dataclasses import astuple
from importlib.util import find_spec
from typing import Any

from rclpy.publisher import Publisher
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.subscription import Subscription
from sensor_msgs.msg import Image, JointState
from visualization_msgs.msg import MarkerArray

from marble_line.devices.protocols import Spot
from marble_line.line.messages import (
    BeltState,
    GateState,
    GripperState,
    LineState,
    SlabGrade,
    SlabImage,
)
from marble_line.ros.node import ExitQueue, LineNode
from marble_line.ros.visualization.frames import fixed_frames
from marble_line.ros.visualization.markers import to_markers
from marble_line.ros.visualization.pictures import screen_sized_image
from marble_line.ros.visualization.scene import Scene
from marble_line.vision.drawing.annotate import annotate

#: Of `config/gantry.urdf`. Their positions are the suction face's, in the `line` frame.
JOINTS = ("gantry_x", "gantry_y", "gantry_z", "gantry_yaw")

LOOK_EVERY = 0.5
DRAW_EVERY = 0.1


class ViewNode(LineNode):
    """Publishes markers, joint states, pictures and TF frames. It subscribes only while watched."""

    sections = ("belt", "layout", "slabs", "pallets", "robots", "gates", "camera.height")

    def __init__(self, name: str, exits: ExitQueue, **options: Any) -> None:
        super().__init__(name, exits, **options)
        self._markers = self.create_publisher(MarkerArray, "view/scene", 1)
        self._joints = self.create_publisher(JointState, "view/joint_states", 1)
        self._pictures = self.create_publisher(Image, "view/annotated", 1)
        self._needs: dict[Publisher, set[type]] = {
            self._markers: {LineState, BeltState, GripperState, GateState},
            self._joints: {GripperState},
            self._pictures: {SlabImage, SlabGrade},
        }
        self._subscription_for: dict[type, Subscription] = {}
        self._scene = Scene(self.settings)
        self._tool = Spot(self.settings.layout.pick, 0, self.settings.devices.robot.travel_height)
        self._images: deque[SlabImage] = deque(maxlen=4)
        self._grade: SlabGrade | None = None
        self._drawing = self.create_timer(DRAW_EVERY, self._draw, clock=self._steady)
        self._drawing.cancel()
        self.call_every(LOOK_EVERY, self._follow_the_viewers)
        if find_spec("tf2_msgs"):  # which stock ROS 2 has, and the wheels lack
            self._publish_fixed_frames()

    def _publish_fixed_frames(self) -> None:
        from tf2_msgs.msg import TFMessage

        frames = TFMessage(transforms=list(fixed_frames(self.settings)))
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        # One tree is for robots. The other is rviz's, to which our drawing of a gantry is added.
        for topic in ("tf_static", "view/tf_static"):
            self.create_publisher(TFMessage, topic, latched).publish(frames)

    def _follow_the_viewers(self) -> None:
        watched = [publisher for publisher in self._needs if publisher.get_subscription_count()]
        needed = {kind for publisher in watched for kind in self._needs[publisher]}
        for kind in self._subscription_for.keys() - needed:
            self.destroy_subscription(self._subscription_for.pop(kind))
        for kind in needed - self._subscription_for.keys():
            self._subscription_for[kind] = self.subscribe(kind, self._receive)
        if GripperState not in needed:
            self._drawing.cancel()
        elif self._drawing.is_canceled():
            self._drawing.reset()

    def _receive(self, message: object) -> None:
        self._scene.receive(message)
        match message:
            case GripperState(robot=1):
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
            self._pictures.publish(screen_sized_image(picture, slab.stamp))
