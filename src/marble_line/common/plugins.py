"""Finds drivers and feature families: ours by their file names, and others' by entry points."""

import pkgutil
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

from marble_line.common.errors import UsageError

_SOURCE = Path(__file__).parents[1]


@dataclass(frozen=True)
class Plugins:
    """One kind of plugin. Nothing is imported until a plugin is loaded.

    Each module in our `folder` is a plugin, named after its file with `-` in place of `_`. Another
    package adds one with an entry point in `group`, which cannot take the name of one of ours.
    """

    group: str
    folder: str  # within the package, such as `devices/drives`
    attribute: str  # what each of our modules calls the plugin that it defines

    @cached_property
    def shipped(self) -> tuple[str, ...]:
        """The names of our own plugins."""
        modules = pkgutil.iter_modules([str(_SOURCE / self.folder)])
        return tuple(module.name.replace("_", "-") for module in modules)

    def names(self) -> list[str]:
        """The names of our plugins, and then of those that other packages have installed."""
        return list(dict.fromkeys([*self.shipped, *sorted(entry_points(group=self.group).names)]))

    def __contains__(self, name: object) -> bool:
        return name in self.shipped or name in self.names()

    def load(self, name: str) -> Any:
        """Import the plugin of this name. Raises `UsageError` if it is not installed."""
        if name in self.shipped:
            module = f"marble_line.{self.folder.replace('/', '.')}.{name.replace('-', '_')}"
            return getattr(import_module(module), self.attribute)
        found = list(entry_points(group=self.group, name=name))
        if len({entry.value for entry in found}) != 1:
            count = "more than one" if found else "no"
            raise UsageError(f"{count} installed package provides '{name}' in {self.group}")
        return found[0].load()
