"""The stations' dataclasses to and from the messages of the same names, whoever defines those.

Every scalar is cast to its field's type, because rclpy turns a NumPy scalar, or an int in a float
field, into a wrong number without a word.
"""

import array
import dataclasses
from collections.abc import Callable
from enum import IntEnum
from functools import cache
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

from marble_line.vision.findings import Pixels

T = TypeVar("T")
Cast = Callable[[Any], Any]

PACKAGE = "marble_line_ros"

#: The frame of every place: x along the belt from its start, y left, z up from the floor.
FRAME = "line"


def type_name(kind: type) -> str:
    """The full name of the ROS message type that mirrors a dataclass."""
    return f"{PACKAGE}/msg/{kind.__name__}"


def from_time(stamp: Any) -> float:
    """A ROS time stamp in seconds."""
    return stamp.sec + stamp.nanosec * 1e-9


class Converter:
    """Converts between our dataclasses and one library's message classes.

    `make` builds a message from its type's name and its fields.
    """

    def __init__(
        self,
        make: Callable[[str, dict[str, Any]], Any],
        to_image: Callable[[Pixels], Any],
        from_image: Callable[[Any], Pixels],
    ) -> None:
        self._make = make
        self._image_casts = (to_image, from_image)
        self._casts_of: Callable[[Any], list[tuple[str, Cast, Cast]]] = cache(
            lambda kind: [(name, *self._casts(hint)) for name, hint in get_type_hints(kind).items()]
        )

    def time(self, seconds: float) -> Any:
        """A `Time` message for so many seconds."""
        whole = int(seconds)
        fields = {"sec": whole, "nanosec": min(round((seconds - whole) * 1e9), 999_999_999)}
        return self._make("builtin_interfaces/msg/Time", fields)

    def header(self, seconds: float, frame: str = FRAME) -> Any:
        """A `Header` with this stamp, in seconds, and this frame."""
        return self._make("std_msgs/msg/Header", {"stamp": self.time(seconds), "frame_id": frame})

    def fields(self, value: Any) -> dict[str, Any]:
        """A dataclass's fields as its message takes them. `stamp` becomes the header."""
        fields = {
            name: write(getattr(value, name)) for name, write, _ in self._casts_of(type(value))
        }
        if "stamp" in fields:
            fields["header"] = self.header(fields.pop("stamp"))
        return fields

    def to_message(self, value: Any) -> Any:
        """Convert a dataclass to its message."""
        return self._make(type_name(type(value)), self.fields(value))

    def from_message(self, kind: type[T], message: Any) -> T:
        """Convert a message to the dataclass `kind`."""
        return kind(
            **{
                name: from_time(message.header.stamp)
                if name == "stamp"
                else read(getattr(message, name))
                for name, _, read in self._casts_of(kind)
                if name == "stamp" or hasattr(message, name)
            }
        )

    def _casts(self, hint: Any) -> tuple[Cast, Cast]:
        """To a message's field, and back."""
        if get_origin(hint) is tuple:
            write, read = self._casts(get_args(hint)[0])
            return lambda items: list(map(write, items)), lambda items: tuple(map(read, items))
        if hint in (str, float, int, bool):
            return hint, hint
        if hint is bytes:
            return lambda content: array.array("B", content), bytes
        if dataclasses.is_dataclass(hint) and isinstance(hint, type):
            return self.to_message, lambda message: self.from_message(hint, message)
        if isinstance(hint, type) and issubclass(hint, IntEnum):
            return int, hint
        return self._image_casts
