"""A node's ROS parameters, which follow from the declarations of the settings."""

import json
from pathlib import Path
from typing import Any

from pydantic_core import to_json
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.node import Node

from marble_line.errors import UsageError
from marble_line.schema import leaves, limits, unit
from marble_line.settings import SHIPPED, Settings


def declare_text(node: Node, name: str, default: str, description: str) -> str:
    descriptor = ParameterDescriptor(description=description, read_only=True)
    return str(node.declare_parameter(name, default, descriptor).value)


def declare_settings(node: Node, sections: tuple[str, ...]) -> Settings:
    """The `config` file with the node's overrides, checked, and `sections` of it declared."""
    path = Path(declare_text(node, "config", str(SHIPPED), "The line's settings file"))
    overrides, source = _overrides(node), f"{node.get_name()}'s parameters"
    settings = Settings.load(path).changed(overrides, source)
    settings.require_workable(source if overrides else path)
    for name, value, field in leaves(settings.without_secrets()):
        if any(f"{name}.".startswith(f"{section}.") for section in sections):
            descriptor = ParameterDescriptor(
                description=", ".join(filter(None, [field.description, unit(field)])),
                additional_constraints=limits(field),
                read_only=True,
            )
            plain = value if isinstance(value, str | int | float) else to_json(value).decode()
            node.declare_parameter(name, plain, descriptor, ignore_override=True)
    return settings


def _overrides(node: Node) -> dict[str, Any]:
    """Nested as in the file. A list of tables is given as JSON text."""
    lists = {name for name, value, _ in leaves(Settings()) if isinstance(value, tuple)}
    nested: dict[str, Any] = {}
    # rclpy has no public way to see overrides of parameters that are not declared: the misspelt.
    for name, parameter in node._parameter_overrides.items():
        *sections, key = name.split(".")
        if not (sections or name in lists) or sections[:1] == ["qos_overrides"]:
            continue
        value, table = parameter.value, nested
        if name in lists and isinstance(value, str):
            try:
                value = json.loads(value)
            except ValueError as error:
                raise UsageError(f"parameter {name} is not a JSON list: {error}") from error
        for section in sections:
            table = table.setdefault(section, {})
        table[key] = value
    return nested
