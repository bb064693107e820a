"""The grey patch's first reading, which an uncalibrated line compares the lamp with ever after."""

import json
from contextlib import suppress
from pathlib import Path

from marble_line.common.errors import RecordError
from marble_line.common.files import write_atomically
from marble_line.vision.camera.lamp import Patch

VERSION = 1


class LampFile:
    """Keeps that reading in the record's folder, as `lamp.json`."""

    def __init__(self, record: Path) -> None:
        self.path = record / "lamp.json"

    def load(self, patch: Patch) -> list[float] | None:
        """The stored red, green and blue light.

        Returns None if there is none for a patch in this place.
        """
        try:
            content = json.loads(self.path.read_bytes())
            if content["version"] > VERSION:
                raise RecordError(
                    f"{self.path}: in format {content['version']}; upgrade marble-line"
                )
            red, green, blue = map(float, content["light"])
            return [red, green, blue] if content["patch"] == list(patch) else None
        except FileNotFoundError:
            return None
        except (ValueError, KeyError, TypeError) as error:
            raise RecordError(f"{self.path}: damaged; check the lamp, and delete it") from error

    def save(self, patch: Patch, light: list[float]) -> bool:
        """Store a reading, and return whether it could be written."""
        with suppress(OSError):
            content = {"version": VERSION, "patch": patch, "light": light}
            write_atomically(self.path, json.dumps(content).encode())
            return True
        return False
