"""Which stations a line has, and how each is put together from its parts."""

import secrets
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from marble_line.errors import UsageError
from marble_line.line import desk
from marble_line.line.camera import CameraStation
from marble_line.line.classifier import ClassifierStation, Grader, require_calibration
from marble_line.line.conveyor import Conveyor
from marble_line.line.crew import RECORDER
from marble_line.line.journal import Record
from marble_line.line.labeler import Labeler
from marble_line.line.messages import Message, Reply, Request
from marble_line.line.palletizer import Palletizer
from marble_line.line.presence import PresenceSensor
from marble_line.line.scanner import ScannerStation
from marble_line.line.station import Station
from marble_line.records.lamp_reference import LampFile
from marble_line.records.writer import ProductionRecord
from marble_line.settings import Settings
from marble_line.vision.calibration import load_calibration

if TYPE_CHECKING:
    from marble_line.grading.model import Model

#: In the order in which a message is best handled within one step.
STATIONS: dict[str, type[Station] | type[Conveyor]] = {
    "presence_sensor": PresenceSensor,
    "conveyor": Conveyor,
    "camera": CameraStation,
    "classifier": ClassifierStation,
    "labeler": Labeler,
    "scanner": ScannerStation,
    "palletizer": Palletizer,
}

#: The section of `devices` that each station works through.
DEVICES = {
    "presence_sensor": "sensors",
    "conveyor": "drive",
    "camera": "camera",
    "labeler": "printer",
    "scanner": "scanner",
    "palletizer": "robot",
}


def stations_of(settings: Settings) -> list[str]:
    absent = set()
    if settings.line.mode == "shadow":
        absent = {"labeler", "scanner", "palletizer"}
    elif settings.devices.printer.backend == "none":
        absent = {"labeler", "scanner"}
    elif settings.devices.scanner.backend == "none":
        absent = {"scanner"}
    return [name for name in STATIONS if name not in absent]


def devices_of(settings: Settings) -> list[str]:
    kinds = [DEVICES[name] for name in stations_of(settings) if name in DEVICES]
    return [kind for kind in kinds if kind != "drive" or settings.line.mode != "shadow"]


def model_of(settings: Settings) -> "Model":
    """The line's model, once it is known to suit the camera's calibration."""
    if not settings.classifier.model:
        raise UsageError("classifier.model is not set; make one with `marble-line train`")
    from marble_line.grading.model import Model

    model, file = Model.load(Path(settings.classifier.model)), settings.camera.calibration
    require_calibration(model.calibration, load_calibration(file).digest if file else "")
    return model


class Post:
    """One station at work. The simulation overrides the parts."""

    def __init__(
        self,
        name: str,
        settings: Settings,
        open_device: Callable[[str], Any],
        now: float,
        clock_offset: float = 0.0,
    ) -> None:
        self.clock_offset = clock_offset  # from the steady clock to the wall clock
        self.name = name
        self.settings = settings
        self._open_device = open_device
        self.station = self.build(now)

    def step(self, now: float, inbox: Sequence[Message]) -> list[Message]:
        if isinstance(self.station, Conveyor):
            self.station.set_clock(now, self.clock_offset)
        return self.station.step(now, inbox)

    def request(self, request: Request, now: float) -> Reply:
        assert isinstance(self.station, Conveyor)
        return desk.handle(self.station, request, now)

    def close(self) -> None:
        self.station.close()

    def record(self) -> Record:
        settings = self.settings.without_secrets()
        return ProductionRecord(
            Path(settings.line.record),
            settings.model_dump_json(),
            picture_budget=settings.line.picture_budget * 1e9,
        )

    def grader(self, model: str) -> Grader:
        # Only the classifier pays the seconds that the grading libraries take to import.
        from marble_line.grader import ModelGrader

        return ModelGrader.load(model)

    def build(self, now: float) -> Station | Conveyor:
        settings, boot = self.settings, secrets.token_hex(6)
        kind = DEVICES.get(self.name, "")
        device: Any = self._open_device(kind) if kind in devices_of(settings) else None
        match self.name:
            case "presence_sensor":
                return PresenceSensor(settings, device, boot)
            case "conveyor":
                crew = [name for name in stations_of(settings) if name != self.name]
                crew += [RECORDER] if settings.recorder.bag else []
                return Conveyor(
                    settings, device, self.record(), crew, now, self.clock_offset, Settings.misfits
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
            case "scanner":
                return ScannerStation(device, boot)
            case _:
                return Palletizer(settings, device, boot)
