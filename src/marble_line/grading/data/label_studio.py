"""What is particular to Label Studio's exports of an image classification project."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

#: The columns that it adds to every export.
BOOKKEEPING = (
    *("id", "annotation_id", "annotator", "created_at", "updated_at", "lead_time"),
    *("agreement", "was_cancelled"),
)


def choices_in(cell: Any) -> list[str]:
    """The grades in one cell of a CSV or JSON-MIN export. Several are written as JSON."""
    if isinstance(cell, str) and cell.startswith("{"):
        with suppress(ValueError):
            cell = json.loads(cell)
    if isinstance(cell, dict):
        return [str(choice) for choice in cell.get("choices", ())]
    return [] if cell in ("", None) else [str(cell)]


def annotations_of(task: dict[str, Any]) -> Iterator[tuple[str, list[str]]]:
    """The photo's address and the chosen grades, for each annotation of a JSON or JSON-MIN task.

    Skipped annotations, and a model's predictions, are left out.
    """
    fields = task.get("data", task)
    own = {key: value for key, value in fields.items() if key not in BOOKKEEPING}
    image = "image" if "image" in own else [key for key in own if "/" in str(own[key])][0]  # noqa: RUF015
    address = str(own.pop(image))
    if "data" in task:
        for annotation in task.get("annotations", ()):
            results = () if annotation.get("was_cancelled") else annotation["result"]
            if choices := [each for result in results for each in choices_in(result["value"])]:
                yield address, choices
    elif own:
        if len(own) > 1 and "choice" not in own:
            raise LookupError("which field holds the grade")
        if choices := choices_in(own.get("choice", next(iter(own.values())))):
            yield address, choices
