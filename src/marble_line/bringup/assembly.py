"""Which stations a line has, and how each is put together from its parts."""

import secrets
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from marble_line.bringup.catalogue import ProductFiles
from marble_line.bringup.pace import ideal_pace
from marble_line.bringup.settings import Settings
from marble_line.common.errors import UsageError
from marble_line.line.controller.conveyor import ConveyorController
from marble_line.line.controller.journal import Record
from marble_line.line.messages import RECORDER, Message, Reply, Request
from marble_line.line.operations import requests
from marble_line.line.outlets import numbered, robots_of, split_number
from marble_line.line.stations.base import Station
from marble_line.line.stations.camera import CameraStation
from marble_line.line.stations.classifier import ClassifierStation, Grader, require_calibration
from marble_line.line.stations.desk_printer import DeskPrinter
from marble_line.line.stations.gates import GateStation
from marble_line.line.stations.labeler import Labeler
from marble_line.line.stations.palletizer import Palletizer
from marble_line.line.stations.plc import PlcStation
from marble_line.line.stations.presence_sensor import PresenceSensor
from marble_line.line.stations.scanner import ScannerStation
from marble_line.records.lamp_reference import LampFile
from marble_line.records.writing.writer import ProductionRecord
from marble_line.vision.camera.calibration import load_calibration

if TYPE_CHECKING:
    from marble_line.grading.model import Model

#: Each kind of station, in the order in which a message is best handled within one step.
STATIONS: dict[str, type[Station] | type[ConveyorController]] = {
    "presence_sensor": PresenceSensor,
    "plc": PlcStation,
    "conveyor": ConveyorController,
    "camera": CameraStation,
    "classifier": ClassifierStation,
    "labeler": Labeler,
    "scanner": ScannerStation,
    "palletizer": Palletizer,
    "gates": GateStation,
    "desk_printer": DeskPrinter,
}

#: The section of `devices` that each station works through.
DEVICES = {
    "presence_sensor": "sensors",
    "plc": "plc",
    "conveyor": "drive",
    "camera": "camera",
    "labeler": "printer",
    "scanner": "scanner",
    "palletizer": "robot",
    "gates": "gates",
    "desk_printer": "desk_printer",
}


def station_kind(name: str) -> str:
    """The key of `STATIONS` for a station's name: `palletizer` for `palletizer_2`."""
    return split_number(name)[0]


def device_of(station: str) -> str:
    """The name of a station's device, as `Settings.each_device` has it, or "" if it has none."""
    kind, number = split_number(station)
    return numbered(DEVICES[kind], number) if kind in DEVICES else ""


def stations_of(settings: Settings) -> list[str]:
    """The names of the stations that a line with these settings has."""
    acts = settings.handles_slabs
    counts = {
        "presence_sensor": not settings.plc_leads,
        "plc": settings.plc_leads,
        "labeler": settings.has_labeler,
        "scanner": settings.has_scanner,
        "palletizer": acts * len(robots_of(settings)),
        "gates": acts and bool(settings.gates),
        "desk_printer": acts and settings.devices.desk_printer.backend != "none",
    }
    return [numbered(kind, n + 1) for kind in STATIONS for n in range(counts.get(kind, 1))]


def devices_of(settings: Settings) -> dict[str, Any]:
    """The settings of each device that the line uses, by its name."""
    devices, names = settings.each_device(), filter(None, map(device_of, stations_of(settings)))
    return {name: devices[name] for name in names if name != "drive" or settings.drives_belt}


def simulated_devices(settings: Settings) -> list[str]:
    """The devices that the line uses, and that the settings ask to have simulated."""
    return [name for name, device in devices_of(settings).items() if device.backend == "sim"]


def require_named_devices(settings: Settings, source: object) -> None:
    """Raise `UsageError` unless the settings name a back end for each device that the line uses."""
    unnamed = {each.kind: each for each in devices_of(settings).values() if not each.backend}
    if missing := unnamed.values():
        needs = (
            f"devices.{each.kind}.backend ({', '.join(each.choices('backend'))})"
            for each in missing
        )
        raise UsageError(
            f"{source}: in {settings.line.mode} mode the line needs {'; '.join(needs)}. "
            "Name each one: a device is simulated only if you ask for sim"
        )


def load_model(path: str) -> "Model":
    """Load the model that `classifier.model` names."""
    if not path:
        raise UsageError("classifier.model is not set; make one with `marble-line train`")
    # Only the classifier pays the seconds that the grading libraries take to import.
    from marble_line.grading.model import Model

    return Model.load(Path(path))


def load_line_model(settings: Settings) -> "Model":
    """Load the line's model, and refuse one that was taught under another camera calibration."""
    model, file = load_model(settings.classifier.model), settings.camera.calibration
    require_calibration(model.calibration, load_calibration(file).digest if file else "")
    return model


class StationRunner:
    """Builds one station with its device, record or model, and steps it.

    ROS nodes and the offline simulator both run their stations through it.
    """

    def __init__(
        self,
        name: str,
        settings: Settings,
        open_device: Callable[[str], Any],
        now: float,
        clock_offset: float = 0.0,
        simulated_clock: bool = False,
    ) -> None:
        self.simulated = (*simulated_devices(settings), *["clock"] * simulated_clock)
        self.clock_offset = clock_offset  # from the steady clock to the wall clock
        self.name = name
        self.settings = settings
        self._open_device = open_device
        self.station = self.build(now)

    def step(self, now: float, inbox: Sequence[Message]) -> list[Message]:
        """Give the station the messages that have arrived, and return those that it sends."""
        if isinstance(self.station, ConveyorController):
            self.station.set_clock_offset(now, self.clock_offset)
        return self.station.step(now, inbox)

    def request(self, request: Request, now: float) -> Reply:
        """Pass an operator's request to the conveyor controller, and return its reply."""
        assert isinstance(self.station, ConveyorController)
        return requests.handle(self.station, request, now)

    def close(self) -> None:
        """Stop the station and release its device."""
        self.station.close()

    def record(self) -> Record:
        """Open the production record for the conveyor controller."""
        settings = self.settings.without_secrets()
        return ProductionRecord(
            Path(settings.line.record),
            settings.model_dump_json(),
            simulated=bool(self.simulated),
            picture_budget=settings.line.picture_budget * 1e9,
        )

    def grader(self, model: str) -> Grader:
        """Load the model at this path for the classifier."""
        from marble_line.bringup.grader import ModelGrader

        return ModelGrader(load_model(model))

    def build(self, now: float) -> Station | ConveyorController:
        """Make a new station, as at start-up."""
        settings, boot = self.settings, secrets.token_hex(6)
        used = device_of(self.name)
        device: Any = self._open_device(used) if used in devices_of(settings) else None
        match self.name:
            case "presence_sensor":
                return PresenceSensor(settings, device, boot)
            case "plc":
                return PlcStation(device, boot)
            case "conveyor":
                others = [name for name in stations_of(settings) if name != self.name]
                others += [RECORDER] if settings.recorder.bag else []
                return ConveyorController(
                    settings,
                    device,
                    self.record(),
                    ProductFiles(settings),
                    others,
                    now,
                    self.clock_offset,
                    Settings.configuration_problems,
                    ideal_pace,
                    self.simulated,
                )
            case "camera":
                file = settings.camera.calibration
                calibration = load_calibration(file) if file else None
                return CameraStation(
                    settings, device, calibration, boot, LampFile(Path(settings.line.record))
                )
            case "classifier":
                return ClassifierStation(self.grader, settings.classifier.model, boot)
            case "labeler":
                return Labeler(device, boot)
            case "desk_printer":
                return DeskPrinter(device, boot)
            case "scanner":
                return ScannerStation(device, boot)
            case "gates":
                return GateStation(settings, device, boot)
            case _:
                return Palletizer(settings, device, boot, split_number(self.name)[1])
