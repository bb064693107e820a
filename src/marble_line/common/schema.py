"""Settings, recipes and scenarios: declared as pydantic models, read from YAML."""

import difflib
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Literal, TypeVar, get_args, get_origin

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator
from pydantic.fields import FieldInfo
from ruamel.yaml import YAML, YAMLError
from ruamel.yaml.error import MarkedYAMLError

from marble_line.common.errors import UsageError

MAX_FILE_BYTES = 1_000_000


class Schema(BaseModel):
    """A section of a file that users write. Unknown keys are refused with the likely fix."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @classmethod
    def choices(cls, name: str) -> list[str]:
        """The values that a setting may have, where that depends on what is installed."""
        return []

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, section: Any) -> Any:
        if isinstance(section, cls):
            return section
        if section in ("", None):  # a heading with nothing under it
            return {}
        known = {field.alias or name: field for name, field in cls.model_fields.items()}
        if not isinstance(section, dict):
            raise ValueError(f"expected keys under it, such as '{next(iter(known))}:'")
        # A newer file may have keys that are unknown here, which is not what is wrong with it.
        version = str(section.get("version", ""))
        if "version" in known and version.isdecimal() and len(version) < 9:
            newest = known["version"].default
            if isinstance(newest, int) and int(version) > newest:
                raise ValueError(f"format {version} is newer than {newest}; upgrade marble-line")
        for key in section:
            if key not in known:
                raise ValueError(f"unknown key '{key}'; {suggest(str(key), known)}")
        empty = {key: get_origin(known[key].annotation) for key in section if section[key] == ""}
        return section | {key: kind() for key, kind in empty.items() if kind in (tuple, dict)}


S = TypeVar("S", bound=BaseModel)


def setting(default: Any, help: str, unit: str = "", **bounds: Any) -> Any:
    """Declare one setting. `bounds` are pydantic's: `gt`, `ge`, `lt`, `le`, `min_length`..."""
    return Field(default, description=help, json_schema_extra={"unit": unit}, **bounds)


def leaves(section: BaseModel, prefix: str = "") -> Iterator[tuple[str, Any, FieldInfo, str]]:
    """Each setting under `section`: its dotted name, value, declaration and limits in words."""
    for name, field in type(section).model_fields.items():
        value = getattr(section, name)
        if isinstance(value, BaseModel):
            yield from leaves(value, f"{prefix}{name}.")
        else:
            choices = section.choices(name) if isinstance(section, Schema) else []
            yield prefix + name, value, field, ", ".join(choices) or _limits(field)


def unit(field: FieldInfo) -> str:
    """The unit that a setting was declared with, or ""."""
    extra = field.json_schema_extra
    return str(extra.get("unit", "")) if isinstance(extra, dict) else ""


def _limits(field: FieldInfo) -> str:
    """The values that a setting takes, in words."""
    if get_origin(field.annotation) is Literal:
        return ", ".join(filter(None, get_args(field.annotation)))
    signs = {"gt": ">", "ge": "≥", "lt": "<", "le": "≤"}
    return ", ".join(
        f"{sign} {getattr(bound, name):g}"
        for name, sign in signs.items()
        for bound in field.metadata
        if hasattr(bound, name)
    )


def closest(word: str, known: Iterable[str], cutoff: float = 0.6) -> str:
    """The known word that `word` is probably a misspelling of, or "". `cutoff` is difflib's."""
    choices = {choice.casefold(): choice for choice in known}
    close = difflib.get_close_matches(word.casefold(), choices, n=1, cutoff=cutoff)
    return choices[close[0]] if close else ""


def suggest(word: str, known: Iterable[str]) -> str:
    """The end of an error message about a misspelt `word`: the likely one, or all
    that are known.
    """
    choices = list(dict.fromkeys(known))
    if meant := closest(word, choices):
        return f"did you mean '{meant}'?"
    return f"choose from {', '.join(choices)}"


def read_yaml(path: Path) -> Any:
    """Parse a file with every scalar left as text, so that a grade called `no` or `1` survives.

    The schema then turns text into numbers and booleans wherever it expects them.
    """
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise UsageError(f"{path}: larger than the limit of {MAX_FILE_BYTES:,} bytes")
        text = path.read_bytes()
        if spaced := re.search(rb"(?m)(^ *|:)\xc2\xa0", text):  # as pasted from a web page
            line = text.count(b"\n", 0, spaced.end()) + 1
            raise UsageError(f"{path}, line {line}: a no-break space; type an ordinary one")
        content = YAML(typ="base", pure=True).load(text)
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from error
    except MarkedYAMLError as error:
        line = error.problem_mark.line + 1
        raise UsageError(f"{path}, line {line}: not valid YAML: {error.problem}") from error
    except (YAMLError, RecursionError) as error:
        raise UsageError(f"{path}: not YAML text; save it as UTF-8") from error
    if not content and not isinstance(content, dict):
        raise UsageError(f"{path}: the file is empty")
    return content


def validate(schema: type[S], content: Any, source: object) -> S:
    """Check `content` against `schema`; the error names `source`, the key and the fix."""
    try:
        return schema.model_validate(content)
    except ValidationError as error:
        first = error.errors()[0]
        problem = first["msg"].removeprefix("Value error, ")
        if isinstance(first["input"], str | int | float) and first["type"] != "value_error":
            problem += f", not '{first['input']}'"
            if re.fullmatch(r"\d+,\d+", str(first["input"])):
                problem += f"; write {str(first['input']).replace(',', '.')}"
        key = ".".join(str(part) for part in first["loc"])
        raise UsageError(": ".join(filter(None, [str(source), key, problem]))) from error


def merged(base: Any, changes: Any) -> Any:
    """`base` with `changes`, section by section. An empty heading changes nothing."""
    if isinstance(base, dict) and changes in ("", None):
        return base
    if not (isinstance(base, dict) and isinstance(changes, dict)):
        return changes
    return base | {key: merged(base.get(key), value) for key, value in changes.items()}


def load(schema: type[S], path: Path) -> S:
    """Read and check a YAML file."""
    return validate(schema, read_yaml(path), path)
