"""The line's fixed TF frames: the belt, the camera, each outlet and each bay."""

from collections.abc import Iterator

from geometry_msgs.msg import TransformStamped

from marble_line.line.outlets import numbered, robots_of
from marble_line.line.settings import LineSettings
from marble_line.wire.fields import FRAME

#: As REP 103 has it: x to the right in the picture, y down in it, and z out of the lens.
OPTICAL_FRAME = "camera_optical_frame"

_UNTURNED = (0.0, 0.0, 0.0, 1.0)
#: `camera_link` looks along its x, which is downwards. The top of its picture is the belt's left.
_LOOKING_DOWN = (-0.5, 0.5, 0.5, 0.5)
_TO_OPTICAL = (-0.5, 0.5, -0.5, 0.5)


def fixed_frames(settings: LineSettings) -> Iterator[TransformStamped]:
    """A transform for each frame. All but the optical frame are children of `line`."""
    top, layout = settings.belt.height, settings.layout
    yield _transform(FRAME, "belt", (0.0, 0.0, top))
    lens = (layout.camera, 0.0, top + settings.camera.height)
    yield _transform(FRAME, "camera_link", lens, _LOOKING_DOWN)
    yield _transform("camera_link", OPTICAL_FRAME, (0.0, 0.0, 0.0), _TO_OPTICAL)
    for number, robot in enumerate(robots_of(settings), 1):
        yield _transform(FRAME, numbered("pick_point", number), (robot.pick, 0.0, top))
    for number, gate in enumerate(settings.gates, 1):
        yield _transform(FRAME, f"gate_{number}", (gate.at, 0.0, top))
    for bay, (x, y) in enumerate(settings.pallets.bays, 1):
        yield _transform(FRAME, f"bay_{bay}", (x, y, settings.pallets.deck))


def _transform(
    parent: str, child: str, place: tuple[float, ...], quaternion: tuple[float, ...] = _UNTURNED
) -> TransformStamped:
    message = TransformStamped(child_frame_id=child)
    message.header.frame_id = parent
    shift, turn = message.transform.translation, message.transform.rotation
    shift.x, shift.y, shift.z = map(float, place)
    turn.x, turn.y, turn.z, turn.w = quaternion
    return message
