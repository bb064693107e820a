"""Messages to and from their bytes (CDR), with the definitions in `msg/` and no ROS."""

import array
from functools import cache
from typing import Any, TypeVar

import numpy as np
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from marble_line.common.files import CONFIG
from marble_line.vision.camera import pixel_formats
from marble_line.vision.findings import Pixels
from marble_line.wire.fields import PACKAGE, Converter, type_name

T = TypeVar("T")

_DEFINITIONS = CONFIG.parent / "msg"
_NUMBERS = ("bool", "uint8", "float32", "float64")  # that our messages have sequences of


@cache
def typestore() -> Typestore:
    """The standard types, and ours."""
    store, ours = get_typestore(Stores.ROS2_JAZZY), {}
    for file in _DEFINITIONS.glob("*.msg"):
        ours.update(get_types_from_msg(file.read_text("utf-8"), f"{PACKAGE}/msg/{file.stem}"))
    store.register(ours)
    return store


@cache
def definition(name: str) -> str:
    """The text of a type and of all the types in it, as a bag holds it."""
    return typestore().generate_msgdef(name, ros_version=2)[0]


@cache
def type_hash(name: str) -> str:
    """The RIHS01 hash of a message type, by which ROS tells two definitions apart."""
    return typestore().hash_rihs01(name)


def make(name: str, fields: dict[str, Any]) -> Any:
    """Build a rosbags message of the named type from its fields."""
    store: Any = typestore()
    for field, (_, details) in store.fielddefs[name][1]:
        if isinstance(fields[field], list | array.array):
            (_, item), _ = details
            if item[0] in _NUMBERS:
                fields[field] = np.asarray(fields[field], item[0])
    return store.types[name](**fields)


def _image(rgb: Pixels) -> Any:
    fields = {"header": _CONVERTER.header(0, ""), "data": rgb.ravel()}
    return make("sensor_msgs/msg/Image", pixel_formats.rgb8_layout(rgb) | fields)


_CONVERTER: Converter = Converter(make, _image, pixel_formats.to_rgb)


def encode(value: Any) -> memoryview:
    """Serialise one of our dataclasses as the ROS message of its name."""
    return typestore().serialize_cdr(_CONVERTER.to_message(value), type_name(type(value)))


def decode(kind: type[T], data: bytes) -> T:
    """Deserialise the bytes of a ROS message as our dataclass `kind`."""
    return _CONVERTER.from_message(kind, typestore().deserialize_cdr(data, type_name(kind)))
