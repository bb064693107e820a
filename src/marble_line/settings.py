"""All of `line.yaml`."""

from pathlib import Path
from typing import Any

from marble_line import schema
from marble_line.bags.settings import Recorder
from marble_line.console.settings import Console
from marble_line.devices import fit
from marble_line.devices.settings import Devices
from marble_line.errors import UsageError
from marble_line.files import CONFIG, write_whole
from marble_line.line import layout
from marble_line.line.settings import LineSettings

SHIPPED = CONFIG / "line.yaml"

_PATHS = (
    ("line", "record"),
    ("camera", "calibration"),
    ("classifier", "model"),
    ("recorder", "bag"),
)


class Settings(LineSettings):
    devices: Devices = Devices()
    recorder: Recorder = Recorder()
    console: Console = Console()

    @classmethod
    def load(cls, path: Path = SHIPPED) -> "Settings":
        """Paths in the file count from its own folder; the shipped file's, from the current one."""
        settings = schema.load(cls, path)
        folder = Path.cwd() if path == SHIPPED else path.absolute().parent
        paths = {
            section: {key: str(folder / Path(value).expanduser())}
            for section, key in _PATHS
            if (value := getattr(getattr(settings, section), key))
        }
        return settings.changed(paths, path)

    def changed(self, changes: dict[str, Any], source: object = "") -> "Settings":
        """A copy with `changes`, nested as in the file, checked as the file is."""
        return schema.validate(Settings, _merged(self.model_dump(), changes), source)

    def save(self, path: Path) -> None:
        write_whole(path, self.model_dump_json(indent=2).encode())  # JSON is YAML too

    def without_secrets(self) -> "Settings":
        """To show or keep: any part of a stream's address may be its password."""
        if "://" not in self.devices.camera.source:
            return self
        return self.changed({"devices": {"camera": {"source": "(a stream)"}}})

    def misfits(self) -> list[str]:
        """Why the layout or the devices cannot work as they are set, each with its fix."""
        return layout.problems(self) + fit.problems(self, self.devices)

    def require_workable(self, source: object) -> None:
        if problems := self.misfits():
            raise UsageError(f"{source}: {problems[0]}")


def _merged(base: Any, changes: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(changes, dict)):
        return changes
    return base | {key: _merged(base.get(key), value) for key, value in changes.items()}
