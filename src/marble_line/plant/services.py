"""Starts what the `plant` settings ask for, and keeps it up to date."""

from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path

from marble_line.bringup.settings import Settings
from marble_line.common.errors import UsageError
from marble_line.line.messages import LineState
from marble_line.plant import systemd
from marble_line.plant.mqtt import FeedPublisher
from marble_line.plant.totals import TotalsReader

#: What to install for each optional library.
_PACKAGES = {"paho": "paho-mqtt", "prometheus_client": "prometheus-client", "asyncua": "asyncua"}


class PlantServices:
    """The monitor, the SCADA server, the feed's publisher and systemd's watchdog."""

    def __init__(self, settings: Settings, line: Callable[[], LineState | None]) -> None:
        """`line` gives the conveyor's last report, or None if that is too old."""
        self._line, self._totals = line, TotalsReader(Path(settings.line.record))
        self._publisher: FeedPublisher | None = None
        self._update_scada: Callable[[], None] = lambda: None
        try:
            with ExitStack() as opened:
                self._open(settings, opened)
                self._opened = opened.pop_all()
        except ModuleNotFoundError as error:
            library = str(error.name).partition(".")[0]
            fix = f"pip install {_PACKAGES.get(library, library)}"
            raise UsageError(f"the plant settings need {library}; run: {fix}") from error

    def _open(self, settings: Settings, opened: ExitStack) -> None:
        plant = settings.plant
        if plant.mqtt.broker:
            self._publisher = FeedPublisher(plant.mqtt, Path(settings.line.record))
            opened.enter_context(closing(self._publisher))
        if plant.monitor.enabled:
            from marble_line.plant.monitor import Metrics, MonitorServer

            metrics = Metrics(self._line, self._totals, self._publisher)
            opened.enter_context(closing(MonitorServer(plant.monitor, metrics)))
        if plant.scada.enabled:
            from marble_line.plant.scada import ScadaServer, tags

            server = ScadaServer(plant.scada, tags(None, self._totals.read()))
            opened.enter_context(closing(server)).check()
            self._update_scada = lambda: server.show(tags(self._line(), self._totals.read()))

    @property
    def warning(self) -> str:
        """Why the feed is not being delivered, if it is not."""
        return self._publisher.problem if self._publisher else ""

    def update(self) -> None:
        """Pass the line's present state on. Call this a few times a second."""
        systemd.notify(self._line())
        self._update_scada()

    def close(self) -> None:
        """Stop them all."""
        self._opened.close()
