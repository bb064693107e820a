"""The view node, over real DDS."""

from xml.etree import ElementTree

from support.bag_files import noise, picture, verdict
from support.graphs import Processes, needs_ros
from support.topics import outlet

from marble_line.common.files import CONFIG
from marble_line.devices.protocols import Spot
from marble_line.line.messages import GripperState, SlabGrade, SlabImage

pytestmark = needs_ros


def test_it_listens_only_for_what_somebody_watches(observer):
    from sensor_msgs.msg import Image, JointState
    from visualization_msgs.msg import MarkerArray

    from marble_line.ros.images import to_rgb

    def hears():
        return {name for name, _ in observer.get_subscriber_names_and_types_by_node("view", "/")}

    pictures, grades = outlet(observer, SlabImage), outlet(observer, SlabGrade)
    gripper, shown, joints, scenes = outlet(observer, GripperState), [], [], []
    with Processes({}) as graph:
        graph.start("view")
        observer.until(lambda: observer.count_publishers("view/annotated"))
        observer.until(lambda: "view" in observer.get_node_names())
        assert not hears()

        viewers = [observer.create_subscription(Image, "view/annotated", shown.append, 1)]
        observer.until(lambda: hears() == {"/slab/image", "/slab/grade"})
        observer.until(lambda: grades.send(verdict(1)) or pictures.send(picture(1)) or shown)
        assert (to_rgb(shown[0])[50:] == noise(1)[50:]).all()
        assert (to_rgb(shown[0])[:10] != noise(1)[:10]).any()

        viewers += [
            observer.create_subscription(JointState, "view/joint_states", joints.append, 1),
            observer.create_subscription(MarkerArray, "view/scene", scenes.append, 1),
        ]
        moved = GripperState(0, Spot(1, 2, 3, 0.5), "")
        observer.until(lambda: gripper.send(moved) or (joints and joints[-1].position[0] == 1))
        urdf = ElementTree.parse(CONFIG / "gantry.urdf").findall("joint[axis]")
        assert joints[-1].name == [joint.get("name") for joint in urdf]
        assert list(joints[-1].position) == [1, 2, 3, 0.5]
        observer.until(lambda: scenes)
        assert {"belt", "enclosure", "pallets"} <= {marker.ns for marker in scenes[0].markers}

        for viewer in viewers:
            observer.destroy_subscription(viewer)
        observer.until(lambda: not hears())
        assert graph.stop() == {"view": 0}
