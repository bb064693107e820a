"""Products and jobs: what the line makes, for which order, and from which block."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from pydantic import model_validator

from marble_line.common.errors import UsageError
from marble_line.common.schema import Schema, setting, suggest
from marble_line.line.settings import (
    InspectionSettings,
    LineSettings,
    RoutingRule,
    SlabSettings,
    require_rules_can_match,
)

#: The name of the product that the line's own settings describe.
DEFAULT_PRODUCT = "default"
PRODUCT_VERSION = 1

LONGEST_NAME = 100

_QUANTITY = re.compile(
    r"(?:(?P<grade>.*\S)\s*=)?\s*(?P<amount>[\d.,]{1,12})\s*(?P<unit>m2|m²|pcs|pieces?)?",
    re.IGNORECASE,
)


class Product(Schema):
    """The content of a product's file. Its last three sections are as in the line's settings."""

    version: int = setting(PRODUCT_VERSION, "The version of the file's format", ge=1)
    stone: str = setting("", "The stone's name, for labels and lists", max_length=LONGEST_NAME)
    model: str = setting("", "The model that grades it, counted from the file's folder")
    mix_blocks: bool = setting(False, "Whether one pallet may hold slabs of several blocks")
    slabs: SlabSettings = SlabSettings()
    inspection: InspectionSettings = InspectionSettings()
    routing: tuple[RoutingRule, ...] = setting((), "Its routing rules")

    @model_validator(mode="after")
    def _rules_can_match(self) -> "Product":
        require_rules_can_match(self.routing, self.slabs, self.inspection)
        return self

    @classmethod
    def of_settings(cls, settings: LineSettings) -> "Product":
        """The default product, which is what the line's settings describe."""
        return cls(
            model=settings.classifier.model,
            slabs=settings.slabs,
            inspection=settings.inspection,
            routing=settings.routing,
        )

    def as_settings(self) -> dict[str, Any]:
        """The changes to the line's settings under which the line makes this product."""
        sections = self.model_dump(include={"slabs", "inspection", "routing"})
        return sections | {"classifier": {"model": self.model}}


class Catalogue(Protocol):
    """The products that the line knows. Each call sees their files as they are now."""

    def products(self) -> dict[str, Product]:
        """Every product that the line could make, by name. The default one comes first."""

    def find(self, name: str) -> tuple[str, Product]:
        """A product's name as the catalogue spells it, and the product.

        Raises `MarbleLineError` with the cause if there is none, or if the line cannot make it.
        """

    def grades(self, model: str) -> Sequence[str]:
        """The names of the grades that the model at this path gives."""


@dataclass(frozen=True)
class Quantity:
    """How much of one grade an order asks for. With no `grade`, every grade counts."""

    grade: str
    pieces: int = 0
    square_metres: float = 0.0

    @classmethod
    def parse(cls, text: str, grades: Sequence[str]) -> "Quantity":
        """Read `extra=120m2`, `low=40` or `300`. `grades` are those that may be named."""
        if not (parts := _QUANTITY.fullmatch(text.strip())):
            raise UsageError(f"'{text}' is not a quantity; write extra=40, or extra=12.5m2")
        by_area, amount = (parts["unit"] or "").casefold().startswith("m"), parts["amount"]
        if re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", amount):
            raise UsageError(f"'{text}' could be read in two ways; write no thousands separator")
        if not re.fullmatch(r"\d+([.,]\d+)?" if by_area else r"\d{1,9}", amount):
            raise UsageError(f"'{text}': pieces are whole numbers; for an area, write 12.5m2")
        if not (number := float(amount.replace(",", "."))):
            raise UsageError(f"'{text}': a quantity must be more than zero")
        grade = parts["grade"] and in_known_spelling(parts["grade"], grades, "grade")
        return cls(grade or "", 0 if by_area else int(number), number * by_area)


@dataclass(eq=False)
class Job:
    """A product that is made for one order, from one block, with one model.

    A job ends when any of those changes, and when the line restarts.
    """

    job_id: str = ""
    product_name: str = DEFAULT_PRODUCT  # under which its slabs are recorded
    product: Product = field(default_factory=Product)  # as it was when the job began
    catalogue_name: str = DEFAULT_PRODUCT  # differs only while another stone's model is in use
    order: str = ""
    block: str = ""
    quantities: tuple[Quantity, ...] = ()
    started: float = 0.0
    chosen_model: str = ""  # the path that an operator chose in place of the product's model
    model_digest: str = ""  # this and the lineage are empty until the classifier has the model
    lineage: str = ""

    @property
    def model(self) -> str:
        """The path of the model that grades its slabs."""
        return self.chosen_model or self.product.model

    @property
    def title(self) -> str:
        """The product, order and block, in words."""
        return job_title(self.product_name, self.order, self.block)


def job_title(product: str, order: str, block: str) -> str:
    """A product with any order and block, as in `crema, order 4711, block B12`."""
    return ", ".join(
        filter(None, [product, order and f"order {order}", block and f"block {block}"])
    )


def tidy_name(text: str, kind: str) -> str:
    """The name of an order, block or delivery, with its spaces as a person would mean them."""
    name = " ".join(text.split())
    if len(name) > LONGEST_NAME or not name.isprintable():
        raise UsageError(f"the {kind}'s name must be {LONGEST_NAME} printable characters or fewer")
    return name


def in_known_spelling(name: str, known: Iterable[str], kind: str) -> str:
    """The one of `known` that `name` is, whatever its case. Raises `UsageError` if it is none."""
    choices, name = list(known), name.strip()
    for choice in sorted(choices, key=lambda each: each != name):
        if choice.casefold() == name.casefold():
            return choice
    fix = suggest(name, choices) if choices else "none is known yet"
    raise UsageError(f"no {kind} is called '{name}'; {fix}")
