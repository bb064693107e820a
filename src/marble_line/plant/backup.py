"""Copies all that a line needs into one folder, from which it can be run as it is."""

import json
import shutil
import sqlite3
import time
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from marble_line.bringup.catalogue import ProductFiles
from marble_line.bringup.settings import Settings
from marble_line.common.errors import MarbleLineError, UsageError
from marble_line.common.files import write_atomically
from marble_line.common.schema import read_yaml
from marble_line.line.jobs import DEFAULT_PRODUCT
from marble_line.plant.mqtt import CURSOR
from marble_line.records.database import DATABASE, reading, require_record
from marble_line.records.integrity import require_intact

VERSION = 1
NOTE, SETTINGS = "backup.json", "line.yaml"

#: A database that is being written cannot be copied as a file.
_LEFT_OUT = shutil.ignore_patterns("*.sqlite3*", "*.lock", ".*", CURSOR)


def back_up(settings: Settings, target: Path) -> None:
    """Make a new folder with the record, the models, the products, the calibration and settings.

    It appears whole or not at all, and the line may run meanwhile.
    """
    record, target = Path(settings.line.record).resolve(), target.resolve()
    require_record(record)
    if target.exists():
        raise UsageError(f"{target} exists already; give each backup a new folder")
    if record in target.parents:
        raise UsageError(f"{target} is inside the record; put the backup elsewhere")
    target.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".", dir=target.parent) as scratch:
        (folder := Path(scratch, "backup")).mkdir()
        _Backup(settings, record, folder).make()
        folder.rename(target)


class _Backup:
    def __init__(self, settings: Settings, record: Path, folder: Path) -> None:
        self._settings, self._record, self._folder = settings, record, folder
        self._chosen: dict[tuple[str, str], str] = {}  # by a product's name and its own model
        self._copies: dict[str, str] = {}  # where each model is in the backup, by its old path

    def make(self) -> None:
        self._copy_record(self._folder / "production")
        self._copy_products()
        settings = self._settings.without_secrets()
        changes = {
            "line": {"record": "production", "products": "products"},
            "classifier": {"model": self._model(DEFAULT_PRODUCT, settings.classifier.model)},
            "camera": {"calibration": self._kept(settings.camera.calibration, "calibration")},
        }
        settings.changed(changes).save(self._folder / SETTINGS)
        note = {"version": VERSION, "made": time.time(), "copies": self._copies}
        write_atomically(self._folder / NOTE, json.dumps(note, indent=2).encode())

    def _copy_record(self, copy: Path) -> None:
        """The cursor is copied before the database, and the pictures that it names after it."""
        copy.mkdir()
        with suppress(FileNotFoundError):
            shutil.copy2(self._record / CURSOR, copy)
        with reading(self._record) as source, closing(sqlite3.connect(copy / DATABASE)) as database:
            source.backup(database)
            query = (
                "SELECT product, json_extract(definition, '$.model'), chosen_model FROM jobs "
                "WHERE product = catalogue_name AND lineage != '' ORDER BY rowid"
            )
            self._chosen = {(name, own): chosen for name, own, chosen in database.execute(query)}
            # The line may number further events before this copy takes its place.
            with database:
                database.execute("DELETE FROM sqlite_sequence WHERE name = 'feed'")
                database.execute(
                    "INSERT INTO sqlite_sequence VALUES ('feed', ?)", (int(time.time() * 1000),)
                )
        require_intact(copy / DATABASE)
        for index in self._record.glob("keypoints-*.sqlite3"):
            with (
                closing(sqlite3.connect(index)) as source,
                closing(sqlite3.connect(copy / index.name)) as database,
            ):
                source.backup(database)
        shutil.copytree(self._record, copy, ignore=_LEFT_OUT, dirs_exist_ok=True)

    def _copy_products(self) -> None:
        folder = self._folder / "products"
        for file in ProductFiles(self._settings).files():
            folder.mkdir(exist_ok=True)
            try:
                content = read_yaml(file)
                model = file.parent / Path(content["model"]).expanduser()
                content["model"] = f"../{self._model(file.stem, str(model.resolve()))}"
                write_atomically(folder / file.name, json.dumps(content, indent=2).encode())
            except (MarbleLineError, FileNotFoundError, KeyError, TypeError):
                shutil.copy2(file, folder)  # one that cannot be used is still kept

    def _model(self, product: str, own: str) -> str:
        """The model that a product is graded with now, which an operator may have chosen."""
        kept = self._kept(own, "models")
        return self._kept(self._chosen.get((product, own), ""), "models") or kept

    def _kept(self, path: str, kind: str) -> str:
        """Copy a file once into the folder `kind`, and return its path within the backup."""
        if not path:
            return ""
        source = Path(path).resolve()
        if str(source) not in self._copies:
            name = f"{kind}/{source.name}"
            if name in self._copies.values():
                name = f"{kind}/{len(self._copies)}-{source.name}"
            write_atomically(self._folder / name, source.read_bytes())
            self._copies[str(source)] = name
        return self._copies[str(source)]
