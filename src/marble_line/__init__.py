"""Photograph, grade, label and stack marble slabs."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from marble_line.grading.model import Model
    from marble_line.grading.recipe import Recipe

__version__ = "0.2.0"
__all__ = ["Model", "Recipe"]


def __getattr__(name: str) -> Any:
    # Loaded on first use: the numerical libraries take seconds to import.
    if name in __all__:
        return getattr(import_module(f"marble_line.grading.{name.lower()}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
