"""The whole of `line.yaml`: the line's own settings, and its devices, recorder and console."""

from collections.abc import Callable
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any

from pydantic import model_validator

from marble_line.bringup import device_limits
from marble_line.bringup.plant_settings import PlantSettings
from marble_line.common import schema
from marble_line.common.errors import UsageError
from marble_line.common.files import CONFIG, write_atomically
from marble_line.common.schema import Schema, setting
from marble_line.devices.settings import DeviceSettings, DriverSettings, LinkSettings, RobotSettings
from marble_line.line import layout, outlet_checks
from marble_line.line.outlets import numbered
from marble_line.line.settings import LineSettings

SHIPPED = CONFIG / "line.yaml"

_PATHS = (
    ("line", "record"),
    ("line", "products"),
    ("camera", "calibration"),
    ("classifier", "model"),
    ("recorder", "bag"),
    ("plant", "mqtt", "authority"),
    *(
        (*server, key)
        for server in (
            ("devices", "plc", "server"),
            ("devices", "robot", "server"),
            ("plant", "scada"),
        )
        for key in ("certificate", "private_key", "trusted")
    ),
)


class RecorderSettings(Schema):
    """How a run is recorded as a bag."""

    bag: str = setting("", "Folder to record a bag in; nothing is recorded if empty")
    file_size: float = setting(
        250e6, "The bag goes on in a new file at this size", "bytes", ge=1e5, le=1e10
    )
    budget: float = setting(
        50e9, "The bag's oldest files are deleted to keep it within this size", "bytes", gt=0
    )

    @model_validator(mode="after")
    def _budget_holds_two_files(self) -> "RecorderSettings":
        if self.budget < 2 * self.file_size:
            raise ValueError(
                f"budget must be at least twice file_size: {2 * self.file_size:,.0f} bytes or more"
            )
        return self


class ConsoleSettings(Schema):
    """How the operator's page is served.

    The password is not a setting, because settings are copied into bags.
    """

    enabled: bool = setting(False, "Whether to serve the operator's page")
    address: str = setting(
        "127.0.0.1",
        "Address to listen on; any but loopback needs `MARBLE_LINE_PASSWORD` in the environment",
        min_length=1,
    )
    port: int = setting(8080, "Port to listen on; 0 takes any free one", ge=0, le=65535)
    names: tuple[str, ...] = setting(
        (), "Host names by which the page may be opened, besides `localhost` and IP addresses"
    )


class Settings(LineSettings):
    """Every section of the settings file."""

    devices: DeviceSettings = DeviceSettings()
    recorder: RecorderSettings = RecorderSettings()
    console: ConsoleSettings = ConsoleSettings()
    plant: PlantSettings = PlantSettings()

    @model_validator(mode="after")
    def _devices_are_apart(self) -> "Settings":
        owners: dict[str, str] = {}
        for name, device in self.each_device().items():
            link = _exclusive_link(device)
            if link and (owner := owners.setdefault(link, name)) != name:
                fix = "namespace" if device.speaks_ros else "port"
                raise ValueError(f"{owner} and {name} are both on {link}; give each its own {fix}")
        return self

    def each_device(self) -> dict[str, Any]:
        """Each device's settings by its name. Robots after the first are `robot_2` and so on."""
        devices: dict[str, Any] = dict(self.devices)
        for number, robot in enumerate(self.robots, 1):
            section = schema.merged(self.devices.robot.model_dump(), robot.device)
            try:
                own = schema.validate(RobotSettings, section, f"robots.{number - 1}.device")
            except UsageError as error:
                raise ValueError(str(error)) from error
            devices[numbered("robot", number)] = own
        return devices

    @property
    def drives_belt(self) -> bool:
        """Whether this software commands the belt's drive."""
        return self.handles_slabs and self.devices.drive.backend != "none"

    @property
    def has_labeler(self) -> bool:
        """Whether slabs are labelled on the belt."""
        return self.handles_slabs and self.devices.printer.backend != "none"

    @property
    def has_scanner(self) -> bool:
        """Whether their labels are read back."""
        return self.has_labeler and self.devices.scanner.backend != "none"

    @classmethod
    def load(cls, path: Path = SHIPPED) -> "Settings":
        """Read and check a settings file.

        Paths in it count from its own folder. Those in the shipped file count from the current one.
        """
        settings = schema.load(cls, path)
        folder = Path.cwd() if path == SHIPPED else path.absolute().parent
        return settings.with_paths(lambda each: str(folder / Path(each).expanduser()), path)

    def with_paths(self, change: Callable[[str], str], source: object = "") -> "Settings":
        """A copy in which each setting that names a file or a folder has been changed."""
        changed = self.model_dump()
        for *sections, key in _PATHS:
            if (section := reduce(getitem, sections, changed))[key]:
                section[key] = change(section[key])
        return schema.validate(Settings, changed, source)

    def changed(self, changes: dict[str, Any], source: object = "") -> "Settings":
        """A copy with `changes`, nested as in the file, checked as the file is."""
        return schema.validate(Settings, schema.merged(self.model_dump(), changes), source)

    def save(self, path: Path) -> None:
        """Write the settings to a file that `load` reads."""
        write_atomically(path, self.model_dump_json(indent=2).encode())  # JSON is YAML too

    def without_secrets(self) -> "Settings":
        """A copy that is safe to show or store.

        Any part of a stream's address may be its password.
        """
        if "://" not in self.devices.camera.source:
            return self
        return self.changed({"devices": {"camera": {"source": "(a stream)"}}})

    def configuration_problems(self) -> list[str]:
        """Why the layout or the devices cannot work as they are set, each with its fix."""
        found = layout.problems(self)
        found += outlet_checks.problems(self, self.has_labeler, self.has_scanner)
        return found + device_limits.problems(self, self.each_device())

    def require_workable(self, source: object) -> None:
        """Raise `UsageError`, naming `source`, if there are any `configuration_problems`."""
        if problems := self.configuration_problems():
            raise UsageError(f"{source}: {problems[0]}")


def _exclusive_link(device: DriverSettings) -> str:
    """What a device cannot share with another: a serial port, or a robot's address or topics."""
    if not (isinstance(device, LinkSettings) and device.has_driver):
        return ""
    if isinstance(device, RobotSettings) and device.is_behind_plc:
        return f"{device.backend} port {device.server.port or 'as usual'}"
    if isinstance(device, RobotSettings) and device.speaks_ros:
        return device.topic("gripper/holding")
    return device.address if device.is_serial or isinstance(device, RobotSettings) else ""
