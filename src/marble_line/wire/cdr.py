"""Messages to and from their bytes (CDR), with the definitions in `msg/` and no ROS."""

import array
from functools import cache, lru_cache
from typing import Any, TypeVar

import numpy as np
from rosbags.typesys import Stores, TypesysError, get_types_from_msg, get_typestore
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


def decode(kind: type[T], data: bytes, recorded_definition: str = "") -> T:
    """Deserialise the bytes of a ROS message as our dataclass `kind`.

    A message from an older version is read by the definition that it was recorded with. Fields
    that it lacks get their defaults.
    """
    name = type_name(kind)
    store = _recorded_types(name, recorded_definition)
    return _CONVERTER.from_message(kind, store.deserialize_cdr(data, name))


@lru_cache(maxsize=32)
def can_read(kind: type, recorded_definition: str) -> bool:
    """Whether messages of this definition have no field that ours lack, so that none is lost."""
    try:
        recorded = _recorded_types(type_name(kind), recorded_definition).fielddefs
    except TypesysError:
        return False
    ours = typestore().fielddefs
    return all(
        name in ours and all(field in ours[name][1] for field in fields)
        for name, (_, fields) in recorded.items()
    )


@lru_cache(maxsize=32)
def _recorded_types(name: str, text: str) -> Typestore:
    """The types in a recorded definition, or ours if a bag holds none."""
    if not text:
        return typestore()
    store = get_typestore(Stores.EMPTY)
    store.register(get_types_from_msg(text, name))
    return store
