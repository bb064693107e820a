"""`/health` and `/metrics`, read by Prometheus's own parser."""

from contextlib import closing
from dataclasses import replace

import httpx
import pytest
from support.plants import free_port
from support.shifts import offline, step_until, take_over

from marble_line.plant.services import PlantServices

parser = pytest.importorskip("prometheus_client.parser")

ODD_NAME = 'a "b"\\c'


def test_health_and_metrics_follow_the_line(tmp_path):
    settings = {"routing": [{"pallet": ODD_NAME}]}
    line = offline(tmp_path, settings=settings, faults=[{"kind": "jam", "slab": 6, "at": 0.8}])
    monitor, heard = {"enabled": True, "port": free_port()}, [None]
    settings = line.shift.world.settings.changed({"plant": {"monitor": monitor}})
    site = httpx.Client(base_url=f"http://127.0.0.1:{monitor['port']}", trust_env=False)

    def scraped():
        families = parser.text_string_to_metric_families(site.get("/metrics").text)
        samples = (sample for family in families for sample in family.samples)
        return {(s.name.removeprefix("marble_line_"), *s.labels.values()): s.value for s in samples}

    with closing(PlantServices(settings, lambda: heard[0])), site:
        assert (site.get("/health").status_code, scraped()["ready",]) == (503, 0)
        for finished in (1, 2):
            step_until(line, lambda finished=finished: line.shift.line.finished == finished)
            heard[0] = line.shift.line
            assert scraped()["slabs_total", ODD_NAME, "placed"] == finished
        assert site.get("/health").status_code == 200
        take_over(line)
        step_until(line, lambda: line.shift.line.questions)
        heard[0] = replace(line.shift.line, refused=3)
        assert "alarm 301" in site.get("/health").json()["problem"]
        assert (
            scraped()["alarm", "TRACKING_LOST", "belt", "hold"],
            scraped()["refused_total",],
        ) == (1, 3)
        assert site.get("/../etc/passwd").status_code == 404
