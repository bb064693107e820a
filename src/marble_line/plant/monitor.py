"""`/health` for a probe, and `/metrics` for Prometheus."""

import json
import socket
import threading
from collections.abc import Callable, Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

from marble_line.bringup.plant_settings import MonitorSettings
from marble_line.common.errors import UsageError
from marble_line.line.messages import LineState
from marble_line.plant.health import problem_of
from marble_line.plant.mqtt import FeedPublisher
from marble_line.plant.totals import TotalsReader

USUAL_PORT = 9108
_EXPOSITION = "text/plain; version=0.0.4; charset=utf-8"


class Metrics:
    """Collects the figures at each scrape. Counters are of the whole record."""

    def __init__(
        self,
        line: Callable[[], LineState | None],
        totals: TotalsReader,
        publisher: FeedPublisher | None,
    ) -> None:
        self.line, self._totals, self._publisher = line, totals, publisher

    def collect(self) -> Iterator[Metric]:
        """Every metric, as prometheus_client asks for them."""
        line, totals = self.line(), self._totals.read()
        by_place = ("place", "destination")
        yield _gauge("ready", "1 while the line can produce", {(): not problem_of(line)})
        yield _counter("slabs", "Slabs that left the line", totals.pieces, *by_place)
        yield _counter("square_metres", "Their area", totals.square_metres, *by_place)
        yield _gauge("last_event", "The number of the feed's newest event", {(): totals.last_event})
        if self._publisher:
            unsent = max(totals.last_event - self._publisher.delivered, 0)
            yield _gauge("unsent_events", "Events that the broker does not have yet", {(): unsent})
        if line is None:
            return
        alarms = {(a.name, a.place, a.severity.name.lower()): 1 for a in line.alarms if a.active}
        fills = {(str(each.bay),): each.count / (each.capacity or 1) for each in line.pallets}
        yield _gauge("state", "The PackML state's number", {(): line.state})
        yield _gauge("simulated", "1 if any device is simulated", {(): bool(line.simulated)})
        yield _gauge("slabs_per_minute", "Over the last few slabs", {(): 60 * line.throughput})
        yield _gauge("alarm", "1 for each active alarm", alarms, "name", "place", "severity")
        yield _gauge("pallet_fill_ratio", "How full each bay's pallet is", fills, "bay")
        yield _counter(
            "refused", "Requests and values from a PLC that were refused", {(): line.refused}
        )


def _filled(metric: Any, values: dict[Any, Any]) -> Metric:
    for labels, value in values.items():
        metric.add_metric(labels, float(value))
    return metric


def _gauge(name: str, text: str, values: dict[Any, Any], *labels: str) -> Metric:
    return _filled(GaugeMetricFamily(f"marble_line_{name}", text, labels=labels), values)


def _counter(name: str, text: str, values: dict[Any, Any], *labels: str) -> Metric:
    return _filled(CounterMetricFamily(f"marble_line_{name}", text, labels=labels), values)


class MonitorServer(ThreadingHTTPServer):
    """Serves from a thread until it is closed. Nothing can be changed through it."""

    def __init__(self, settings: MonitorSettings, metrics: Metrics) -> None:
        self.metrics, port = metrics, settings.port or USUAL_PORT
        self.address_family = socket.AF_INET6 if ":" in settings.address else socket.AF_INET
        try:
            super().__init__((settings.address, port), _Handler)
        except OSError as error:
            raise UsageError(f"plant.monitor: cannot listen on port {port}: {error}") from error
        threading.Thread(target=self.serve_forever, args=[0.1], name="monitor", daemon=True).start()

    def close(self) -> None:
        """Stop serving."""
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    server: MonitorServer
    timeout = 10

    def do_GET(self) -> None:
        metrics, path = self.server.metrics, self.path.partition("?")[0]
        if path == "/metrics":
            self._answer(200, _EXPOSITION, generate_latest(metrics))
        elif path == "/health":
            problem = problem_of(line := metrics.line())
            state = line.state.name.lower() if line else None
            body = json.dumps({"ready": not problem, "state": state, "problem": problem})
            self._answer(503 if problem else 200, "application/json", body.encode())
        else:
            self.send_error(404, "There are only /health and /metrics")

    def _answer(self, status: int, kind: str, body: bytes) -> None:
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: Any) -> None:
        """Keep scrapes out of the log."""
