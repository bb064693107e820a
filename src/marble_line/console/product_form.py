"""A product as the page's form has it: lengths in the trade's units, and its lists as rows."""

from typing import Annotated, Any

from pydantic import BaseModel, Field

from marble_line.common.errors import UsageError
from marble_line.console.line_routes import Text
from marble_line.line.jobs import Product

CM, MM = 100, 1000  # of each in a metre

#: The inspection's limits, each with its heading. The form gives them in millimetres.
LIMITS = {
    "size": "Error of size",
    "squareness": "Error of a corner",
    "chip": "Depth of a chip",
    "crack": "Length of a crack",
}
_RULE_KEYS = ("grade", "shade", "size", "defect", "pallet", "uniform")
_BLANK_ROWS = 2

Column = Annotated[list[Text], Field(max_length=500)]


class ProductForm(BaseModel):
    """The form's fields. A list has one item for each row of its table."""

    name: Text = ""
    is_new: bool = False
    stone: Text = ""
    model: str = ""
    mix_blocks: bool = False
    thickness: Text = ""
    density: Text = ""
    shade_tolerance: Text = ""
    limit: Column = []
    length: Column = []
    width: Column = []
    shade_name: Column = []
    shade_l: Column = []
    shade_a: Column = []
    shade_b: Column = []
    rule_grade: Column = []
    rule_shade: Column = []
    rule_size: Column = []
    rule_defect: Column = []
    rule_pallet: Column = []
    rule_uniform: Column = []

    def content(self) -> dict[str, Any]:
        """The product as its file would have it. Rows that were left blank are passed over."""
        formats = [
            {"length": _metres(length, CM, "length"), "width": _metres(width, CM, "width")}
            for length, width in _filled(self.length, self.width)
        ]
        shades = [
            {"name": name, "lab": lab}
            for name, *lab in _filled(self.shade_name, self.shade_l, self.shade_a, self.shade_b)
        ]
        rules = [
            {key: value for key, value in zip(_RULE_KEYS, row, strict=True) if value}
            for row in _filled(*(getattr(self, f"rule_{key}") for key in _RULE_KEYS))
        ]
        limits = {
            key: _metres(text, MM, LIMITS[key].lower())
            for key, text in zip(LIMITS, self.limit, strict=False)
        }
        thickness = _metres(self.thickness, MM, "thickness")
        return {
            **self.model_dump(include={"stone", "model", "mix_blocks"}),
            "slabs": {"formats": formats, "thickness": thickness, "density": self.density},
            "inspection": limits | {"shades": shades, "shade_tolerance": self.shade_tolerance},
            "routing": rules,
        }


def _filled(*columns: list[str]) -> list[tuple[str, ...]]:
    return [row for row in zip(*columns, strict=False) if any(row)]


def _metres(text: str, in_a_metre: int, what: str) -> float:
    try:
        return round(float(text) / in_a_metre, 7)
    except ValueError:
        raise UsageError(f"give the {what} as a number") from None


def fields_of(product: Product) -> dict[str, Any]:
    """What the form shows of a product. Each table ends with blank rows to fill in."""

    def shown(metres: float, in_a_metre: int) -> str:
        return f"{metres * in_a_metre:g}"

    def rows(filled: list[tuple[Any, ...]], width: int) -> list[tuple[Any, ...]]:
        return filled + [("",) * width] * _BLANK_ROWS

    formats = [(shown(each.length, CM), shown(each.width, CM)) for each in product.slabs.formats]
    rules = [tuple(getattr(rule, key) or "" for key in _RULE_KEYS) for rule in product.routing]
    return {
        "thickness": shown(product.slabs.thickness, MM),
        "limits": {
            title: shown(getattr(product.inspection, key), MM) for key, title in LIMITS.items()
        },
        "formats": rows(formats, 2),
        "shades": rows([(each.name, *each.lab) for each in product.inspection.shades], 4),
        "rules": rows(rules, len(_RULE_KEYS)),
    }
