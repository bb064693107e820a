"""The products that a line knows: its own settings, and a file for each of the others."""

import io
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from marble_line.bringup.settings import Settings
from marble_line.common import schema
from marble_line.common.errors import MarbleLineError, UsageError
from marble_line.common.files import write_atomically
from marble_line.grading import model_file
from marble_line.line.jobs import DEFAULT_PRODUCT, Product, in_known_spelling

_SUFFIXES = (".yaml", ".yml")
_NAME = re.compile(r"\w(?:[\w .+-]{0,58}\w)?")
#: A product's own. Its other settings are the line's unless it gives them.
_NEVER_INHERITED = {"inspection": {"shades": ()}, "routing": ()}


class ProductFiles:
    """The controller's `Catalogue`, read from the folder that `line.products` names."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._folder = Path(settings.line.products)
        self._read: dict[Path, tuple[bytes, Product]] = {}

    def names(self) -> list[str]:
        """The name of every product, whether or not its file can be used."""
        return list(dict.fromkeys([DEFAULT_PRODUCT, *(path.stem for path in self.files())]))

    def products(self) -> dict[str, Product]:
        return {name: found for name, found in self.survey().items() if isinstance(found, Product)}

    def survey(self) -> dict[str, Product | str]:
        """Each product by its name, or the reason why the line cannot make it."""
        found: dict[str, Product | str] = {}
        for name in self.names():
            try:
                found[name] = self.find(name)[1]
            except MarbleLineError as error:
                found[name] = str(error)
        return found

    def find(self, name: str) -> tuple[str, Product]:
        name = in_known_spelling(name, self.names(), "product")
        if name == DEFAULT_PRODUCT:
            return name, Product.of_settings(self._settings)
        path, *others = self._files_named(name)
        if others or name.casefold() == DEFAULT_PRODUCT:
            other = others[0].name if others else "the line's own settings"
            raise UsageError(f"{path} has the same name as {other}; rename it")
        try:
            content = path.read_bytes()[: schema.MAX_FILE_BYTES]
        except OSError as error:
            raise UsageError(f"{path}: {error.strerror}") from error
        if self._read.get(path, (None,))[0] != content:
            self._read[path] = content, self._resolved(schema.read_yaml(path), path)
        product = self._read[path][1]
        if not Path(product.model).is_file():
            raise UsageError(f"{path}: model: {product.model} is missing")
        return name, product

    def grades(self, model: str) -> Sequence[str]:
        return model_file.read_header(Path(model))["grades"]

    def save(self, name: str, content: dict[str, Any]) -> str:
        """Check a product, write its file, and return its name as the catalogue spells it."""
        if not _NAME.fullmatch(name) or name.casefold() == DEFAULT_PRODUCT:
            raise UsageError(
                f"'{name}' cannot name a product; use up to 60 letters, digits, spaces and "
                f"hyphens, and not '{DEFAULT_PRODUCT}'"
            )
        path = next(iter(self._files_named(name)), self._folder / f"{name}.yaml")
        product = self._resolved(content, name)
        self.grades(product.model)  # to refuse a file that is no model
        text, writer = io.BytesIO(), YAML(typ="safe", pure=True)
        writer.sort_base_mapping_type_on_output = False  # type: ignore[assignment]
        writer.dump(product.model_dump(mode="json"), text)
        write_atomically(path, text.getvalue())
        return path.stem

    def files(self) -> list[Path]:
        """The file of each product."""
        visible = self._folder.glob("[!.~]*")
        return sorted(path for path in visible if path.suffix.lower() in _SUFFIXES)

    def _files_named(self, name: str) -> list[Path]:
        return [path for path in self.files() if path.stem.casefold() == name.casefold()]

    def _resolved(self, content: Any, source: object) -> Product:
        """The product with the line's values for what it leaves out, and its model's whole path."""
        inherited = Product.of_settings(self._settings).model_dump(exclude={"model"})
        given = schema.merged(schema.merged(inherited, _NEVER_INHERITED), content)
        product = schema.validate(Product, given, source)
        if not product.model:
            raise UsageError(f"{source}: model: name the file from `marble-line train`")
        model = self._folder / Path(product.model).expanduser()
        product = product.model_copy(update={"model": str(model.resolve())})
        self._settings.changed(product.as_settings(), source).require_workable(source)
        return product
