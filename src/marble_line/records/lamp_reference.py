"""The grey patch's first reading, which an uncalibrated line compares the lamp with ever after."""

import json
from contextlib import suppress
from pathlib import Path

from marble_line.errors import RecordError
from marble_line.files import write_whole
from marble_line.vision.lamp import Patch

VERSION = 1


class LampFile:
    def __init__(self, record: Path) -> None:
        self.path = record / "lamp.json"

    def load(self, patch: Patch) -> list[float] | None:
        """None if there is none yet, or it is of a patch in another place."""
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
        """Whether it could be written."""
        with suppress(OSError):
            content = {"version": VERSION, "patch": patch, "light": light}
            write_whole(self.path, json.dumps(content).encode())
            return True
        return False
