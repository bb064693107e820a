"""A node's ROS parameters, which follow from the declarations of the settings."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from pydantic_core import to_json
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.node import Node

from marble_line.bringup.settings import SHIPPED, Settings
from marble_line.common.errors import UsageError
from marble_line.common.schema import leaves, read_yaml, unit

_OF_RCLPY = ("use_sim_time", "start_type_description_service")


def declare_text(node: Node, name: str, default: str, description: str) -> str:
    """Declare a read-only string parameter, and return its value."""
    descriptor = ParameterDescriptor(description=description, read_only=True)
    return str(node.declare_parameter(name, default, descriptor).value)


def declare_settings(node: Node, sections: tuple[str, ...]) -> Settings:
    """Load the `config` file, apply the node's parameter overrides, and check the result.

    The settings in `sections` become read-only parameters. The node must have been made with
    `automatically_declare_parameters_from_overrides`, so that a misspelt name can be refused.
    """
    overrides, source = nested(_take_overrides(node)), f"{node.get_name()}'s parameters"
    path = Path(declare_text(node, "config", str(SHIPPED), "The line's settings file"))
    settings = Settings.load(path).changed(overrides, source)
    settings.require_workable(source if overrides else path)
    for name, value, field, limits in leaves(settings.without_secrets()):
        if any(f"{name}.".startswith(f"{section}.") for section in sections):
            descriptor = ParameterDescriptor(
                description=", ".join(filter(None, [field.description, unit(field)])),
                additional_constraints=limits,
                read_only=True,
            )
            plain = value if isinstance(value, str | int | float) else to_json(value).decode()
            node.declare_parameter(name, plain, descriptor, ignore_override=True)
    return settings


def nested(parameters: Mapping[str, Any]) -> dict[str, Any]:
    """Those of a node's parameters that are settings, nested as in the settings file.

    A list of tables, which a parameter cannot hold, is given as JSON text.
    """
    lists = {name for name, value, *_ in leaves(Settings()) if isinstance(value, tuple)}
    changes: dict[str, Any] = {}
    for name, value in parameters.items():
        *sections, key = name.split(".")
        if not (sections or name in lists) or sections[:1] == ["qos_overrides"]:
            continue
        if name in lists and isinstance(value, str):
            try:
                value = json.loads(value)
            except ValueError as error:
                raise UsageError(f"parameter {name} is not a JSON list: {error}") from error
        table = changes
        for section in sections:
            table = table.setdefault(section, {})
        table[key] = value
    return changes


def shared_overrides(params_file: Path | None) -> dict[str, Any]:
    """The settings that a ROS parameter file gives to every node, under `/**`."""
    if params_file is None:
        return {}
    content = read_yaml(params_file)
    try:
        shared = content.get("/**", {"ros__parameters": {}})["ros__parameters"]
        return nested(dict(_flattened(shared)))
    except (AttributeError, KeyError, TypeError) as error:
        raise UsageError(
            f"{params_file}: expected a node's name or /**, with ros__parameters under it"
        ) from error


def _flattened(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _take_overrides(node: Node) -> dict[str, Any]:
    """Read the automatically declared parameters, and undeclare them to declare them properly."""
    given = {
        name: parameter.value
        for name, parameter in node.get_parameters_by_prefix("").items()
        if name not in _OF_RCLPY
    }
    for name in given:
        node.undeclare_parameter(name)
    return given
