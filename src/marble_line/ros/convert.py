"""The stations' dataclasses to and from rclpy's messages of the same names."""

from functools import cache
from importlib import import_module
from typing import Any

from marble_line.ros import images
from marble_line.wire.fields import FRAME, Converter, from_time, type_name

__all__ = ["FRAME", "from_ros", "from_time", "header", "ros_type", "to_ros", "to_time"]


@cache
def _named(name: str) -> Any:
    module, _, kind = name.replace("/", ".").rpartition(".")
    return getattr(import_module(module), kind)


def _make(name: str, fields: dict[str, Any]) -> Any:
    return _named(name)(**fields)


_CONVERTER = Converter(_make, images.to_message, images.to_rgb)
to_time, header, from_ros = _CONVERTER.time, _CONVERTER.header, _CONVERTER.from_message


def ros_type(kind: type) -> Any:
    """The generated ROS message class that mirrors one of our dataclasses."""
    return _named(type_name(kind))


def to_ros(value: Any, message: Any = None) -> Any:
    """Convert a dataclass to the ROS message of its name, or fill in `message` if one is given."""
    if message is None:
        return _CONVERTER.to_message(value)
    for name, field in _CONVERTER.fields(value).items():
        setattr(message, name, field)
    return message
